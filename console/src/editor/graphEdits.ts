// Changes to a channel's graph. Each gives a new document.
import { type Json, listOf, objectOf, textOf } from "../forms/json";
import {
  type Link,
  type NodeType,
  nodesOf,
  type Outlet,
  outletsOf,
  SOURCE,
  targetsOf,
} from "../graph/links";

const STARTS: Record<NodeType, Json> = {
  condition: { rules: [{}] },
  mapping: {},
  destination: { connector: { type: "mllp" } },
};

export function withNode(channel: Json, id: string, change: (node: Json) => Json): Json {
  if (id === SOURCE) return { ...channel, source: change(objectOf(channel.source)) };
  const nodes = listOf(channel.nodes);
  const index = nodes.findIndex((node) => textOf(objectOf(node).id) === id);
  return index < 0
    ? channel
    : { ...channel, nodes: nodes.with(index, change(objectOf(nodes[index]))) };
}

function withTargets(channel: Json, { from, outlet }: Outlet, change: (ids: string[]) => string[]) {
  return withNode(channel, from, (node) => ({
    ...node,
    [outlet]: [...new Set(change(listOf(node[outlet]).map(textOf)))],
  }));
}

export function connect(channel: Json, link: Link) {
  return withTargets(channel, link, (ids) => [...ids, link.to]);
}

export function disconnect(channel: Json, link: Link) {
  return withTargets(channel, link, (ids) => ids.filter((id) => id !== link.to));
}

/** Whatever led to the node leads to these instead. */
function redirect(channel: Json, id: string, instead: string[]) {
  const leading = nodesOf(channel).flatMap((node) =>
    node.outlets
      .filter((outlet) => targetsOf(node, outlet).includes(id))
      .map((outlet) => ({ from: node.id, outlet })),
  );
  const swap = (ids: string[]) => ids.flatMap((each) => (each === id ? instead : [each]));
  return leading.reduce((changed, outlet) => withTargets(changed, outlet, swap), channel);
}

export function rename(channel: Json, id: string, renamed: string) {
  return withNode(redirect(channel, id, [renamed]), id, (node) => ({ ...node, id: renamed }));
}

/** The gap closes: what followed the node, or passed it, now follows what led to it. */
export function remove(channel: Json, id: string): Json {
  const node = nodesOf(channel).find((each) => each.id === id);
  const closed = redirect(channel, id, node?.outlets[0] ? targetsOf(node, node.outlets[0]) : []);
  return {
    ...closed,
    nodes: listOf(closed.nodes).filter((each) => textOf(objectOf(each).id) !== id),
  };
}

/** After an outlet, within a link, or on its own. A destination, which ends a path, goes beside a link. */
export function add(channel: Json, type: NodeType, at?: Outlet & { to?: string }) {
  const taken = new Set(nodesOf(channel).map((node) => node.id));
  let id: string = type;
  for (let number = 2; taken.has(id); number++) id = `${type}-${number}`;
  const [outlet] = outletsOf(type);
  const to = outlet && at?.to;
  const node = { id, type, ...STARTS[type], ...(to && { [outlet]: [to] }) };
  const added = { ...channel, nodes: [...listOf(channel.nodes), node] };
  const lead = (ids: string[]) =>
    to ? ids.map((each) => (each === to ? id : each)) : [...ids, id];
  return { id, channel: at ? withTargets(added, at, lead) : added };
}
