import { Table, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import "./viewer.css";

type Change = Schemas["ShownChange"];

const WHOLE_MESSAGE: Record<string, string> = {
  layout: "No field differs, only the layout",
  format: "The format",
};

/** Each field that differs, with the part that changed marked on both sides. */
export function ChangeTable({
  changes,
  labels = ["Before", "After"],
}: {
  changes: Change[];
  labels?: [string, string];
}) {
  return (
    <Table layout="fixed" verticalSpacing={5} horizontalSpacing="sm" aria-label="Changed fields">
      <Table.Thead>
        <Table.Tr>
          <Table.Th w="30%">Field</Table.Th>
          <Table.Th>{labels[0]}</Table.Th>
          <Table.Th>{labels[1]}</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {changes.map((change) => (
          <Table.Tr key={`${change.kind} ${change.path}`} style={{ verticalAlign: "baseline" }}>
            <Table.Td fz={13} style={{ overflowWrap: "anywhere" }}>
              <b>{WHOLE_MESSAGE[change.kind] ?? change.path}</b>{" "}
              <Text span inherit c="dimmed">
                {change.name}
              </Text>
            </Table.Td>
            <Side text={change.before} other={change.after} mark="del" />
            <Side text={change.after} other={change.before} mark="ins" />
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

interface SideProps {
  text?: string | null;
  other?: string | null;
  mark: "del" | "ins";
}

export function Side({ text, other, mark: Mark }: SideProps) {
  if (!text) {
    return (
      <Table.Td c="dimmed" fz="xs" fs="italic">
        {other && "nothing"}
      </Table.Td>
    );
  }
  const [start, middle, end] = unshared(text, other ?? "");
  return (
    <Table.Td className="content">
      {start}
      {middle && <Mark>{middle}</Mark>}
      {end}
    </Table.Td>
  );
}

/** The words that both start with, those that differ, and those that both end with. */
function unshared(text: string, other: string) {
  const [own = [], others = []] = [text, other].map((each) => each.split(/([^\p{L}\p{N}])/u));
  const most = Math.min(own.length, others.length);
  let start = 0;
  while (start < most && own[start] === others[start]) start++;
  let end = 0;
  while (end < most - start && own.at(-1 - end) === others.at(-1 - end)) end++;
  const parts = [
    own.slice(0, start),
    own.slice(start, own.length - end),
    own.slice(own.length - end),
  ];
  return parts.map((each) => each.join(""));
}
