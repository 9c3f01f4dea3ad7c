import { Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import type { ReactNode } from "react";

interface Question {
  title: string;
  /** What will follow. */
  body: ReactNode;
  /** The button's verb. */
  action: string;
  danger?: boolean;
  size?: number;
}

export function confirm({ title, body, action, danger, size }: Question): Promise<boolean> {
  return new Promise((resolve) => {
    modals.openConfirmModal({
      title,
      ...(size && { size }),
      children: (
        <Text component="div" size="sm">
          {body}
        </Text>
      ),
      labels: { confirm: action, cancel: "Cancel" },
      confirmProps: { color: danger ? "red" : undefined },
      onConfirm: () => resolve(true),
      onClose: () => resolve(false),
    });
  });
}
