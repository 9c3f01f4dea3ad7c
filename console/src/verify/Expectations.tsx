// A sample's expect and stubs, as the YAML of its file.
import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, call } from "../api/client";
import { refresh } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { CodeEditor } from "../code/CodeEditor";
import { wording } from "../forms/problems";
import { currentRevision, OUTDATED_BY_SAMPLES, STALE } from "../samples/outdated";
import { ErrorNote, Loaded } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";

const EXAMPLE = `expect:
  destinations:
    lab: {values: {PID-8: F}}
stubs:
  connections:
    patient-index: [{rows: [{ward: 4W}]}]`;

export function ExpectationsButton({ sampleId }: { sampleId: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button variant="default" onClick={() => setOpen(true)}>
        Expectations
      </Button>
      {isOpen && <Expectations sampleId={sampleId} onClose={() => setOpen(false)} />}
    </>
  );
}

interface Props {
  sampleId: string;
  isJustApproved?: boolean;
  onClose: () => void;
}

export function Expectations({ sampleId, isJustApproved, onClose }: Props) {
  const { channelId, canEdit } = useChannel();
  const ids = { channelId, sampleId };
  const [typed, setTyped] = useState<string>();
  const stored = useQuery({
    queryKey: ["expectations", ids],
    gcTime: 0,
    queryFn: async () => {
      const revision = await currentRevision(channelId);
      const { expect, stubs } = await call("get_sample", ids);
      const document = { stubs: stubs ?? undefined, expect: expect ?? undefined };
      const text = expect || stubs ? (await call("write_yaml", { document })).text : "";
      return { revision, text };
    },
  });
  const saving = useMutation({
    mutationFn: async () => {
      const { documents, problem } = await call("read_yaml", { text: typed ?? "" });
      if (problem) throw new Error(`${problem.within}: ${wording(problem)}`);
      const { expect, stubs, ...others } = documents[0] ?? {};
      if (Object.keys(others).length > 0 || documents.length > 1) {
        throw new Error("only expect and stubs belong here; indent the rest under one of them");
      }
      const checks = { expect, stubs } as Record<string, Record<string, unknown>>;
      await call("set_expectations", { ...ids, ...checks, revision: stored.data?.revision ?? "" });
    },
    onSuccess: () => {
      void refresh(...OUTDATED_BY_SAMPLES);
      onClose();
    },
    onError: (error) => isStale(error) && stored.refetch(),
  });
  const isChanged = typed !== undefined && typed !== stored.data?.text;
  return (
    <Modal
      opened
      onClose={onClose}
      title={isJustApproved ? "Approved" : "Expectations and stubs"}
      size={900}
      closeOnClickOutside={!isChanged}
      closeOnEscape={!isChanged}
    >
      <Stack gap="sm" h="min(540px, 74vh)">
        <Text size="sm">
          {isJustApproved
            ? "From now on each deploy checks that all this comes of the sample, on every branch. "
            : "Each deploy checks what a sample expects. Stubs stand in for connections, caches and the clock. "}
          <HelpLink page="proof/expectations">How to write them</HelpLink>
        </Text>
        <Loaded query={stored}>
          {({ text }) => (
            <CodeEditor
              fill
              label="Expectations and stubs, as YAML"
              language="yaml"
              placeholder={EXAMPLE}
              value={typed ?? text}
              onChange={setTyped}
              readOnly={!canEdit}
            />
          )}
        </Loaded>
        <ErrorNote error={isStale(saving.error) ? STALE : saving.error} />
        <Group gap="xs">
          <Text size="xs" c="dimmed" flex={1}>
            {isChanged &&
              "What you type may be patient data, so assistants and exports will not get it."}
          </Text>
          <Button variant="default" onClick={onClose}>
            {isChanged ? "Cancel" : "Close"}
          </Button>
          {canEdit && (
            <Button
              disabled={!isChanged}
              loading={saving.isPending}
              onClick={() => saving.mutate()}
            >
              Save
            </Button>
          )}
        </Group>
      </Stack>
    </Modal>
  );
}

function isStale(error: Error | null) {
  return error instanceof ApiError && error.code === "stale_revision";
}
