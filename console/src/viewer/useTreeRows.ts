// The visible rows of a message's tree. Each open node's children are fetched a page at a time.
import { useQueries } from "@tanstack/react-query";
import { useState } from "react";
import { type MessageNode, type Subject, viewQuery } from "./viewed";

export const ROOT = "/";
const PAGE = 100;

export interface TreeRow {
  id: string;
  parent: string;
  level: number;
  position: number;
  total: number;
  /** Without one, this row stands for the siblings that have yet to be fetched. */
  node?: MessageNode;
  isOpen?: boolean;
}

export function useTreeRows(subject: Subject) {
  const [pages, setPages] = useState(new Map([[ROOT, 1]]));
  const wanted = [...pages].flatMap(([path, count]) =>
    Array.from({ length: count }, (_, page) => ({ path, offset: page * PAGE, limit: PAGE })),
  );
  const results = useQueries({
    queries: wanted.map((each) => viewQuery("view_message_nodes", { ...subject, ...each })),
  });

  function rowsUnder(parent: string, level: number): TreeRow[] {
    const fetched = results.filter((_, at) => wanted[at]?.path === parent);
    const nodes = fetched.flatMap((each) => each.data?.nodes ?? []);
    const place = { parent, level, total: fetched[0]?.data?.total ?? 0 };
    const rows = nodes.flatMap((node, at): TreeRow[] => {
      const isOpen = node.hasChildren && node.path !== parent && pages.has(node.path);
      const row = { ...place, id: `${parent} ${at}`, position: at + 1, node, isOpen };
      return isOpen ? [row, ...rowsUnder(node.path, level + 1)] : [row];
    });
    const rest = { ...place, id: `${parent} ${nodes.length}`, position: nodes.length + 1 };
    return nodes.length < place.total ? [...rows, rest] : rows;
  }

  function setCount(path: string, count: number) {
    const next = new Map(pages);
    if (count) next.set(path, count);
    else next.delete(path);
    setPages(next);
  }

  return {
    rows: rowsUnder(ROOT, 1),
    top: { data: results[0]?.data, error: results.find((each) => each.error)?.error ?? null },
    isFetching: results.some((each) => each.isFetching),
    setOpen: (path: string, open: boolean) => setCount(path, Number(open)),
    fetchMore: (row: TreeRow) => setCount(row.parent, Math.floor(row.position / PAGE) + 1),
  };
}
