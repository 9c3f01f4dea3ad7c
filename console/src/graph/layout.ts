import { Graph, layout } from "@dagrejs/dagre";
import type { Link } from "./links";

export const NODE_SIZE = { width: 204, height: 54 };

export interface Point {
  x: number;
  y: number;
}

/** Each node's top left corner, with messages flowing down. */
export function arrange(ids: string[], links: Link[]): Map<string, Point> {
  // Numbers stand for the ids, which the library would use as an object's keys.
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  const key = (id: string) => keys.get(id) ?? "";
  const graph = new Graph().setGraph({ nodesep: 28, ranksep: 70 });
  for (const id of ids) graph.setNode(key(id), { ...NODE_SIZE });
  for (const { from, to } of links) graph.setEdge(key(from), key(to), {});
  layout(graph, { disableOptimalOrderHeuristic: true });
  return new Map(
    ids.map((id) => {
      const { x, y } = graph.node(key(id));
      return [id, { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 }];
    }),
  );
}
