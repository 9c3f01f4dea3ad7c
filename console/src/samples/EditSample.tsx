import { Button, Group, Modal, Paper, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/hooks";
import { ErrorNote } from "../ui/ErrorNote";
import { notifyError } from "../ui/notify";
import { sentence } from "../ui/words";
import { type Correction, MessageEditor } from "../viewer/MessageEditor";
import { VIEWS } from "../viewer/viewed";
import { DescriptionInput } from "./DescriptionInput";
import { currentRevision, OUTDATED_BY_SAMPLES, STALE } from "./outdated";
import type { Sample } from "./sampleName";

interface Props {
  channelId: string;
  sample: Sample;
  revision: string;
  onClose: () => void;
}

export function EditSample({ channelId, sample, revision, onClose }: Props) {
  const [opened] = useState(revision);
  const [description, setDescription] = useState(sample.description);
  const [correction, setCorrection] = useState<Correction>({});
  const saving = useAction("edit_sample", {
    refreshes: [...OUTDATED_BY_SAMPLES, ...VIEWS],
    onSuccess: onClose,
    showsError: true,
  });
  const isChanged = description !== sample.description || Object.keys(correction).length > 0;

  const wasStale = saving.error?.code === "stale_revision";

  async function save() {
    const current = wasStale ? await currentRevision(channelId) : opened;
    saving.mutate({
      channelId,
      sampleId: sample.id,
      revision: current,
      description,
      ...correction,
    });
  }

  const error = wasStale ? STALE : saving.error;
  const isInDescription = error?.message.startsWith("description");
  return (
    <Modal
      opened
      onClose={onClose}
      title="Edit the sample"
      size={1100}
      closeOnClickOutside={false}
      closeOnEscape={!isChanged}
    >
      <Stack gap="sm" h="min(590px, 76vh)">
        <DescriptionInput
          value={description}
          error={error && isInDescription && sentence(error.message)}
          onChange={(event) => setDescription(event.target.value)}
        />
        <Paper withBorder className="pane">
          <MessageEditor
            subject={{ channelId, message: { sampleId: sample.id } }}
            correction={correction}
            onChange={setCorrection}
            title={<b>{sample.format === "dicom" ? "DICOM tags" : "Message"}</b>}
          />
        </Paper>
        <ErrorNote error={isInDescription ? null : error} />
        <Group gap="xs">
          <Text size="xs" c="dimmed" flex={1}>
            {sample.origin === "mcp" &&
              "Once you save, its origin is the console, so it is hidden from assistants like any patient's message."}
          </Text>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            disabled={!isChanged}
            loading={saving.isPending}
            onClick={() => save().catch(notifyError)}
          >
            Save
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
