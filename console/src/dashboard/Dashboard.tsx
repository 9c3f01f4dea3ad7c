// How every channel is doing, live.
import { Box, Button, Group, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconPlus, IconRoute } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { call, type Result } from "../api/client";
import { useCan, usePerson } from "../session/session";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/ErrorNote";
import { PageHeader } from "../ui/PageHeader";
import { number } from "../ui/words";
import { Alerts } from "./Alerts";
import { ChannelTable, type Row } from "./ChannelTable";
import { Nodes } from "./Nodes";
import { SpanChoice, Tile, TrendTiles, useTrends } from "./Tiles";
import { troubleOf } from "./trouble";

async function everyStatus() {
  const all = await call("get_status", {});
  while (all.nextCursor) {
    const more = await call("get_status", { cursor: all.nextCursor });
    all.channels.push(...more.channels);
    all.nextCursor = more.nextCursor;
  }
  return all;
}

function rowsOf({ channels, alerts }: Result<"get_status">): Row[] {
  const alertOf = new Map(alerts.map((each) => [`${each.kind} ${each.id}`, each]));
  return channels
    .map((status) => {
      const alert = alertOf.get(`channel ${status.id}`);
      return { status, alert, trouble: troubleOf(status, alert) };
    })
    .sort((one, other) => (one.trouble?.rank ?? 9) - (other.trouble?.rank ?? 9));
}

export function Dashboard() {
  const query = useQuery({ queryKey: ["get_status"], queryFn: everyStatus, refetchInterval: 2000 });
  const trends = useTrends();
  return (
    <>
      <PageHeader title="Dashboard" help="console/overview#the-dashboard">
        {Boolean(query.data?.channels.length) && <SpanChoice />}
      </PageHeader>
      <Loaded query={query}>
        {(found) => {
          const rows = rowsOf(found);
          return (
            <Stack gap={12}>
              {rows.length > 0 && (
                <div className="tiles">
                  <StatesTile rows={rows} />
                  <TrendTiles channels={found.channels} trends={trends} />
                </div>
              )}
              <Alerts alerts={found.alerts} />
              <Nodes nodes={found.nodes} />
              {rows.length ? (
                <ChannelTable rows={rows} rates={trends?.receivedByChannel} />
              ) : (
                <Welcome />
              )}
            </Stack>
          );
        }}
      </Loaded>
    </>
  );
}

const STATES = { started: "green", paused: "yellow", stopped: "gray", undeployed: "gray" };

function StatesTile({ rows }: { rows: Row[] }) {
  const troubled = rows.filter((row) => row.trouble);
  return (
    <Tile
      title="Channels in trouble"
      figure={number(troubled.length)}
      colour={troubled[0]?.trouble?.colour ?? "green"}
      note={`of ${number(rows.length)}`}
    >
      <SimpleGrid cols={2} spacing={6} mt={22}>
        {Object.entries(STATES).map(([state, colour]) => {
          const many = rows.filter((row) => row.status.state === state).length;
          return (
            <Group key={state} gap={6} wrap="nowrap">
              <Box w={8} h={8} bdrs={4} flex="none" bg={`var(--mantine-color-${colour}-text)`} />
              <Text size="sm" c={many ? undefined : "dimmed"} truncate>
                {number(many)} {state}
              </Text>
            </Group>
          );
        })}
      </SimpleGrid>
    </Tile>
  );
}

function Welcome() {
  const canBuild = useCan()("edit");
  const { administrator } = usePerson();
  const actions = (
    <>
      <Button component={Link} to="/channels/+new" leftSection={<IconPlus size={14} />}>
        New channel
      </Button>
      {administrator && (
        <Button component={Link} to="/admin/mcp" variant="default">
          Connect an assistant
        </Button>
      )}
    </>
  );
  return (
    <Paper withBorder>
      <EmptyState
        icon={IconRoute}
        title="No channels yet"
        help="channels/channels"
        action={canBuild && actions}
      >
        A channel receives messages from one source, maps them, and delivers them to its
        destinations.{" "}
        {canBuild
          ? "Build one by hand, or have an assistant do it."
          : "You see those of the zones that an administrator has given you a right in."}
      </EmptyState>
    </Paper>
  );
}
