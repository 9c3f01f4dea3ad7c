import { Button, FileButton, Group, Modal, Paper, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call, type Schemas } from "../api/client";
import { ErrorNote } from "../ui/ErrorNote";
import { notifyDone } from "../ui/notify";
import { base64Of } from "../viewer/files";
import { type Correction, MessageEditor } from "../viewer/MessageEditor";
import { FailureNote } from "./FailureNote";
import { agrees, followRerun } from "./resolving";

interface Props {
  channelId: string;
  messageId: string;
  failure?: Schemas["MessageError"];
  onClose: () => void;
}

export function EditAndResubmit({ channelId, messageId, failure, onClose }: Props) {
  const [correction, setCorrection] = useState<Correction>({});
  const [file, setFile] = useState<File | null>(null);
  const isChanged = file !== null || Object.keys(correction).length > 0;
  const resubmitting = useMutation({
    async mutationFn() {
      const counting = { channelId, messageIds: [messageId], dryRun: true };
      const found = await call("resolve_errors", { ...counting, action: "resubmit" });
      if (found.count === 0) throw new Error("the message is no longer in the error queue");
      if (!(await agrees("resubmit", found))) return;
      const body = file ? { content: await base64Of(file) } : correction;
      await call("resubmit_edited", {
        channelId,
        messageId,
        outOfOrder: found.overtaken > 0,
        ...body,
      });
      notifyDone("Resubmitted the corrected message.");
      onClose();
      await followRerun(channelId);
    },
  });
  return (
    <Modal
      opened
      onClose={onClose}
      title={`Edit and resubmit message ${messageId}`}
      size={1100}
      zIndex={190}
      closeOnClickOutside={false}
      closeOnEscape={!isChanged}
    >
      <Stack gap="sm" h="min(590px, 76vh)">
        {failure && <FailureNote failure={failure} />}
        <Paper withBorder className="pane">
          {file ? (
            <Group p="sm">
              The file {file.name} will be resubmitted in the message's place.
              <Button variant="default" onClick={() => setFile(null)}>
                Edit it here instead
              </Button>
            </Group>
          ) : (
            <MessageEditor
              subject={{ channelId, message: { messageId, which: "edited" } }}
              correction={correction}
              onChange={setCorrection}
              title={
                <Text size="xs" c="dimmed">
                  The message as it was received is kept too.
                </Text>
              }
            />
          )}
        </Paper>
        <ErrorNote error={resubmitting.error} />
        <Group gap="xs">
          <FileButton
            onChange={setFile}
            key={file?.name}
            inputProps={{ "aria-label": "Corrected file" }}
          >
            {(props) => (
              <Button variant="subtle" mr="auto" {...props}>
                Upload a corrected file
              </Button>
            )}
          </FileButton>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            disabled={!isChanged}
            loading={resubmitting.isPending}
            onClick={() => resubmitting.mutate()}
          >
            Resubmit
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
