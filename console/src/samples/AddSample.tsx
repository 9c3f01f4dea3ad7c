import {
  Button,
  FileInput,
  Group,
  Input,
  Modal,
  SegmentedControl,
  Select,
  Stack,
} from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import { refresh } from "../api/hooks";
import { CodeEditor } from "../code/CodeEditor";
import { sentence } from "../ui/words";
import { base64Of } from "../viewer/files";
import { FORMAT_CHOICES, isPastedAsBase64, languageOf, useChannelFormat } from "../viewer/formats";
import { DescriptionInput } from "./DescriptionInput";
import { GenerateSample } from "./GenerateSample";
import { OUTDATED_BY_SAMPLES } from "./outdated";

interface Props {
  channelId: string;
  onClose: () => void;
  onAdded: (sampleId: string) => void;
}

export function AddSample({ channelId, onClose, onAdded }: Props) {
  const channelFormat = useChannelFormat(channelId);
  const [chosenFormat, setFormat] = useState<string | null>(null);
  const [chosenWay, setWay] = useState<string>();
  const [typed, setDescription] = useState<string>();
  const [suggested, setSuggested] = useState("");
  const description = typed ?? suggested;
  const [text, setText] = useState("");
  const [file, setFile] = useState<File | null>(null);
  const format = chosenFormat ?? channelFormat ?? "hl7";
  const way = chosenWay ?? (isPastedAsBase64(format) && !text ? "upload" : "paste");

  async function body() {
    if (way === "upload" && file) return { content: await base64Of(file) };
    if (way !== "upload" && text.trim()) return { text };
    throw new Error(way === "upload" ? "choose a file" : `${way} a message here`);
  }

  const adding = useMutation({
    mutationFn: async () =>
      call("add_sample", { channelId, description, format: chosenFormat, ...(await body()) }),
    onSuccess: async ({ sampleId }) => {
      await refresh(...OUTDATED_BY_SAMPLES);
      onAdded(sampleId);
    },
  });
  const problem = adding.error && sentence(adding.error.message);
  const isInDescription = problem?.startsWith("description");
  return (
    <Modal
      opened
      onClose={onClose}
      title="Add a sample"
      size={760}
      closeOnClickOutside={false}
      closeOnEscape={!text}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          adding.mutate();
        }}
      >
        <Stack gap="sm">
          <DescriptionInput
            data-autofocus
            value={description}
            error={isInDescription && problem}
            onChange={(event) => setDescription(event.target.value)}
          />
          <Group align="end" justify="space-between">
            <Select
              label="Format"
              w={180}
              data={FORMAT_CHOICES}
              value={format}
              onChange={setFormat}
            />
            <SegmentedControl
              size="xs"
              aria-label="How to add it"
              value={way}
              onChange={setWay}
              data={[
                { value: "paste", label: "Paste" },
                { value: "upload", label: "Upload" },
                { value: "generate", label: "Generate" },
              ]}
            />
          </Group>
          {way === "generate" && (
            <GenerateSample
              onMade={(body, title) => {
                setText(body);
                setFormat("hl7");
                setSuggested(title);
              }}
            />
          )}
          {way !== "upload" ? (
            <Input.Wrapper
              label="Message"
              labelElement="div"
              description={isPastedAsBase64(format) && "Paste its bytes in Base64."}
              error={!isInDescription && problem}
            >
              <CodeEditor
                label="Message"
                language={languageOf(format)}
                value={text}
                onChange={setText}
                minHeight={220}
                maxHeight={220}
              />
            </Input.Wrapper>
          ) : (
            <FileInput
              label="File"
              description="Its exact bytes are kept, and its name is not."
              placeholder="Choose a file"
              leftSection={<IconUpload size={16} />}
              value={file}
              error={!isInDescription && problem}
              onChange={setFile}
            />
          )}
          <Group justify="end" gap="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={adding.isPending}>
              Add
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
