// Finds a function of the script API, explains it, and hands a call of it to the editor.
import { Button, Code, Group, NavLink, Stack, Table, Text, TextInput, Title } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Fragment, useState } from "react";
import { Loaded } from "../ui/ErrorNote";
import { callOf, type Entry, SCRIPT_API } from "./completion";

export function CodeWizard({ onInsert }: { onInsert: (snippet: string) => void }) {
  const [search, setSearch] = useState("");
  const [picked, setPicked] = useState<Entry>();
  const words = search.toLowerCase().split(/\s+/);
  const matches = ({ title, signature, description }: Entry) =>
    words.every((word) => `${title} ${signature} ${description}`.toLowerCase().includes(word));
  const insert = (entry: Entry) => onInsert(`${entry.object}.${callOf(entry)}`);
  return (
    <Loaded query={useQuery(SCRIPT_API)}>
      {(entries) => {
        const found = entries.filter(matches);
        const shown = picked && found.includes(picked) ? picked : found[0];
        return (
          <Group align="stretch" wrap="nowrap" h={480}>
            <Stack gap="xs" w={290} flex="none">
              <TextInput
                autoFocus
                aria-label="Search the functions"
                placeholder="What do you want to do?"
                leftSection={<IconSearch size={15} />}
                value={search}
                onChange={(event) => setSearch(event.target.value)}
              />
              <div style={{ overflowY: "auto" }}>
                {found.map((entry, index) => (
                  <Fragment key={entry.signature}>
                    {entry.topic !== found[index - 1]?.topic && (
                      <Text size="xs" fw={600} c="dimmed" mt="xs">
                        {entry.topic}
                      </Text>
                    )}
                    <NavLink
                      component="button"
                      py={3}
                      label={entry.title}
                      active={entry === shown}
                      onClick={() => setPicked(entry)}
                      onDoubleClick={() => insert(entry)}
                    />
                  </Fragment>
                ))}
              </div>
            </Stack>
            {shown ? (
              <Explained entry={shown} onInsert={() => insert(shown)} />
            ) : (
              <Text c="dimmed" m="auto">
                No function matches all of these words.
              </Text>
            )}
          </Group>
        );
      }}
    </Loaded>
  );
}

function Explained({ entry, onInsert }: { entry: Entry; onInsert: () => void }) {
  const outcome = entry.exampleEffect ?? `Gives ${entry.exampleResult}`;
  return (
    <Stack gap="xs" flex={1} style={{ overflowY: "auto" }}>
      <Group justify="space-between">
        <Title order={3}>{entry.title}</Title>
        <Button onClick={onInsert}>Insert</Button>
      </Group>
      <Code fz="sm" p="xs">
        {entry.signature}: {entry.returns}
      </Code>
      <Text size="sm">{entry.description}</Text>
      <Table highlightOnHover={false}>
        <Table.Tbody>
          {entry.parameters?.map(({ name, optional, description }) => (
            <Table.Tr key={name}>
              <Table.Td ff="monospace" fz="xs">
                {optional ? `${name}?` : name}
              </Table.Td>
              <Table.Td>{description}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      <Title order={3}>Example</Title>
      <Code p="xs" style={{ whiteSpace: "pre-wrap" }}>
        {entry.example}
      </Code>
      <Text size="sm" c="dimmed">
        {outcome}
      </Text>
    </Stack>
  );
}
