// The nodes of a cluster.
import { Group, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { StateBadge } from "../channel/StateBadge";
import { Panel } from "../ui/Panel";
import { ago, count } from "../ui/words";

export function Nodes({ nodes }: { nodes?: Schemas["NodeStatus"][] | null }) {
  if (!nodes) return null;
  return (
    <Panel title="Cluster" help="operating/cluster">
      <Group role="list" aria-label="Nodes" style={{ columnGap: 32, rowGap: 8 }}>
        {nodes.map(({ name, state, channels, since }) => (
          <Group key={name} role="listitem" gap="xs" wrap="nowrap">
            <Text size="sm" fw={600}>
              {name}
            </Text>
            <StateBadge state={state} />
            <Text size="sm" c="dimmed">
              {state === "lost" ? ago(since) : count(channels, "channel")}
            </Text>
          </Group>
        ))}
      </Group>
    </Panel>
  );
}
