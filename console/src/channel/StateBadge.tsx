import { Badge } from "@mantine/core";

const COLOURS: Record<string, string> = {
  started: "green",
  running: "green",
  paused: "yellow",
  retrying: "orange",
  held: "red",
  failing: "red",
};

/** A channel's state, or a destination's. */
export function StateBadge({ state }: { state: string }) {
  return (
    <Badge color={COLOURS[state] ?? "gray"} flex="none" tt="capitalize">
      {state}
    </Badge>
  );
}
