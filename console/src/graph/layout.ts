// Where a graph's nodes stand, and which way its links run.
import { Graph, layout } from "@dagrejs/dagre";
import type { EdgeProps } from "@xyflow/react";
import type { Link } from "./links";

export const NODE_SIZE = { width: 212, height: 48 };

export interface Point {
  x: number;
  y: number;
}

/** Messages flow down. */
export function arrange(ids: string[], links: Link[]) {
  // Numbers stand for the ids, which the library would use as an object's keys.
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  const key = (id: string) => keys.get(id) ?? "";
  const graph = new Graph().setGraph({ nodesep: 28, ranksep: 54 });
  for (const id of ids) graph.setNode(key(id), { ...NODE_SIZE });
  for (const { from, to } of links) graph.setEdge(key(from), key(to), {});
  layout(graph, { disableOptimalOrderHeuristic: true });
  const centres = ids.map((id): [string, Point] => [id, graph.node(key(id))]);
  const rows = new Set(centres.map(([, { y }]) => y));
  return {
    /** Each node's top left corner. */
    places: new Map(
      centres.map(([id, { x, y }]) => [
        id,
        { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 },
      ]),
    ),
    /** For each link, where it crosses the rows of nodes between its ends. */
    gaps: links.map(({ from, to }): Point[] =>
      graph
        .edge(key(from), key(to))
        .points.slice(1, -1)
        .filter(({ y }: Point) => rows.has(y)),
    ),
  };
}

/** An SVG path that goes straight down through each gap, and a point near its middle. */
export function route({ sourceX, sourceY, targetX, targetY }: EdgeProps, gaps: Point[] = []) {
  const half = NODE_SIZE.height / 2;
  let [path, at] = [`M${sourceX},${sourceY}`, { x: sourceX, y: sourceY }];
  const curveTo = (x: number, y: number) => {
    const bend = Math.max(Math.abs(y - at.y) / 2, 20);
    path += `C${at.x},${at.y + bend} ${x},${y - bend} ${x},${y}`;
  };
  for (const { x, y } of gaps) {
    curveTo(x, y - half);
    path += `V${y + half}`;
    at = { x, y: y + half };
  }
  curveTo(targetX, targetY);
  return { path, middle: gaps[0] ?? { x: (sourceX + targetX) / 2, y: (sourceY + targetY) / 2 } };
}
