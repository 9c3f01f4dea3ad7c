// All samples against their expectations: on the saved channel, or as the deploy gate ran them.
import { Alert, Button, Group, Paper, Text, Title, UnstyledButton } from "@mantine/core";
import { IconChecklist, IconRefresh } from "@tabler/icons-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { ChannelGraph } from "../graph/ChannelGraph";
import { sampleName } from "../samples/sampleName";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";
import { useParameter } from "../ui/useParameter";
import { SampleRun, StatusBadge } from "./SampleRun";
import "../viewer/viewer.css";

type Report = Schemas["Verified"];

const HELP = "proof/verifying";
const COVERAGE = "(coverage)";

export function VerifyTab() {
  const { channelId } = useChannel();
  const [stopped] = useParameter("stopped");
  const query = useApi(
    stopped ? "get_stopped_change" : "verify_channel",
    { channelId },
    { gcTime: 0 },
  );
  const toSamples = (
    <Button component={Link} to={`/channels/${channelId}/samples`}>
      Go to the samples
    </Button>
  );
  return (
    <>
      <Group gap="xs" mb="sm" flex="none">
        {stopped ? (
          <Button component={Link} to={`/channels/${channelId}/verify`} variant="default">
            Verify what is saved
          </Button>
        ) : (
          <Button
            variant="default"
            leftSection={<IconRefresh size={14} />}
            loading={query.isFetching}
            onClick={() => query.refetch()}
          >
            Run again
          </Button>
        )}
        <Text size="sm" role="status" flex={1}>
          {query.data && summaryOf(query.data)}
        </Text>
        <HelpLink page={HELP} />
      </Group>
      {stopped && query.data && (
        <Alert color="orange" p="xs" mb="sm" flex="none">
          This is the run by which the deploy gate last stopped a change. To override the gate, make
          that change yourself, and confirm.
        </Alert>
      )}
      <Loaded query={query}>
        {(report) =>
          report.samples.length > 0 ? (
            <Runs report={report} isStopped={!!stopped} />
          ) : (
            <Paper withBorder>
              <EmptyState
                icon={IconChecklist}
                title="Nothing to verify yet"
                action={toSamples}
                help={HELP}
              >
                Add a sample and approve its output. Each deploy then checks that it stays the same.
              </EmptyState>
            </Paper>
          )
        }
      </Loaded>
    </>
  );
}

function summaryOf(report: Report) {
  const counted = (["failed", "passed", "untested"] as const).filter((each) => report[each]);
  const counts = counted.map((each) => `${report[each]} ${each}`).join(", ");
  return report.status === "untested" ? "This channel is untested." : `${counts}.`;
}

function Runs({
  report: { samples, coverage },
  isStopped,
}: {
  report: Report;
  isStopped: boolean;
}) {
  const { canEdit } = useChannel();
  const [asked, choose] = useParameter("sample");
  const usual = samples.find((each) => each.status === "failed") ?? samples[0];
  const chosen =
    asked === COVERAGE ? undefined : (samples.find((each) => each.id === asked) ?? usual);
  const reached = (all: number, missed: string[]) => `${all - missed.length} of ${all}`;
  return (
    <div className="split">
      <Paper withBorder className="pane">
        <nav className="pane-body" aria-label="Samples and coverage">
          <UnstyledButton
            className="choice"
            aria-current={!chosen}
            onClick={() => choose(COVERAGE)}
          >
            <Text size="sm" fw={500}>
              Coverage
            </Text>
            <Text size="xs" c="dimmed">
              {reached(coverage.nodes, coverage.nodesMissed)} nodes
              {coverage.branches > 0 &&
                `, ${reached(coverage.branches, coverage.branchesMissed)} branches`}
            </Text>
          </UnstyledButton>
          {samples.map((sample, at) => (
            <UnstyledButton
              key={sample.id}
              className="choice"
              aria-current={sample === chosen}
              onClick={() => choose(sample.id)}
            >
              <Group justify="space-between" wrap="nowrap" gap="xs">
                <Text size="sm" fw={500} lineClamp={2}>
                  {sampleName(sample, at)}
                </Text>
                <StatusBadge status={sample.status} />
              </Group>
            </UnstyledButton>
          ))}
        </nav>
      </Paper>
      {/* An approval changes which sample is the first to fail, and must not move the view. */}
      <Paper withBorder className="pane" onFocus={() => chosen && !asked && choose(chosen.id)}>
        {chosen ? (
          <SampleRun
            key={chosen.id}
            run={chosen}
            name={sampleName(chosen, samples.indexOf(chosen))}
            canApprove={canEdit && !isStopped}
          />
        ) : (
          <Coverage samples={samples} coverage={coverage} />
        )}
      </Paper>
    </div>
  );
}

function Coverage({ samples, coverage }: Pick<Report, "samples" | "coverage">) {
  const { channelId } = useChannel();
  const saved = useApi("get_object", { kind: "channel", id: channelId });
  const tested = samples.filter((each) => each.status !== "untested");
  const missed = [...coverage.nodesMissed, ...coverage.branchesMissed];
  return (
    <>
      <div className="pane-bar">
        <Title order={2}>Coverage</Title>
        <Text size="sm">
          {missed.length > 0
            ? `No sample with expectations reaches ${missed.join(", ")}.`
            : "The samples reach every node and branch."}
        </Text>
      </div>
      <div className="pane">
        <Loaded query={saved}>
          {({ object }) => (
            <ChannelGraph
              channel={object}
              visited={["source", ...tested.flatMap((each) => each.reached)]}
            />
          )}
        </Loaded>
      </div>
    </>
  );
}
