import { Anchor, Group, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { HelpLink } from "./HelpLink";

interface Props {
  title: string;
  /** The list that this page is one of. */
  parent?: { label: string; to: string };
  /** Stands right after the title, as a state does. */
  badges?: ReactNode;
  description?: ReactNode;
  /** A page of the manual, such as "channels/delivery". */
  help?: string;
  /** The page's actions. */
  children?: ReactNode;
}

export function PageHeader({ title, parent, badges, description, help, children }: Props) {
  useDocumentTitle(`${title} · Quayline`);
  return (
    <Group justify="space-between" mb="sm" gap="xs" flex="none">
      <div>
        <Group gap="xs" mih={30}>
          {parent && (
            <Text c="dimmed">
              <Anchor component={Link} to={parent.to} c="dimmed" mr="xs">
                {parent.label}
              </Anchor>
              /
            </Text>
          )}
          <Title order={1}>{title}</Title>
          {badges}
          {help && <HelpLink page={help} />}
        </Group>
        {description && (
          <Text component="div" size="sm" c="dimmed">
            {description}
          </Text>
        )}
      </div>
      <Group gap="xs">{children}</Group>
    </Group>
  );
}
