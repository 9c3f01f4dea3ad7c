import { Group, Paper, type PaperProps, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { HelpLink } from "./HelpLink";

interface Props extends PaperProps {
  title: string;
  description?: ReactNode;
  help?: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Panel({ title, description, help, actions, children, ...rest }: Props) {
  return (
    <Paper component="section" aria-label={title} withBorder p="md" flex="none" {...rest}>
      <Group justify="space-between" gap="xs" mb={description ? 2 : "xs"}>
        <Group gap={6}>
          <Title order={2}>{title}</Title>
          {help && <HelpLink page={help} />}
        </Group>
        {actions}
      </Group>
      {description && (
        <Text size="sm" c="dimmed" mb="sm">
          {description}
        </Text>
      )}
      {children}
    </Paper>
  );
}
