// A channel's destinations, with what can be done to each.
import { Group, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import type { Status } from "../channel/ChannelControls";
import { type Action, controlDestination } from "../channel/control";
import { StateBadge } from "../channel/StateBadge";
import { useCan } from "../session/session";
import { BusyButton } from "../ui/BusyButton";
import { Grid } from "../ui/Grid";
import { count, duration, number, sentence } from "../ui/words";

type Destination = Schemas["DestinationStatus"];

const ACTIONS: { action: Action; label: string; states: string[] }[] = [
  { action: "retry", label: "Retry now", states: ["retrying"] },
  { action: "skip", label: "Skip", states: ["retrying", "held"] },
  { action: "resume", label: "Resume", states: ["paused", "held"] },
  { action: "pause", label: "Pause", states: ["running", "retrying"] },
];

function noteOn({ reason, attempts, heldKeys }: Destination) {
  const notes = [
    reason,
    attempts > 1 && count(attempts, "attempt"),
    heldKeys > 0 && `${count(heldKeys, "order key")} held behind a rejected message`,
  ];
  return notes
    .map((note) => note && sentence(note))
    .filter(Boolean)
    .join(" ");
}

export function Destinations({ status }: { status: Status }) {
  const canManage = useCan()("manage", status.zone);
  if (!status.destinations.length) {
    return (
      <Text size="sm" c="dimmed" p="xs">
        {status.deployedRevision
          ? "It has no destination."
          : "Its destinations show once deployed."}
      </Text>
    );
  }
  const buttons = ({ node, state }: Destination) => (
    <Group gap={6} justify="flex-end" wrap="nowrap">
      {ACTIONS.filter((each) => each.states.includes(state)).map(({ action, label }) => (
        <BusyButton
          key={action}
          size="compact-xs"
          aria-label={`${label} ${node}`}
          onClick={() => controlDestination(status.id, node, action)}
        >
          {label}
        </BusyButton>
      ))}
    </Group>
  );
  return (
    <Grid
      label={`Destinations of ${status.id}`}
      rows={status.destinations}
      rowKey={(each) => each.node}
      columns={[
        { title: "Destination", width: 170, cell: (each) => each.node },
        { title: "State", width: 100, cell: (each) => <StateBadge state={each.state} /> },
        { title: "Note", cell: noteOn },
        { title: "Delivered", kind: "number", width: 90, cell: (each) => number(each.delivered) },
        { title: "Waiting", kind: "number", width: 80, cell: (each) => number(each.waiting) },
        {
          title: "Oldest",
          kind: "number",
          width: 80,
          cell: (each) => (each.waiting ? duration(each.oldestSeconds ?? 0) : "–"),
        },
        canManage && { title: "Actions", kind: "actions", width: 200, cell: buttons },
      ]}
    />
  );
}
