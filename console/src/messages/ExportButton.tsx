import { Button, Group, Modal, Radio, Stack, TagsInput, Text } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/hooks";
import { ErrorNote } from "../ui/ErrorNote";
import { notifyDone } from "../ui/notify";
import { count, sentence } from "../ui/words";
import { download } from "../viewer/files";
import type { Search } from "./search";

interface Props {
  search: Search;
  /** With none, it takes all that the search finds. */
  messageIds: string[];
}

export function ExportButton(props: Props) {
  const [isOpen, setOpen] = useState(false);
  const { length } = props.messageIds;
  const title = `Export ${length ? count(length, "message") : "all that the search finds"}`;
  return (
    <>
      <Button variant="default" onClick={() => setOpen(true)}>
        Export
      </Button>
      <Modal opened={isOpen} onClose={() => setOpen(false)} title={title} size={520}>
        <ExportForm {...props} onClose={() => setOpen(false)} />
      </Modal>
    </>
  );
}

function ExportForm({ search, messageIds, onClose }: Props & { onClose: () => void }) {
  const [shape, setShape] = useState<"spreadsheet" | "messages">("spreadsheet");
  const [paths, setPaths] = useState<string[]>([]);
  const exporting = useAction("export_messages", {
    showsError: true,
    onSuccess: (file) => {
      download(file.fileName, file.content);
      notifyDone(`Exported ${count(file.count, "message")}.`);
      onClose();
    },
  });
  const [, position, cause = ""] = exporting.error?.message.match(/^paths\[(\d+)\],? ?(.*)/s) ?? [];
  return (
    <Stack gap="sm">
      <Radio.Group
        aria-label="As"
        value={shape}
        onChange={(value) => setShape(value as typeof shape)}
      >
        <Stack gap="xs">
          <Radio
            value="spreadsheet"
            label="A spreadsheet"
            description="An Excel file with a row for each message: its search fields and its error."
          />
          <Radio
            value="messages"
            label="The messages themselves"
            description="A ZIP file with each message exactly as it was received."
          />
        </Stack>
      </Radio.Group>
      {shape === "spreadsheet" && (
        <TagsInput
          label="More columns"
          placeholder="Type a path, then Enter"
          splitChars={[]}
          maxTags={30}
          value={paths}
          error={
            position && sentence(`${exporting.variables?.paths?.[Number(position)]}, ${cause}`)
          }
          onChange={setPaths}
        />
      )}
      <Text size="xs" c="dimmed">
        The file holds patient data, and the audit log records that you took it. One file takes up
        to 10,000 messages.
      </Text>
      {!position && <ErrorNote error={exporting.error} />}
      <Group justify="end" gap="xs">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button
          loading={exporting.isPending}
          onClick={() => exporting.mutate({ ...search, messageIds, shape, paths })}
        >
          Download
        </Button>
      </Group>
    </Stack>
  );
}
