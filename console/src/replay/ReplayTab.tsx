// Starts a replay, follows it, and shows its report.
import { Button, Group, NumberInput, Paper, Progress, Select, Stack, Text } from "@mantine/core";
import { IconPlayerPlay, IconRepeat } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useAction, useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { confirm } from "../ui/confirm";
import { EmptyState } from "../ui/EmptyState";
import { ErrorNote, Loaded } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";
import { useParameter } from "../ui/useParameter";
import { number } from "../ui/words";
import { Report } from "./Report";

type Calls = Schemas["Calls"];

const HELP = "proof/replay";
const CALLS: { value: Calls; label: string }[] = [
  { value: "none", label: "None" },
  { value: "reads", label: "Reads: SELECT and GET" },
  { value: "any", label: "Any, even writes" },
];
const ANY_CALL = {
  title: "Make calls that can change data?",
  body: "The channel's web service calls and procedures will really be made again for each message.",
  action: "Replay",
  danger: true,
};

export function ReplayTab() {
  const { channelId } = useChannel();
  const [replayId, setReplayId] = useParameter("replay");
  const [last, setLast] = useState<string | number>(1000);
  const [calls, setCalls] = useState<Calls>("none");
  const start = useAction("start_replay", {
    showsError: true,
    onSuccess: (started) => setReplayId(started.replayId),
  });

  async function submit(event: React.FormEvent) {
    event.preventDefault();
    if (calls !== "any" || (await confirm(ANY_CALL))) {
      start.mutate({ channelId, last: Number(last), calls });
    }
  }

  return (
    <Stack gap="sm" flex={1} mih={0}>
      <form onSubmit={submit}>
        <Group gap="xs" align="end">
          <NumberInput
            size="xs"
            label="Last messages"
            w={130}
            min={1}
            max={1_000_000}
            allowDecimal={false}
            allowNegative={false}
            thousandSeparator=","
            hideControls
            value={last}
            onChange={setLast}
          />
          <Select
            size="xs"
            label="Outside calls"
            w={240}
            data={CALLS}
            value={calls}
            allowDeselect={false}
            onChange={(value) => setCalls(value as Calls)}
          />
          <Button
            type="submit"
            leftSection={<IconPlayerPlay size={14} />}
            loading={start.isPending}
            disabled={!Number(last)}
          >
            Replay
          </Button>
          <Group h={30}>
            <HelpLink page={HELP} />
          </Group>
        </Group>
      </form>
      <ErrorNote error={start.error} />
      {replayId ? (
        <Followed key={replayId} channelId={channelId} replayId={replayId} />
      ) : (
        <Paper withBorder>
          <EmptyState icon={IconRepeat} title="See what a change would do" help={HELP}>
            A replay runs stored messages through the deployed revision and the saved one, and
            groups the differences. Nothing is sent or stored.
          </EmptyState>
        </Paper>
      )}
    </Stack>
  );
}

function Followed(named: { channelId: string; replayId: string }) {
  const progress = useApi("get_replay_progress", named, {
    // The engine waits a moment before each answer.
    refetchInterval: ({ state }) => !state.error && state.data?.status === "running" && 100,
    refetchIntervalInBackground: true,
  });
  const cancel = useAction("replay_channel");
  return (
    <Loaded query={progress}>
      {({ status, done, total }) =>
        status === "running" ? (
          <Paper withBorder p="md">
            <Group>
              <Text size="sm" role="status">
                Replayed {number(done)} of {number(total)}
              </Text>
              <Progress flex={1} aria-label="Progress" value={total && (100 * done) / total} />
              <Button
                variant="default"
                loading={cancel.isPending}
                onClick={() => cancel.mutate({ ...named, cancel: true })}
              >
                Cancel
              </Button>
            </Group>
          </Paper>
        ) : (
          <Ended {...named} />
        )
      }
    </Loaded>
  );
}

function Ended(named: { channelId: string; replayId: string }) {
  const ended = useApi("replay_channel", named, { staleTime: Infinity });
  return (
    <Loaded query={ended}>
      {({ report, status }) =>
        report && <Report named={named} report={report} isWhole={status === "done"} />
      }
    </Loaded>
  );
}
