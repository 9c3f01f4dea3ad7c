// Steps a sample through the saved channel.
import { Button, Group, Paper, Select, Stack } from "@mantine/core";
import {
  IconFileText,
  IconFlask,
  IconPlayerPlay,
  IconPlayerStop,
  IconPlayerTrackNext,
  IconRefresh,
} from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { ChannelGraph } from "../graph/ChannelGraph";
import { type Sample, sampleName } from "../samples/sampleName";
import { EmptyState } from "../ui/EmptyState";
import { ErrorNote, Loaded } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";
import { notifyError } from "../ui/notify";
import { useParameter } from "../ui/useParameter";
import { ApproveButton } from "../verify/ApproveButton";
import { NextChoices } from "./NextChoices";
import { Progress } from "./Progress";
import { advance, type Choice, canAdvance, type Step, start, stop, useRun } from "./run";
import { StepDetail } from "./StepDetail";

const HELP = "console/samples-and-tests#testing";

export function TestTab() {
  const { channelId, canEdit } = useChannel();
  const query = useApi("list_samples", { channelId });
  if (!canEdit) {
    return (
      <EmptyState icon={IconFlask} title="Testing needs the right to edit" help="people-and-rights">
        A test runs the channel's scripts and lookups, so it is for those who may change them.
      </EmptyState>
    );
  }
  const toSamples = (
    <Button component={Link} to={`/channels/${channelId}/samples`}>
      Go to the samples
    </Button>
  );
  return (
    <Loaded query={query}>
      {({ samples }) =>
        samples.length > 0 ? (
          <Testing samples={samples} />
        ) : (
          <Paper withBorder>
            <EmptyState
              icon={IconFileText}
              title="A test needs a sample"
              action={toSamples}
              help={HELP}
            >
              Add a sample message first. Then step it through the nodes here, and see what each one
              does to it.
            </EmptyState>
          </Paper>
        )
      }
    </Loaded>
  );
}

function Testing({ samples }: { samples: Sample[] }) {
  const { channelId } = useChannel();
  const saved = useApi("get_object", { kind: "channel", id: channelId });
  const latestRun = useRun(channelId);
  const [asked, setSampleId] = useParameter("sample");
  const wanted = asked || latestRun?.sampleId;
  const sampleId = (samples.find((each) => each.id === wanted) ?? samples[0])?.id ?? "";
  const run = latestRun?.sampleId === sampleId ? latestRun : undefined;
  const steps = run?.steps ?? [];
  const last = steps.at(-1);

  // Both hold only until the next step.
  const [chosen, setChosen] = useState<{ at?: Step; choice: Choice }>();
  const [looking, setLooking] = useState<{ at?: Step; step?: Step }>();
  const choice = chosen && chosen.at === last ? chosen.choice : { next: last?.nextNodes[0] };
  const shown = (looking?.at === last && looking?.step) || last;
  const isBusy = run?.busyWith !== undefined;

  function go(toTheEnd: boolean) {
    if (isBusy) return;
    if (run && canAdvance(run)) void advance(run, choice, toTheEnd);
    else void start(channelId, sampleId, toTheEnd);
  }

  function selectNode(node: string) {
    const step = steps.find((each) => each.node === node);
    if (step) setLooking({ at: last, step });
    else if (last?.nextNodes.includes(node))
      setChosen({ at: last, choice: { ...choice, next: node } });
  }

  return (
    <>
      <Group gap="xs" mb="sm" flex="none">
        <Select
          size="xs"
          w={280}
          aria-label="Sample"
          allowDeselect={false}
          disabled={isBusy}
          data={samples.map((each, at) => ({ value: each.id, label: sampleName(each, at) }))}
          value={sampleId}
          onChange={setSampleId}
        />
        {/* A disabled button would lose the focus, so these only say that they are. */}
        <Button
          miw={108}
          aria-disabled={isBusy}
          leftSection={<IconPlayerPlay size={14} />}
          onClick={() => go(false)}
        >
          {canAdvance(run) ? "Step" : run && !isBusy ? "Start again" : "Start"}
        </Button>
        <Button
          variant="default"
          aria-disabled={isBusy}
          leftSection={<IconPlayerTrackNext size={14} />}
          onClick={() => go(true)}
        >
          Run to the end
        </Button>
        {run && isBusy && (
          <Button
            variant="light"
            color="red"
            leftSection={<IconPlayerStop size={14} />}
            onClick={() => stop(run).catch(notifyError)}
          >
            Stop the step
          </Button>
        )}
        {canAdvance(run) && !isBusy && (
          <Button
            variant="default"
            leftSection={<IconRefresh size={14} />}
            onClick={() => start(channelId, sampleId, false)}
          >
            Start over
          </Button>
        )}
        <Group ml="auto">
          {last?.ended && <ApproveButton sampleId={sampleId} />}
          <HelpLink page={HELP} />
        </Group>
      </Group>
      <ErrorNote error={run?.error ?? saved.error} mb="sm" />
      <div className="split" style={{ "--list-width": "400px" } as React.CSSProperties}>
        <Paper withBorder style={{ overflow: "hidden" }}>
          {saved.data && (
            <ChannelGraph
              channel={saved.data.object}
              visited={run && steps.map((each) => each.node)}
              current={run?.busyWith ?? shown?.node}
              failed={last?.error ? last.node : undefined}
              onSelect={run && selectNode}
            />
          )}
        </Paper>
        {run ? (
          <Stack gap="sm" miw={0}>
            <Progress run={run} shown={shown} onLook={(step) => setLooking({ at: last, step })}>
              {last && canAdvance(run) && !isBusy && (
                <NextChoices
                  step={last}
                  choice={choice}
                  onChange={(it) => setChosen({ at: last, choice: it })}
                />
              )}
            </Progress>
            {shown && (
              <StepDetail
                key={`${run.id} ${steps.indexOf(shown)}`}
                run={run}
                step={shown}
                spawnedId={shown === last ? (choice.continueWith ?? last.spawnedIds[0]) : null}
              />
            )}
          </Stack>
        ) : (
          <Paper withBorder>
            <EmptyState icon={IconFlask} title="Step a sample through the channel" help={HELP}>
              Each step runs one node of the saved channel, and shows the fields that it changed.
              Lookups really run, but nothing is queued or delivered.
            </EmptyState>
          </Paper>
        )}
      </div>
    </>
  );
}
