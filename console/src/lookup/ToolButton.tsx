import { ActionIcon, Button, Group, Modal, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";

export interface Picking {
  /** What the field holds now. */
  value?: string;
  /** Left out where the field cannot be changed. */
  onPick?: (value: string) => void;
}

interface Props extends Picking {
  icon: Icon;
  title: string;
  width: number;
  children: (draft: string, setDraft: (draft: string) => void) => ReactNode;
}

/** A button for a field's edge. It opens a tool, whose result can then replace the field's value. */
export function ToolButton({ icon: Picture, title, width, value, onPick, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const [draft, setDraft] = useState("");
  const open = () => {
    setDraft(value ?? "");
    setOpen(true);
  };
  const pick = () => {
    onPick?.(draft);
    setOpen(false);
  };
  return (
    <>
      <Tooltip label={title}>
        <ActionIcon size="sm" aria-label={title} onClick={open}>
          <Picture size={16} />
        </ActionIcon>
      </Tooltip>
      <Modal opened={isOpen} onClose={() => setOpen(false)} title={title} size={width}>
        {children(draft, setDraft)}
        <Group justify="end" mt="md" gap="xs">
          <Button variant="default" onClick={() => setOpen(false)}>
            {onPick ? "Cancel" : "Done"}
          </Button>
          {onPick && (
            <Button disabled={!draft} onClick={pick}>
              Use this
            </Button>
          )}
        </Group>
      </Modal>
    </>
  );
}
