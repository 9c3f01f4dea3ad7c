// A table variable's cells. Only the rows in sight are on the page, however many there are.
import { ActionIcon, Button, Group, Paper, Text, TextInput } from "@mantine/core";
import { IconPlus, IconSearch, IconTable, IconX } from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useMemo, useRef, useState } from "react";
import type { Editing } from "../editor/Workbench";
import { listOf, objectOf, textOf } from "../forms/json";
import { ProblemNote } from "../forms/ProblemNote";
import { EmptyState } from "../ui/EmptyState";
import { count, number } from "../ui/words";
import { CsvImport } from "./CsvImport";
import "./table.css";

const ROW_HEIGHT = 30;

export function TableEditor({ draft, document, problems, readOnly }: Editing) {
  const columns = useMemo(() => listOf(document.columns).map(textOf), [document.columns]);
  // A file may give a row as a map from the columns' names.
  const rows = useMemo(
    () =>
      listOf(document.rows).map((row): unknown[] =>
        Array.isArray(row) ? row : columns.map((name) => objectOf(row)[name] ?? ""),
      ),
    [document.rows, columns],
  );
  const [filter, setFilter] = useState("");
  // biome-ignore lint/correctness/useExhaustiveDependencies: a row stays in sight while it is edited
  const shown = useMemo(() => positionsOf(rows, filter), [rows.length, filter]);
  const scroller = useRef<HTMLDivElement>(null);
  const sight = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
    overscan: 8,
  });

  const put = (changed: { columns?: string[]; rows?: unknown[][] }) =>
    draft.change({ ...document, ...(document.rows != null && { rows }), ...changed });
  const wanted = useRef<string>(undefined);
  const addRow = () => {
    setFilter("");
    put({ rows: [...rows, columns.map(() => "")] });
    wanted.current = `${rows.length}/0`;
    requestAnimationFrame(() => sight.scrollToIndex(rows.length));
  };
  const focusIfWanted = (cell: HTMLInputElement | null) => {
    if (!cell || cell.dataset.cell !== wanted.current) return;
    wanted.current = undefined;
    cell.focus();
  };
  const move = (event: KeyboardEvent, place: number, column: number) => {
    const step = { ArrowUp: -1, ArrowDown: 1, Enter: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    if (event.key === "Enter" && place === rows.length - 1 && !readOnly) return addRow();
    scroller.current
      ?.querySelector<HTMLElement>(`[data-cell="${shown[place + step]}/${column}"]`)
      ?.focus();
  };
  const addColumn = () =>
    put({
      columns: [...columns, `column ${columns.length + 1}`],
      rows: rows.map((row) => [...row, ""]),
    });
  const removeColumn = (at: number) =>
    put({ columns: columns.toSpliced(at, 1), rows: rows.map((row) => row.toSpliced(at, 1)) });
  const positions = [...columns.keys()];

  return (
    <Paper withBorder className="table-editor">
      <Group gap="xs" p="xs">
        <TextInput
          size="xs"
          w={190}
          aria-label="Filter the rows"
          placeholder="Filter"
          leftSection={<IconSearch size={14} />}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
        <Text size="xs" c="dimmed" mr="auto">
          {filter && `${number(shown.length)} of `}
          {count(rows.length, "row")}
        </Text>
        {!readOnly && (
          <>
            <CsvImport
              // A lookup that names no columns goes by position, so a saved table's must stay in place.
              columns={draft.id ? columns : []}
              onRead={(table) => {
                setFilter("");
                draft.replace({ ...draft.state.document, ...table });
              }}
            />
            <Button variant="default" leftSection={<IconPlus size={14} />} onClick={addColumn}>
              Add column
            </Button>
            <Button variant="default" leftSection={<IconPlus size={14} />} onClick={addRow}>
              Add row
            </Button>
          </>
        )}
      </Group>
      <ProblemNote
        problems={problems.filter(({ path: [key] }) => key === "columns" || key === "rows")}
      />
      <div ref={scroller} className="cells">
        <div style={{ height: sight.getTotalSize(), minWidth: columns.length * 140 }}>
          <div className="cell-row heads">
            <span />
            {positions.map((at) => (
              <div key={at}>
                <input
                  aria-label={`Name of column ${at + 1}`}
                  readOnly={readOnly}
                  value={columns[at]}
                  onChange={(event) => put({ columns: columns.with(at, event.target.value) })}
                />
                {!readOnly && columns.length > 1 && (
                  <Remove
                    label={`Remove the column ${columns[at]}`}
                    onClick={() => removeColumn(at)}
                  />
                )}
              </div>
            ))}
            <i />
          </div>
          {sight.getVirtualItems().map(({ index: place, start }) => {
            const index = shown[place] ?? 0;
            const row = rows[index] ?? [];
            return (
              <div key={index} className="cell-row" style={{ top: start }}>
                <span>{number(index + 1)}</span>
                {positions.map((at) => (
                  <div key={at}>
                    <input
                      ref={focusIfWanted}
                      data-cell={`${index}/${at}`}
                      aria-label={`${columns[at]}, row ${index + 1}`}
                      autoComplete="off"
                      spellCheck={false}
                      readOnly={readOnly}
                      value={textOf(row[at])}
                      onKeyDown={(event) => move(event, place, at)}
                      onChange={({ target }) =>
                        put({
                          rows: rows.with(
                            index,
                            positions.map((each) => (each === at ? target.value : row[each])),
                          ),
                        })
                      }
                    />
                  </div>
                ))}
                <i>
                  {!readOnly && (
                    <Remove
                      label={`Remove row ${index + 1}`}
                      onClick={() => put({ rows: rows.toSpliced(index, 1) })}
                    />
                  )}
                </i>
              </div>
            );
          })}
        </div>
        {rows.length === 0 && (
          <EmptyState icon={IconTable} title="No rows yet" help="variables">
            A lookup finds a value in the first column, and gives the one in the second. Add rows,
            or import a CSV file whose first row names the columns.
          </EmptyState>
        )}
      </div>
    </Paper>
  );
}

function Remove({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <ActionIcon size="sm" aria-label={label} title={label} onClick={onClick}>
      <IconX size={13} />
    </ActionIcon>
  );
}

function positionsOf(rows: unknown[][], filter: string) {
  const all = [...rows.keys()];
  const wanted = filter.toLowerCase();
  return wanted
    ? all.filter((index) => rows[index]?.join("\t").toLowerCase().includes(wanted))
    : all;
}
