import { Alert, Anchor, Group, Text } from "@mantine/core";
import { IconBellRinging } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { ago, count, sentence } from "../ui/words";

const AT_FIRST = 3;

export function Alerts({ alerts }: { alerts: Schemas["CurrentAlert"][] }) {
  const [showsAll, setShowsAll] = useState(false);
  if (!alerts.length) return null;
  return (
    <Alert
      color="orange"
      icon={<IconBellRinging size={18} />}
      role="region"
      aria-label="Current alerts"
      flex="none"
      px="sm"
      py={8}
      styles={{ body: { minWidth: 0 } }}
    >
      {alerts.slice(0, showsAll ? undefined : AT_FIRST).map((alert) => (
        <Group
          key={[alert.condition, alert.id, alert.place].join()}
          gap="xs"
          wrap="nowrap"
          mih={24}
        >
          {alert.id && (
            <Anchor
              component={Link}
              to={`/${alert.kind}s/${alert.id}`}
              inherit
              fw={600}
              flex="none"
            >
              {alert.id}
            </Anchor>
          )}
          <Text inherit flex={1}>
            {sentence(alert.text)}
          </Text>
          <Text size="xs" c="dimmed" flex="none">
            {ago(alert.since)}
          </Text>
        </Group>
      ))}
      {alerts.length > AT_FIRST && (
        <Anchor component="button" inherit onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show ${count(alerts.length - AT_FIRST, "more alert")}`}
        </Anchor>
      )}
    </Alert>
  );
}
