import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  width?: number;
  /** For numbers, and for buttons, whose title is also hidden. */
  kind?: "number" | "actions";
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  rowKey?: (row: Row) => string;
  /** One that is false is left out. */
  columns: (Column<Row> | false)[];
}

/** A plain table. */
export function Grid<Row>({ label, rows, rowKey, columns }: Props<Row>) {
  const shown = columns.filter((each) => each !== false);
  return (
    <Table aria-label={label} className="grid">
      <Table.Thead>
        <Table.Tr>
          {shown.map(({ title, kind, width }) => (
            <Table.Th key={title} data-kind={kind} w={width}>
              {kind === "actions" ? <VisuallyHidden>{title}</VisuallyHidden> : title}
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {rows.map((row, index) => (
          <Table.Tr key={rowKey?.(row) ?? index}>
            {shown.map(({ title, kind, cell }) => (
              <td key={title} data-kind={kind}>
                {cell(row)}
              </td>
            ))}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
