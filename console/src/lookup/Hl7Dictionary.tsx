// Searches the HL7 standard's segments and fields, by words or by path.
import { Anchor, Badge, Group, Paper, Select, Table, Text, TextInput, Title } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconBook2, IconSearch } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useApi } from "../api/hooks";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/ErrorNote";
import { CopyPath } from "../viewer/NodeDetail";
import "../viewer/viewer.css";

const VERSIONS = "2.1 2.2 2.3 2.3.1 2.4 2.5 2.5.1 2.6 2.7 2.8 2.8.1 2.8.2".split(" ");

interface Props {
  path: string;
  onChange: (path: string) => void;
}

export function Hl7Dictionary({ path, onChange }: Props) {
  const [words, setWords] = useState("");
  const [version, setVersion] = useState("2.5.1");
  const [query] = useDebouncedValue(words.trim(), 200);
  const found = useApi(
    "describe_hl7",
    { query, version, limit: 50 },
    { enabled: query !== "", placeholderData: keepPreviousData },
  );
  const described = useApi("describe_hl7", { path, version }, { enabled: path !== "" });
  return (
    <div className="split" style={{ "--list-width": "400px" } as React.CSSProperties}>
      <Paper withBorder className="pane">
        <div className="pane-bar">
          <TextInput
            flex={1}
            aria-label="Search the HL7 dictionary"
            placeholder="date of birth, or PID-7"
            maxLength={200}
            leftSection={<IconSearch size={15} />}
            value={words}
            onChange={(event) => setWords(event.target.value)}
          />
          <Select
            w={90}
            aria-label="HL7 version"
            data={VERSIONS}
            value={version}
            onChange={(chosen) => chosen && setVersion(chosen)}
          />
        </div>
        <div className="pane-body">
          {query && (
            <Loaded query={found}>
              {({ entries }) => <Entries entries={entries} onChange={onChange} brief />}
            </Loaded>
          )}
        </div>
      </Paper>
      <Paper withBorder className="pane">
        {path ? (
          <Loaded query={described}>
            {({ entries: [entry] }) => entry && <Entry entry={entry} onChange={onChange} />}
          </Loaded>
        ) : (
          <EmptyState icon={IconBook2} title="Look up an HL7 field">
            Search in your own words, such as "ward" or "ordering doctor". Choose a result to see
            its data type, its parts and its table.
          </EmptyState>
        )}
      </Paper>
    </div>
  );
}

type Hl7Entry = Schemas["Hl7Entry"];

function Entry({ entry, onChange }: { entry: Hl7Entry; onChange: Props["onChange"] }) {
  const parent = entry.path.replace(/[-.]\d+$/, "");
  return (
    <>
      <div className="pane-bar">
        <Title order={2}>
          {entry.path} {entry.name}
        </Title>
        <CopyPath path={entry.path} />
        <Traits entry={entry} />
        {parent !== entry.path && (
          <Anchor
            component="button"
            type="button"
            size="xs"
            ml="auto"
            onClick={() => onChange(parent)}
          >
            Up to {parent}
          </Anchor>
        )}
      </div>
      <div className="pane-body">
        {entry.tableValues && (
          <Text size="sm" p="sm">
            Table {entry.table} has these values: {entry.tableValues.join(", ")}
          </Text>
        )}
        {entry.children && <Entries entries={entry.children} onChange={onChange} />}
      </div>
    </>
  );
}

function Entries(props: { entries: Hl7Entry[]; onChange: Props["onChange"]; brief?: boolean }) {
  if (props.entries.length === 0) {
    return (
      <Text size="sm" c="dimmed" p="sm">
        No field has such a name. Try fewer words, or another version.
      </Text>
    );
  }
  return (
    <Table verticalSpacing={5} horizontalSpacing="sm">
      <Table.Tbody>
        {props.entries.map((entry) => (
          <Table.Tr key={entry.path}>
            <Table.Td w={100}>
              <Anchor
                component="button"
                type="button"
                inherit
                fw={600}
                onClick={() => props.onChange(entry.path)}
              >
                {entry.path}
              </Anchor>
            </Table.Td>
            <Table.Td>{entry.name}</Table.Td>
            {!props.brief && (
              <Table.Td>
                <Traits entry={entry} />
              </Table.Td>
            )}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

function Traits({ entry }: { entry: Hl7Entry }) {
  return (
    <Group gap={4}>
      {entry.dataType && <Badge color="gray">{entry.dataType}</Badge>}
      {entry.required && <Badge color="orange">required</Badge>}
      {entry.repeats && <Badge color="blue">repeats</Badge>}
      {entry.table && <Badge color="gray">table {entry.table}</Badge>}
    </Group>
  );
}
