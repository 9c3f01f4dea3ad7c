import { Badge } from "@mantine/core";

const COLOURS: Record<string, string> = {
  started: "green",
  running: "green",
  leading: "green",
  paused: "yellow",
  retrying: "orange",
  held: "red",
  failing: "red",
  lost: "red",
};

/** A channel's state, a destination's, or a cluster node's. */
export function StateBadge({ state }: { state: string }) {
  return (
    <Badge color={COLOURS[state] ?? "gray"} flex="none" tt="capitalize">
      {state}
    </Badge>
  );
}
