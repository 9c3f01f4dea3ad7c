// How one channel is doing, live.
import { Anchor, Group, Paper, Stack, Text } from "@mantine/core";
import { IconChartLine } from "@tabler/icons-react";
import { Link } from "react-router";
import type { Status } from "../channel/ChannelControls";
import { useChannel, useStatus } from "../channel/useChannel";
import { EmptyState } from "../ui/EmptyState";
import { ErrorNote } from "../ui/ErrorNote";
import { Grid } from "../ui/Grid";
import { Panel } from "../ui/Panel";
import { count, dateTime, number, sentence } from "../ui/words";
import { Alerts } from "./Alerts";
import { Destinations } from "./Destinations";
import { SpanChoice, TrendTiles, useTrends } from "./Tiles";

function totals({ received, discarded, refused, backfill, runsOn }: Status) {
  const parts = [
    `${count(received, "message")} received`,
    discarded && `${number(discarded)} discarded`,
    refused && `${number(refused)} refused`,
    backfill && `${number(backfill.left)} left to backfill to ${backfill.to.join(", ")}`,
    runsOn && `runs on ${runsOn}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function OverviewTab() {
  const { channelId } = useChannel();
  const found = useStatus(channelId).data;
  const trends = useTrends(channelId);
  const status = found?.channels[0];
  if (!status) return null;
  if (!status.deployedRevision) {
    return (
      <Paper withBorder>
        <EmptyState icon={IconChartLine} title="This channel is not deployed" help="console/editor">
          Build it in the Editor, step a sample through it, and deploy it. Its rates, queues and
          errors then show here.
        </EmptyState>
      </Paper>
    );
  }
  return (
    <Stack gap={12}>
      <ErrorNote error={status.fault ? new Error(status.fault) : null} />
      <Alerts isWhole alerts={found.alerts.filter((each) => each.condition !== "fault")} />
      <Group justify="space-between">
        <Text size="sm" c="dimmed">
          {totals(status)}
        </Text>
        <SpanChoice />
      </Group>
      <div className="tiles">
        <TrendTiles channels={[status]} trends={trends} />
      </div>
      <Panel title="Destinations" help="channels/delivery">
        <Destinations status={status} />
      </Panel>
      {status.errors.length > 0 && (
        <Panel title="Errors by cause">
          <Grid
            label="Errors by cause"
            rows={status.errors}
            columns={[
              { title: "Node", width: 170, cell: (each) => each.node },
              {
                title: "Cause",
                cell: (each) => (
                  <Anchor component={Link} to="../errors" inherit>
                    {sentence(each.explanation)}
                  </Anchor>
                ),
              },
              { title: "Messages", kind: "number", cell: (each) => number(each.count) },
            ]}
          />
        </Panel>
      )}
      {status.scheduledScripts.length > 0 && (
        <Panel title="Scheduled scripts">
          <Grid
            label="Scheduled scripts"
            rows={status.scheduledScripts}
            columns={[
              { title: "Script", width: 170, cell: (each) => each.id },
              { title: "Next run", cell: (each) => each.nextRun && dateTime(each.nextRun) },
              { title: "Note", cell: (each) => each.fault && sentence(each.fault) },
            ]}
          />
        </Panel>
      )}
    </Stack>
  );
}
