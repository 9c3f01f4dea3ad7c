import { Anchor, Button, Checkbox, Group, Loader, Table, Text } from "@mantine/core";
import { Link, useLocation } from "react-router";
import type { Schemas } from "../api/client";
import { dateTime } from "../ui/words";
import { QueueBadge } from "./QueueBadge";
import type { Messages } from "./useMessages";
import "../viewer/viewer.css";
import "./messages.css";

// HL7's own names for the usual search fields, such as ID Number, say too little in a heading.
const HEADINGS: Record<string, string> = {
  "PID-3.1": "Patient",
  "PID-5.1": "Family name",
  "MSH-9.1": "Type",
  "MSH-9.2": "Event",
  "MSH-10": "Control id",
  "PV1-19.1": "Visit",
  "PID-18.1": "Account",
  "ORC-2.1": "Placer order",
  "OBR-3.1": "Filler order",
};

interface Props {
  channelId: string;
  messages: Messages;
  /** Where all are errors, the error's text takes the place of the queue and of most fields. */
  ofErrors?: boolean;
}

export function MessageTable({ channelId, messages, ofErrors }: Props) {
  const { query, rows, selected, select } = messages;
  const { pathname, search } = useLocation();
  const columns = usefulColumns(messages).slice(0, ofErrors ? 2 : 6);
  const hasErrors = rows.some((row) => row.errorKind);
  const hasDetail = hasErrors || columns.length < 3;
  const toggle = (id: string) =>
    select(selected.includes(id) ? selected.filter((each) => each !== id) : [...selected, id]);
  return (
    <div className="pane-body">
      {rows.length > 0 && (
        <Table stickyHeader verticalSpacing={5} aria-label="Messages" className="message-table">
          <Table.Thead>
            <Table.Tr>
              <Table.Th w={36} pl="sm">
                <Checkbox
                  size="xs"
                  aria-label="Select all that are listed"
                  checked={selected.length === rows.length}
                  indeterminate={selected.length > 0 && selected.length < rows.length}
                  onChange={() => select(selected.length ? [] : rows.map((row) => row.messageId))}
                />
              </Table.Th>
              <Table.Th>Message</Table.Th>
              <Table.Th>Received</Table.Th>
              {!ofErrors && <Table.Th>Queue</Table.Th>}
              {columns.map(({ path, name }) => (
                <Table.Th key={path} title={path}>
                  {HEADINGS[path] ?? (name ? `${path} ${name}` : path)}
                </Table.Th>
              ))}
              {hasDetail && (
                <Table.Th>{ofErrors || columns.length >= 3 ? "Error" : "Text"}</Table.Th>
              )}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row) => (
              <Table.Tr key={row.messageId}>
                <Table.Td pl="sm">
                  <Checkbox
                    size="xs"
                    aria-label={`Select message ${row.messageId}`}
                    checked={selected.includes(row.messageId)}
                    onChange={() => toggle(row.messageId)}
                  />
                </Table.Td>
                <Table.Td>
                  <Anchor
                    component={Link}
                    to={`/channels/${channelId}/messages/${row.messageId}`}
                    state={{ list: pathname + search }}
                    aria-label={`Message ${row.messageId}`}
                    className="row-link"
                    inherit
                    fw={600}
                  >
                    {row.messageId}
                  </Anchor>
                </Table.Td>
                <Table.Td>{dateTime(row.receivedAt)}</Table.Td>
                {!ofErrors && (
                  <Table.Td>
                    <QueueBadge queue={row.queue} />
                  </Table.Td>
                )}
                {columns.map(({ path, at }) => (
                  <Table.Td key={path}>{row.values[at]}</Table.Td>
                ))}
                {hasDetail && <Detail row={row} withText={columns.length < 3} />}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      )}
      <Group justify="center" p="sm" gap="xs">
        {query.isFetching ? (
          <Group role="status" gap="xs" c="dimmed" h={30}>
            <Loader size={14} />{" "}
            {query.isFetchingNextPage ? "Searching older messages" : "Searching"}
          </Group>
        ) : (
          query.hasNextPage && (
            <Button variant="default" onClick={() => query.fetchNextPage()}>
              Show older messages
            </Button>
          )
        )}
      </Group>
    </div>
  );
}

function Detail({ row, withText }: { row: Schemas["MessageRow"]; withText: boolean }) {
  // A rejection's text is the receiver's ACK, whose header would hide the reason.
  const reason = row.errorText?.replace(/^MSH.*[\r\n]+/, "").replaceAll("\r", " ");
  const error = row.errorKind && (reason || `${row.errorKind} at ${row.errorNode}`);
  return (
    <Table.Td w="100%" maw={0}>
      <Text truncate fz={12} ff="monospace" c={error ? "red" : "dimmed"}>
        {error || (withText && row.snippet)}
      </Text>
    </Table.Td>
  );
}

/** Those that any row has a value in, the best known first. */
function usefulColumns({ columns, rows }: Messages) {
  const known = Object.keys(HEADINGS);
  const rank = (path: string) => (known.includes(path) ? known.indexOf(path) : known.length);
  return columns
    .map((column, at) => ({ ...column, at }))
    .filter(({ at }) => rows.some((row) => row.values[at]))
    .sort((one, other) => rank(one.path) - rank(other.path));
}
