import { Stack, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { CopyLine } from "../ui/CopyLine";

/** For a secret that the engine will not give again. */
export function showOnce(title: string, explanation: string, secret: string) {
  modals.open({
    title,
    size: "lg",
    closeOnClickOutside: false,
    children: (
      <Stack gap="sm">
        <Text size="sm">{explanation}</Text>
        <CopyLine text={secret} />
      </Stack>
    ),
  });
}
