// Click a field of a sample to get its path, or type a path to see what it finds.
import { Badge, Group, Paper, Select, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconPointer } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useApi } from "../api/hooks";
import { sampleName } from "../samples/sampleName";
import { EmptyState } from "../ui/EmptyState";
import { HelpLink } from "../ui/HelpLink";
import { useRemembered } from "../ui/useRemembered";
import { count, sentence } from "../ui/words";
import { FORMAT_CHOICES, isPastedAsBase64 } from "../viewer/formats";
import { MessageTree } from "../viewer/MessageTree";
import { CopyPath } from "../viewer/NodeDetail";
import { type Subject, viewQuery } from "../viewer/viewed";

const PASTED = "@pasted";

interface Props {
  channelId?: string;
  /** Of a message that is pasted. */
  format?: string;
  path: string;
  onChange: (path: string) => void;
}

export function NodeLookup({ channelId, format: usual, path, onChange }: Props) {
  const listing = useApi("list_samples", { channelId: channelId ?? "" }, { enabled: !!channelId });
  const samples = listing.data?.samples ?? [];
  const [asked, setAsked] = useState<string | null>(null);
  const [ownFormat, setFormat] = useState<string | null>(null);
  const [pasted, setPasted] = useRemembered("pasted for lookup", "");
  const [text] = useDebouncedValue(pasted, 300);
  const sample =
    asked === PASTED ? undefined : (samples.find((it) => it.id === asked) ?? samples[0]);
  const format = sample?.format ?? ownFormat ?? usual ?? "hl7";
  const subject = { channelId, message: sample ? { sampleId: sample.id } : { text, format } };
  const hasMessage = Boolean(sample || text.trim());
  const choices = samples.map((each, at) => ({ value: each.id, label: sampleName(each, at) }));
  return (
    <div className="split" style={{ "--list-width": "330px" } as React.CSSProperties}>
      <Stack gap="xs" style={{ overflowY: "auto" }}>
        {samples.length > 0 && (
          <Select
            label="Look in"
            allowDeselect={false}
            data={[...choices, { value: PASTED, label: "A message that I paste" }]}
            value={sample?.id ?? PASTED}
            onChange={setAsked}
          />
        )}
        {!sample && (
          <>
            <Select
              label="Format"
              allowDeselect={false}
              data={FORMAT_CHOICES}
              value={format}
              onChange={setFormat}
            />
            <Textarea
              label="Message"
              description="It is read by the engine, and not stored."
              placeholder={isPastedAsBase64(format) ? "Paste it in Base64" : "Paste it here"}
              rows={4}
              wrap="off"
              spellCheck={false}
              styles={{
                input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 12 },
              }}
              value={pasted}
              onChange={(event) => setPasted(event.target.value)}
            />
          </>
        )}
        <PathCheck
          subject={hasMessage ? subject : undefined}
          format={format}
          path={path}
          onChange={onChange}
        />
      </Stack>
      <Paper withBorder className="pane">
        {hasMessage ? (
          <MessageTree
            key={sample?.id ?? format}
            subject={subject}
            onSelect={(node) => onChange(node.path)}
          />
        ) : (
          <EmptyState icon={IconPointer} title="Find a field's path">
            Paste a message, then click any of its fields to get the path that rules, mappings and
            scripts know it by.
          </EmptyState>
        )}
      </Paper>
    </div>
  );
}

type CheckProps = Pick<Props, "path" | "onChange"> & { subject?: Subject; format: string };

function PathCheck({ subject, format, path, onChange }: CheckProps) {
  const [settled] = useDebouncedValue(path, 200);
  const { data, error } = useQuery({
    ...viewQuery("view_message_path", { message: {}, ...subject, path: settled }),
    enabled: Boolean(subject && settled),
  });
  const problem = data?.reason ?? error?.message;
  return (
    <>
      <TextInput
        label="Path"
        description={<HelpLink page={`scripting/node-paths-${format}`}>How paths work</HelpLink>}
        spellCheck={false}
        autoComplete="off"
        value={path}
        error={problem && sentence(problem)}
        rightSection={path && <CopyPath path={path} />}
        onChange={(event) => onChange(event.target.value)}
      />
      <Stack gap={6} role="status">
        {data?.valid && (
          <Group gap="xs">
            <Badge color={data.count ? "green" : "yellow"}>
              {data.count ? count(data.count, "match", "matches") : "Valid, but finds nothing"}
            </Badge>
            <Text size="sm">{data.name}</Text>
          </Group>
        )}
        {data?.values.map((value, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a match is known by its place
          <Paper key={at} withBorder px="xs" py={4} radius="sm" className="content">
            {value || " "}
          </Paper>
        ))}
      </Stack>
    </>
  );
}
