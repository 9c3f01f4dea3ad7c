import { Group, Stack, Text, ThemeIcon, Title } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { HelpLink } from "./HelpLink";

interface Props {
  icon: Icon;
  title: string;
  /** What would be here, and how it comes to be. */
  children?: ReactNode;
  action?: ReactNode;
  help?: string;
}

export function EmptyState({ icon: Picture, title, children, action, help }: Props) {
  return (
    <Stack align="center" gap="xs" ta="center" maw={480} mx="auto" py={56} px="md">
      <ThemeIcon variant="light" size={52} radius="xl">
        <Picture size={28} stroke={1.5} />
      </ThemeIcon>
      <Title order={2}>{title}</Title>
      <Text component="div" size="sm" c="dimmed">
        {children} {help && <HelpLink page={help}>Learn more</HelpLink>}
      </Text>
      {action && (
        <Group mt="xs" gap="xs">
          {action}
        </Group>
      )}
    </Stack>
  );
}
