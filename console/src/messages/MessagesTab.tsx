// Searches a channel's stored messages.
import { Button, Paper, Text, TextInput } from "@mantine/core";
import { IconInbox, IconSearchOff } from "@tabler/icons-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { refresh, useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { EmptyState } from "../ui/EmptyState";
import { HelpLink } from "../ui/HelpLink";
import { count, number } from "../ui/words";
import { BackfillButton, RunningBackfill } from "./Backfill";
import { ExportButton } from "./ExportButton";
import { MessageTable } from "./MessageTable";
import { SearchForm } from "./SearchForm";
import { searchOf, useCriteria } from "./search";
import { useMessages } from "./useMessages";

const HELP = "console/messages";

export function MessagesTab() {
  const { channelId, canManage } = useChannel();
  const status = useApi("get_status", { channelId }).data?.channels[0];
  const [criteria, setCriteria] = useCriteria(channelId);
  const search = searchOf(channelId, criteria);
  const messages = useMessages(search);
  const { query, rows, selected } = messages;
  const destinations = status?.destinations.map((each) => each.node) ?? [];

  if (messages.isEmpty && Object.keys(search).length === 1) {
    const again = (
      <Button variant="default" loading={query.isFetching} onClick={() => query.refetch()}>
        Look again
      </Button>
    );
    return (
      <Paper withBorder>
        <EmptyState icon={IconInbox} title="No messages yet" action={again} help={HELP}>
          Once the channel is deployed, every message that it receives is kept here, with its path,
          what went to each destination, and the responses.
        </EmptyState>
      </Paper>
    );
  }
  return (
    <>
      {status?.backfill && <RunningBackfill backfill={status.backfill} />}
      <SearchForm
        channelId={channelId}
        criteria={criteria}
        error={query.error}
        onSearch={(wanted) => {
          const isRepeated = JSON.stringify(searchOf(channelId, wanted)) === JSON.stringify(search);
          setCriteria(wanted);
          if (isRepeated) void refresh("browse_messages");
        }}
      />
      <Paper
        withBorder
        className="pane"
        mih={240}
        display={query.error && !query.data ? "none" : undefined}
      >
        <div className="pane-bar">
          <Text size="sm" fw={600} role="status">
            {selected.length > 0 && `${number(selected.length)} selected of `}
            {!query.data && "Messages"}
            {query.data &&
              `${query.hasNextPage ? "The newest " : ""}${count(rows.length, "message")}`}
          </Text>
          <HelpLink page={HELP} />
          <GoToMessage />
          {rows.length > 0 && <ExportButton search={search} messageIds={selected} />}
          {rows.length > 0 && canManage && destinations.length > 0 && (
            <BackfillButton search={search} messageIds={selected} destinations={destinations} />
          )}
        </div>
        {messages.isEmpty ? (
          <EmptyState icon={IconSearchOff} title="No message matches" help={HELP}>
            Patient and Any search field match a whole value. Text finds a part of one.
          </EmptyState>
        ) : (
          <MessageTable channelId={channelId} messages={messages} />
        )}
      </Paper>
    </>
  );
}

function GoToMessage() {
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  return (
    <TextInput
      size="xs"
      w={150}
      ml="auto"
      aria-label="Go to the message with this number"
      placeholder="Go to a number"
      inputMode="numeric"
      autoComplete="off"
      value={typed}
      onChange={(event) => setTyped(event.target.value.replace(/\D/g, ""))}
      onKeyDown={(event) => event.key === "Enter" && typed && navigate(typed)}
    />
  );
}
