// Every channel in a row, trouble first, with filters and actions on many at once.
import {
  Group,
  NativeSelect,
  Pagination,
  Paper,
  SegmentedControl,
  Table,
  Text,
  VisuallyHidden,
} from "@mantine/core";
import { useCallback, useState } from "react";
import type { Schemas } from "../api/client";
import { ChannelControls, type Status } from "../channel/ChannelControls";
import { useCan } from "../session/session";
import { FilterInput } from "../ui/FilterInput";
import { useParameter } from "../ui/useParameter";
import { count } from "../ui/words";
import { ChannelRow } from "./ChannelRow";
import type { Trouble } from "./trouble";

export interface Row {
  status: Status;
  alert?: Schemas["CurrentAlert"];
  trouble?: Trouble;
}

const ROWS_ON_A_PAGE = 30;
const SHOWS = [
  { value: "all", label: "All", has: () => true },
  { value: "trouble", label: "In trouble", has: (row: Row) => Boolean(row.trouble) },
  { value: "started", label: "Started", has: (row: Row) => row.status.state === "started" },
  { value: "halted", label: "Not started", has: (row: Row) => row.status.state !== "started" },
];

export function ChannelTable({ rows, rates }: { rows: Row[]; rates?: Record<string, number[]> }) {
  const can = useCan();
  const [words, setWords] = useParameter("name");
  const [show, setShow] = useParameter("show", "all");
  const [zone, setZone] = useParameter("zone");
  const [wantedPage, setPage] = useParameter("page", "1");
  const [picked, setPicked] = useState<ReadonlySet<string>>(new Set());
  const toggle = useCallback((id: string) => {
    setPicked(
      (old) => new Set(old.has(id) ? [...old].filter((each) => each !== id) : [...old, id]),
    );
  }, []);

  const zones = [...new Set(rows.map((row) => row.status.zone))].sort();
  const matching = rows
    .filter(({ status }) => status.id.toLowerCase().includes(words.trim().toLowerCase()))
    .filter(({ status }) => !zone || status.zone === zone)
    .filter(SHOWS.find((each) => each.value === show)?.has ?? Boolean);
  const pages = Math.ceil(matching.length / ROWS_ON_A_PAGE);
  const page = Math.max(1, Math.min(Number.parseInt(wantedPage, 10) || 1, pages));
  const selectable = matching.map((row) => row.status).filter((each) => can("manage", each.zone));
  // A filter that hides a channel also takes it out of the selection.
  const selected = selectable.filter((each) => picked.has(each.id));
  const onSelect = can("manage") ? toggle : undefined;

  return (
    <Paper withBorder flex="none">
      <Group gap="xs" p={10}>
        <FilterInput label="Filter channels" value={words} onChange={setWords} />
        <SegmentedControl
          size="xs"
          aria-label="Show"
          data={SHOWS}
          value={show}
          onChange={setShow}
        />
        {(zones.length > 1 || zone) && (
          <NativeSelect
            size="xs"
            aria-label="Zone"
            data={[{ value: "", label: "All zones" }, ...zones]}
            value={zone}
            onChange={(event) => setZone(event.target.value)}
          />
        )}
        <Text size="xs" c="dimmed" ml="auto" role="status">
          {selected.length ? `${selected.length} selected` : count(matching.length, "channel")}
        </Text>
        <ChannelControls channels={selected} />
      </Group>
      <Table.ScrollContainer type="native" minWidth={0}>
        <Table className="grid channels" aria-label="Channels">
          <Table.Thead>
            <Table.Tr>
              {onSelect && (
                <Table.Th w={36}>
                  <input
                    type="checkbox"
                    aria-label="Select all that match"
                    checked={selected.length > 0 && selected.length === selectable.length}
                    onChange={() =>
                      setPicked(
                        new Set(
                          selected.length === selectable.length
                            ? []
                            : selectable.map((each) => each.id),
                        ),
                      )
                    }
                  />
                </Table.Th>
              )}
              <Table.Th w="18%">Channel</Table.Th>
              <Table.Th w={112}>State</Table.Th>
              <Table.Th>Note</Table.Th>
              <Table.Th w={176}>Received a second</Table.Th>
              {["Waiting", "Oldest", "Errors"].map((title) => (
                <Table.Th key={title} w={76} data-kind="number">
                  {title}
                </Table.Th>
              ))}
              <Table.Th w={42}>
                <VisuallyHidden>Destinations</VisuallyHidden>
              </Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {matching
              .slice((page - 1) * ROWS_ON_A_PAGE, page * ROWS_ON_A_PAGE)
              .map(({ status, alert }) => (
                <ChannelRow
                  key={status.id}
                  status={status}
                  alert={alert}
                  rates={rates && Object.hasOwn(rates, status.id) ? rates[status.id] : undefined}
                  isSelected={can("manage", status.zone) ? picked.has(status.id) : undefined}
                  onSelect={onSelect}
                />
              ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
      {!matching.length && (
        <Text size="sm" c="dimmed" ta="center" p="xl">
          No channel matches.
        </Text>
      )}
      {pages > 1 && (
        <Group justify="center" p={10}>
          <Pagination
            size="sm"
            total={pages}
            value={page}
            onChange={(next) => setPage(String(next))}
            getControlProps={(control) => ({ "aria-label": `Go to the ${control} page` })}
          />
        </Group>
      )}
    </Paper>
  );
}
