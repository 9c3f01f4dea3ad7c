// Saves the objects in YAML files, after showing what they would change.
import { Accordion, Badge, Button, FileButton, Group, Modal, Stack, Text } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { call } from "../api/client";
import { useAction } from "../api/hooks";
import { DocumentDiff } from "../editor/DocumentDiff";
import { wording } from "../forms/problems";
import { ErrorNote, Loaded } from "../ui/ErrorNote";
import { notifyDone } from "../ui/notify";
import { count, sentence } from "../ui/words";

export function ImportButton() {
  const forget = useRef<() => void>(null);
  const preview = useMutation({ mutationFn: previewOf });
  const close = () => {
    preview.reset();
    apply.reset();
    forget.current?.();
  };
  const apply = useAction("apply_documents", {
    refreshes: ["list_outlines"],
    showsError: true,
    onSuccess: ({ objects }): void => {
      notifyDone(`Imported ${count(objects.length, "object")}.`);
      close();
    },
  });
  return (
    <>
      <FileButton
        multiple
        accept=".yaml,.yml,.json"
        resetRef={forget}
        onChange={(files) => files.length > 0 && preview.mutate(files)}
      >
        {(props) => (
          <Button {...props} variant="default" leftSection={<IconUpload size={14} />}>
            Import YAML
          </Button>
        )}
      </FileButton>
      <Modal opened={!preview.isIdle} onClose={close} title="Import YAML" size={760}>
        <Loaded query={preview}>
          {({ documents, changes }) => (
            <Stack gap="sm">
              <Text size="sm">
                All of these are saved, or none. A channel still has to be deployed; the others take
                effect at once.
              </Text>
              <Accordion variant="contained" keepMounted={false}>
                {changes.map(({ kind, id, change, before, after, notes }) => (
                  <Accordion.Item key={`${kind}/${id}`} value={`${kind}/${id}`}>
                    <Accordion.Control>
                      <Text span size="sm" mr="xs">
                        {kind} <b>{id}</b>
                      </Text>
                      <Badge
                        component="span"
                        color={{ created: "green", updated: "yellow" }[change] ?? "gray"}
                      >
                        {change}
                      </Badge>
                      <Text span display="block" size="xs" c="dimmed">
                        {notes.map(sentence).join(" ")}
                      </Text>
                    </Accordion.Control>
                    <Accordion.Panel>
                      <DocumentDiff before={before} after={after} />
                    </Accordion.Panel>
                  </Accordion.Item>
                ))}
              </Accordion>
              <ErrorNote error={apply.error} />
              <Group justify="end" gap="xs">
                <Button variant="default" onClick={close}>
                  Cancel
                </Button>
                <Button loading={apply.isPending} onClick={() => apply.mutate({ documents })}>
                  Import
                </Button>
              </Group>
            </Stack>
          )}
        </Loaded>
      </Modal>
    </>
  );
}

async function previewOf(files: File[]) {
  const documents = (await Promise.all(files.map(documentsIn))).flat();
  return {
    documents,
    changes: (await call("apply_documents", { documents, dryRun: true })).objects,
  };
}

async function documentsIn(file: File) {
  const bytes = await file.arrayBuffer();
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name}: this is not UTF-8; save it as that`);
  }
  const { documents, problem } = await call("read_yaml", { text });
  if (problem) throw new Error(`${file.name}: ${wording(problem)}`);
  if (documents.length === 0) throw new Error(`${file.name}: the file is empty`);
  return documents.map((document) => ({ file: file.name, document }));
}
