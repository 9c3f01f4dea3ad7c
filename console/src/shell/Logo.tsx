import { Group, Text } from "@mantine/core";

export function Logo({ name = "Quayline" }: { name?: string }) {
  return (
    <Group gap={10} wrap="nowrap">
      <img src="/help/logo.svg" alt="" width={26} height={26} />
      <Text span fw={700} fz={17} c="var(--mantine-color-text)" style={{ whiteSpace: "nowrap" }}>
        {name}
      </Text>
    </Group>
  );
}
