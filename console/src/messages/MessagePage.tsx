// One stored message.
import { ActionIcon, Button, Group, Paper, Stack, Title } from "@mantine/core";
import { useDidUpdate } from "@mantine/hooks";
import { IconArrowLeft } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { lazy, Suspense, useRef, useState } from "react";
import { Link, useLocation, useNavigate, useParams } from "react-router";
import { call, type Result } from "../api/client";
import { refresh, useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { OUTDATED_BY_SAMPLES } from "../samples/outdated";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/ErrorNote";
import { notifyError } from "../ui/notify";
import { useParameter } from "../ui/useParameter";
import { MessageViewer } from "../viewer/MessageViewer";
import { EditAndResubmit } from "./EditAndResubmit";
import { ExportButton } from "./ExportButton";
import { FailureNote } from "./FailureNote";
import { formsOf, Journey, PATH } from "./Journey";
import { QueueBadge } from "./QueueBadge";
import { type Resolution, useResolving } from "./resolving";

const PathGraph = lazy(() => import("./PathGraph"));

export function MessagePage() {
  const { channelId } = useChannel();
  const { messageId = "" } = useParams();
  const query = useHistory(channelId, messageId);
  return (
    <Loaded query={query}>{(history) => <Message key={messageId} history={history} />}</Loaded>
  );
}

/** A message that is on its way is followed, ever less often, since each reading is audited. */
function useHistory(channelId: string, messageId: string) {
  const waitingSince = useRef<number>(undefined);
  return useApi(
    "get_message_history",
    { channelId, messageId },
    {
      refetchInterval: ({ state }) => {
        const isWaiting = ["inbound", "outbound"].includes(state.data?.queue ?? "");
        waitingSince.current = isWaiting
          ? (waitingSince.current ?? state.dataUpdatedAt)
          : undefined;
        return isWaiting && Math.max(500, (state.dataUpdatedAt - (waitingSince.current ?? 0)) / 2);
      },
    },
  );
}

function Message({ history }: { history: Result<"get_message_history"> }) {
  const { channelId, canManage, canEdit } = useChannel();
  const { messageId, queue } = history;
  const [list] = useState<string | undefined>(useLocation().state?.list);
  const [asked, setShown] = useParameter("show");
  const [isEditing, setEditing] = useState(false);
  const hasFailed = queue === "error";
  const error = useApi("get_message_error", { channelId, messageId }, { enabled: hasFailed }).data;
  const failures = hasFailed && error ? [error, ...(error.others ?? [])] : [];
  const forms = formsOf(history);
  const shown = forms.find((each) => each.id === asked) ?? forms[0];
  const showsPath = asked === PATH && history.path.length > 0;
  const resolving = useResolving();
  const resolve = (action: Resolution["action"]) =>
    resolving.isPending || resolving.mutate({ channelId, action, messageIds: [messageId] });
  useDidUpdate(() => void refresh("read_channel_log"), [queue]);

  return (
    <>
      <Stack gap="xs" mb="sm" flex="none">
        <Group gap="xs">
          <ActionIcon
            component={Link}
            to={list ?? `/channels/${channelId}/messages`}
            aria-label="Back to the list"
          >
            <IconArrowLeft size={18} />
          </ActionIcon>
          <Title order={2}>Message {messageId}</Title>
          <Group flex={1} role="status" aria-label="Queue">
            <QueueBadge queue={queue} />
          </Group>
          <ExportButton search={{ channelId }} messageIds={[messageId]} />
          {canEdit && <SaveAsSample channelId={channelId} messageId={messageId} />}
          {hasFailed && canManage && (
            <>
              <Button variant="default" onClick={() => resolve("discard")}>
                Discard
              </Button>
              <Button variant="default" onClick={() => resolve("resubmit")}>
                Resubmit
              </Button>
              <Button onClick={() => setEditing(true)}>Edit and resubmit</Button>
            </>
          )}
        </Group>
        {failures.map((failure) => (
          <FailureNote key={`${failure.node} ${failure.time}`} failure={failure} />
        ))}
      </Stack>
      <div className="split">
        <Paper withBorder className="pane">
          <Journey
            channelId={channelId}
            history={history}
            shown={showsPath ? PATH : shown.id}
            onShow={setShown}
          />
        </Paper>
        <Paper withBorder className="pane">
          {showsPath ? (
            <Suspense>
              <PathGraph channelId={channelId} history={history} failed={failures[0]?.node} />
            </Suspense>
          ) : (
            <MessageViewer
              key={shown.id}
              subject={{ channelId, message: shown.message }}
              before={shown.before}
              labels={[
                shown.before?.which === "edited" ? "As corrected" : "As received",
                shown.title,
              ]}
              title={<Title order={3}>{shown.title}</Title>}
            />
          )}
        </Paper>
      </div>
      {isEditing && (
        <EditAndResubmit
          channelId={channelId}
          messageId={messageId}
          failure={failures[0]}
          onClose={() => setEditing(false)}
        />
      )}
    </>
  );
}

function SaveAsSample({ channelId, messageId }: { channelId: string; messageId: string }) {
  const navigate = useNavigate();
  const saving = useMutation({
    async mutationFn() {
      const body =
        "The copy holds this patient's data. Everyone who can view the channel can read it, and it stays after the message itself is pruned.";
      if (!(await confirm({ title: "Test with this message?", body, action: "Save as a sample" })))
        return;
      const asked = {
        channelId,
        messageId,
        which: "source",
        encoding: "base64",
        whole: true,
      } as const;
      const { body: content } = await call("get_message_content", asked);
      const { sampleId } = await call("add_sample", { channelId, content });
      await refresh(...OUTDATED_BY_SAMPLES);
      await navigate(`/channels/${channelId}/test?sample=${sampleId}`);
    },
    onError: (error) => notifyError(error),
  });
  return (
    <Button variant="default" onClick={() => saving.mutate()}>
      Test with it
    </Button>
  );
}
