import { Badge } from "@mantine/core";

export const QUEUES = {
  inbound: { label: "Inbound", colour: "blue" },
  outbound: { label: "Outbound", colour: "orange" },
  error: { label: "Error", colour: "red" },
  completed: { label: "Completed", colour: "green" },
  discarded: { label: "Discarded", colour: "gray" },
};

export type Queue = keyof typeof QUEUES;

export function QueueBadge({ queue }: { queue: string }) {
  const { label, colour } = QUEUES[queue as Queue];
  return (
    <Badge color={colour} miw="max-content">
      {label}
    </Badge>
  );
}
