import { Button, Group, Modal, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import type { ApiError } from "../api/client";
import { ErrorNote } from "../ui/ErrorNote";
import { sentence } from "../ui/words";

/** What a refusal says of one argument, to show at its field. */
export function problemAt(error: ApiError | null, field: string) {
  const found = error?.refusal.problems.find((each) => each.path[0] === field);
  return found && sentence([found.cause, found.remedy].filter(Boolean).join("; "));
}

interface Props {
  title: string;
  verb: string;
  action: { error: ApiError | null; isPending: boolean };
  /** The arguments whose problems stand at their fields. */
  fields?: string[];
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog({ title, verb, action, fields, onSubmit, onClose, children }: Props) {
  const isAtField = fields?.some((field) => problemAt(action.error, field));
  return (
    <Modal opened title={title} onClose={onClose} closeOnClickOutside={false}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <Stack gap="sm">
          {children}
          {!isAtField && <ErrorNote error={action.error} />}
          <Group justify="flex-end" gap="xs" mt="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={action.isPending}>
              {verb}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
