// A channel's error queue, grouped by the kind of error and the node that it happened at.
import { Badge, Button, Group, Loader, Paper, Text, Title, UnstyledButton } from "@mantine/core";
import { useDidUpdate } from "@mantine/hooks";
import { IconCircleCheck } from "@tabler/icons-react";
import { useSearchParams } from "react-router";
import type { Schemas } from "../api/client";
import { useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { EmptyState } from "../ui/EmptyState";
import { ErrorNote, Loaded } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";
import { count, number } from "../ui/words";
import { ExportButton } from "./ExportButton";
import { MessageTable } from "./MessageTable";
import { type Resolution, useResolving } from "./resolving";
import type { Search } from "./search";
import { useMessages } from "./useMessages";

type Cause = Schemas["ErrorGroup"];

const HELP = "console/messages#errors";

export function ErrorsTab() {
  const { channelId } = useChannel();
  const query = useApi("get_status", { channelId });
  const [parameters, setParameters] = useSearchParams();
  const isAsked = ({ kind, node }: Cause) =>
    kind === parameters.get("kind") && node === parameters.get("node");
  return (
    <Loaded query={query}>
      {({ channels: [status] }) => {
        const causes = status?.errors.toSorted((one, other) => other.count - one.count) ?? [];
        const chosen = causes.find(isAsked) ?? causes[0];
        if (!chosen) {
          return (
            <Paper withBorder>
              <EmptyState icon={IconCircleCheck} title="No errors" help={HELP}>
                A message that fails in a node, or that a receiver rejects, waits here until someone
                resubmits or discards it. It is never lost.
              </EmptyState>
            </Paper>
          );
        }
        return (
          <div className="split">
            <Paper withBorder className="pane">
              <div className="pane-bar">
                <Group gap={4} h={30}>
                  <Title order={2}>{count(causes.length, "cause")}</Title>
                  <HelpLink page={HELP} />
                </Group>
              </div>
              <nav className="pane-body" aria-label="Causes">
                {causes.map((cause) => (
                  <UnstyledButton
                    key={nameOf(cause)}
                    className="choice"
                    aria-current={cause === chosen}
                    onClick={() =>
                      setParameters({ kind: cause.kind, node: cause.node }, { replace: true })
                    }
                  >
                    <Group justify="space-between" wrap="nowrap" gap="xs">
                      <Text size="sm" fw={500} truncate>
                        {nameOf(cause)}
                      </Text>
                      <Badge color="red" miw="max-content">
                        {number(cause.count)}
                      </Badge>
                    </Group>
                    <Text size="xs" c="dimmed">
                      {cause.explanation}
                    </Text>
                  </UnstyledButton>
                ))}
              </nav>
            </Paper>
            <ErrorsOfCause key={nameOf(chosen)} cause={chosen} />
          </div>
        );
      }}
    </Loaded>
  );
}

const KINDS: Record<string, string> = {
  parse: "Unreadable",
  limit: "Over a limit",
  script: "Script error",
  flagged: "Flagged",
  value: "Bad value",
  noMatch: "No match",
  lookup: "Lookup failed",
  outage: "Outage",
  timeout: "Timed out",
  memory: "Out of memory",
  crash: "Crashed",
  rejected: "Rejected",
  undelivered: "Undelivered",
  skipped: "Skipped",
};

function nameOf({ kind, node }: Cause) {
  return `${KINDS[kind] ?? kind} at ${node}`;
}

function ErrorsOfCause({ cause }: { cause: Cause }) {
  const { channelId, canManage } = useChannel();
  const group = { channelId, errorKind: cause.kind as Search["errorKind"], errorNode: cause.node };
  const search = { ...group, queue: "error" } as const;
  const messages = useMessages(search);
  const { query, selected } = messages;
  const resolving = useResolving();
  const resolve = (action: Resolution["action"]) =>
    resolving.mutate({ ...group, action, ...(selected.length > 0 && { messageIds: selected }) });
  const which = selected.length > 0 ? `${number(selected.length)} selected` : "all";

  // A resubmitted message is out of the list until it has run, and may then fail again.
  const status = useApi("get_status", { channelId });
  const isIdle = !resolving.isSuccess || status.data?.channels[0]?.queues.inbound === 0;
  // Each reading is audited, so a long list does not follow a flood of errors by itself.
  useDidUpdate(() => {
    if (!query.hasNextPage) void query.refetch();
  }, [
    cause.count,
    isIdle,
    resolving.isSuccess && isIdle && messages.isEmpty && status.dataUpdatedAt,
  ]);

  return (
    <Paper withBorder className="pane">
      <div className="pane-bar">
        <Title order={2} flex={1}>
          {nameOf(cause)}
        </Title>
        {resolving.isPending && <Loader size={16} />}
        {query.hasNextPage && (
          <Button variant="default" onClick={() => query.refetch()}>
            Refresh
          </Button>
        )}
        <ExportButton search={search} messageIds={selected} />
        {canManage && (
          <>
            <Button variant="default" onClick={() => resolving.isPending || resolve("discard")}>
              Discard {which}
            </Button>
            <Button onClick={() => resolving.isPending || resolve("resubmit")}>
              Resubmit {which}
            </Button>
          </>
        )}
      </div>
      <ErrorNote error={query.error} m="sm" />
      {messages.isEmpty && (
        <Text size="sm" c="dimmed" p="sm">
          These have been resubmitted, and wait for their turn. The channel must be started.
        </Text>
      )}
      <MessageTable channelId={channelId} messages={messages} ofErrors />
    </Paper>
  );
}
