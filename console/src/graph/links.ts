// A channel's document as nodes and links. It may be half written.
import { isObject, type Json, listOf, objectOf, textOf } from "../forms/json";

export const SOURCE = "source";
export const NODE_TYPES = ["condition", "mapping", "destination"] as const;
export type NodeType = (typeof NODE_TYPES)[number];

export interface GraphNode {
  id: string;
  /** One of NODE_TYPES, or source. */
  type: string;
  settings: Json;
  /** Its keys that list next nodes. */
  outlets: string[];
}

export interface Outlet {
  from: string;
  outlet: string;
}

export interface Link extends Outlet {
  to: string;
}

export function outletName({ from, outlet }: Outlet) {
  return outlet === "next" ? from : `${from} on ${outlet}`;
}

export function outletsOf(type: string) {
  if (type === "destination") return [];
  return type === "condition" ? ["pass", "fail"] : ["next"];
}

/** The source comes first. Of two nodes with one id, the second is left out. */
export function nodesOf(channel: Json): GraphNode[] {
  const found = new Map<string, GraphNode>();
  const add = (id: string, type: string, settings: Json) => {
    if (id && !found.has(id)) found.set(id, { id, type, settings, outlets: outletsOf(type) });
  };
  add(SOURCE, SOURCE, objectOf(channel.source));
  for (const node of listOf(channel.nodes).filter(isObject)) {
    add(textOf(node.id), textOf(node.type), node);
  }
  return [...found.values()];
}

export function targetsOf(node: GraphNode, outlet: string) {
  return [...new Set(listOf(node.settings[outlet]).map(textOf))];
}

export function linksOf(nodes: GraphNode[]): Link[] {
  const ids = new Set(nodes.slice(1).map((node) => node.id));
  return nodes.flatMap((node) =>
    node.outlets.flatMap((outlet) =>
      targetsOf(node, outlet)
        .filter((to) => ids.has(to))
        .map((to) => ({ from: node.id, outlet, to })),
    ),
  );
}

/** The nodes that an outlet could also lead to without making a cycle. */
export function possibleTargets(nodes: GraphNode[], { from, outlet }: Outlet) {
  const links = linksOf(nodes);
  const barred = new Set([from, SOURCE]);
  for (const id of barred) {
    for (const link of links) if (link.to === id) barred.add(link.from);
  }
  for (const link of links) if (link.from === from && link.outlet === outlet) barred.add(link.to);
  return nodes.map((node) => node.id).filter((id) => !barred.has(id));
}
