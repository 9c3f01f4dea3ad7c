// What to do when someone else has saved, or deleted, the object meanwhile.
import { Alert, Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useApi } from "../api/hooks";
import { ago } from "../ui/words";
import { DocumentDiff } from "./DocumentDiff";
import type { Draft, Opened } from "./draft";
import { merge } from "./merge";
import { useDraftState } from "./useDraft";

export function ConflictDialog({ draft, onRecreate }: { draft: Draft; onRecreate: () => void }) {
  const { conflict } = useDraftState(draft);
  if (!conflict) return null;
  const isDeleted = conflict === "deleted";
  return (
    <Modal
      opened
      onClose={draft.dismissConflict}
      size={isDeleted ? "md" : 760}
      title={`This ${draft.kind} was ${isDeleted ? "deleted" : "changed"} while you edited it`}
    >
      <Stack gap="sm">
        {isDeleted ? (
          <Text size="sm">
            Your version is still here, but its saved passwords
            {draft.kind === "channel" && ", samples, messages"} and history are gone.
          </Text>
        ) : (
          <Theirs draft={draft} theirs={conflict} />
        )}
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={draft.dismissConflict}>
            Not now
          </Button>
          <Button onClick={isDeleted ? onRecreate : () => draft.combine(conflict)}>
            {isDeleted ? "Create it again" : "Combine with my edits"}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

function Theirs({ draft, theirs }: { draft: Draft; theirs: Opened }) {
  const { base, document } = draft.state;
  const { collisions } = merge(base, document, theirs.object);
  const naming = { kind: draft.kind, id: draft.id ?? "", limit: 1 };
  const last = useApi("list_revisions", naming, { gcTime: 0 }).data?.revisions[0];
  return (
    <>
      <Text size="sm">
        {last && `${last.savedBy} saved it ${ago(last.savedAt)}. `}
        Your edits are kept. Combine them with these changes, look at the result, and save again.
      </Text>
      <DocumentDiff before={base} after={theirs.object} />
      {collisions.length > 0 && (
        <Alert color="yellow" p="xs">
          You both changed {collisions.join(", ")}. There yours will stand, and theirs stays in the
          history.
        </Alert>
      )}
    </>
  );
}
