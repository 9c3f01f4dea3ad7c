import { Anchor, Group, Paper, Text } from "@mantine/core";
import { IconBellRinging } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { ago, count } from "../ui/words";

type Alert = Schemas["CurrentAlert"];

/** A channel's trouble also shows in its row, so at first only the others' alerts are all shown. */
export function Alerts({ alerts, isWhole }: { alerts: Alert[]; isWhole?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  if (!alerts.length) return null;
  const others = alerts.filter((each) => each.kind !== "channel");
  const all = [...others, ...alerts.filter((each) => each.kind === "channel")];
  const hidden = isWhole ? 0 : all.length - Math.max(others.length, 1);
  return (
    <Paper component="section" aria-label="Current alerts" withBorder className="alerts">
      <IconBellRinging size={18} />
      <div>
        {all.slice(0, isOpen ? undefined : all.length - hidden).map((alert) => (
          <Line key={[alert.condition, alert.id, alert.place].join()} alert={alert} />
        ))}
      </div>
      {hidden > 0 && (
        <Anchor component="button" inherit aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show fewer" : count(hidden, "more alert")}
        </Anchor>
      )}
    </Paper>
  );
}

function Line({ alert: { kind, id, text, since } }: { alert: Alert }) {
  const subject = `${kind} ${id}: `;
  const isNamed = text.toLowerCase().startsWith(subject.toLowerCase());
  return (
    <Group gap="xs" wrap="nowrap" align="baseline">
      {id && (
        <Anchor component={Link} to={`/${kind}s/${id}`} inherit fw={600} flex="none">
          {id}
        </Anchor>
      )}
      <Text inherit>{isNamed ? text.slice(subject.length) : text}</Text>
      <Text size="xs" c="dimmed" flex="none">
        {ago(since)}
      </Text>
    </Group>
  );
}
