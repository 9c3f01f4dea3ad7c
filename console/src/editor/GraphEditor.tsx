// The graph beside the settings of its chosen node.
import { Paper, Text } from "@mantine/core";
import { Panel, type ReactFlowProps } from "@xyflow/react";
import { type KeyboardEvent, useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { listOf, objectOf, textOf } from "../forms/json";
import { under, underItem, wording } from "../forms/problems";
import { ChannelGraph, type Wire } from "../graph/ChannelGraph";
import {
  type GraphNode,
  linksOf,
  NODE_TYPES,
  type NodeType,
  nodesOf,
  type Outlet,
  outletName,
  possibleTargets,
  SOURCE,
} from "../graph/links";
import type { Card } from "../graph/NodeCard";
import { useParameter } from "../ui/useParameter";
import { AddMenu, DRAGGED, Palette } from "./AddNode";
import { add, connect, disconnect, remove, rename } from "./graphEdits";
import { NodePanel } from "./NodePanel";
import { Unlink, WIRE_TYPES } from "./RemovableWire";
import type { Editing } from "./Workbench";

export function GraphEditor(editing: Editing) {
  const { draft, document: channel, problems, readOnly } = editing;
  const nodes = nodesOf(channel);
  // The address follows a moment later, which is too late for a node that is being renamed.
  const [linked, setLinked] = useParameter("node", SOURCE);
  const [chosen, setChosen] = useState(linked);
  useEffect(() => setChosen(new URLSearchParams(location.search).get("node") ?? linked), [linked]);
  const choose = (id: string) => {
    setChosen(id);
    setLinked(id);
  };
  const node = nodes.find((each) => each.id === chosen) ?? (nodes[0] as GraphNode);

  const listed = listOf(channel.nodes);
  const positionOf = (id: string) => listed.findIndex((each) => textOf(objectOf(each).id) === id);
  const problemsOf = (id: string) =>
    id === SOURCE
      ? under(problems, SOURCE)
      : underItem(under(problems, "nodes"), listed, positionOf(id));

  const addNode = (type: NodeType, at?: Outlet) => {
    const added = add(channel, type, at);
    draft.replace(added.channel);
    choose(added.id);
  };
  /** After a node or, as nothing can follow a destination, before it. */
  const placeAt = (id: string | undefined) => {
    const [outlet] = nodes.find((each) => each.id === id)?.outlets ?? [];
    return id && outlet ? { from: id, outlet } : linksOf(nodes).find((link) => link.to === id);
  };
  const removeNode = (id: string) => {
    const before = linksOf(nodes).find((link) => link.to === id)?.from ?? SOURCE;
    document.querySelector<HTMLElement>(`[data-node="${CSS.escape(before)}"]`)?.focus();
    draft.replace(remove(channel, id));
    choose(before);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const id = (event.target as HTMLElement).dataset.node;
    if (!id) return;
    if (!readOnly && id !== SOURCE && ["Delete", "Backspace"].includes(event.key)) removeNode(id);
    if (event.key !== "Enter") return;
    event.preventDefault();
    flushSync(() => setChosen(id));
    setLinked(id);
    document.querySelector<HTMLElement>(".node-panel")?.focus();
  };

  const flow: ReactFlowProps<Card, Wire> = {
    nodesDraggable: true,
    nodesConnectable: true,
    connectOnClick: false,
    edgeTypes: WIRE_TYPES,
    onEdgeClick: () => undefined, // without a listener, links ignore the pointer
    // Letting go anywhere on a node will do.
    onConnectEnd: (event, { fromHandle, toNode }) => {
      const outlet = { from: fromHandle?.nodeId ?? "", outlet: fromHandle?.id ?? "" };
      const to = toNode?.id ?? nodeAt(event.target) ?? "";
      if (possibleTargets(nodes, outlet).includes(to))
        draft.replace(connect(channel, { ...outlet, to }));
    },
    onDragOver: (event) => event.dataTransfer.types.includes(DRAGGED) && event.preventDefault(),
    onDrop: (event) => {
      const type = NODE_TYPES.find((each) => each === event.dataTransfer.getData(DRAGGED));
      const near = (selector: string) =>
        (event.target as Element).closest<HTMLElement>(selector)?.dataset;
      const [link, outlet] = [near("[data-link]")?.link, near("[data-outlet]")?.outlet];
      const from = nodeAt(event.target);
      if (type)
        addNode(type, link ? JSON.parse(link) : from && outlet ? { from, outlet } : placeAt(from));
    },
    onKeyDown,
  };

  const besideOutlet = ({ id: from }: GraphNode, outlet: string) => (
    <AddMenu
      label={`Add after ${outletName({ from, outlet })}`}
      onAdd={(type) => addNode(type, { from, outlet })}
      targets={() => possibleTargets(nodes, { from, outlet })}
      onConnect={(to) => draft.replace(connect(channel, { from, outlet, to }))}
    />
  );

  return (
    <div className="side-by-side">
      <Paper withBorder flex={1} miw={0} style={{ overflow: "hidden" }}>
        <Unlink value={(link) => draft.replace(disconnect(channel, link))}>
          <ChannelGraph
            channel={channel}
            current={node.id}
            onSelect={choose}
            problemsOf={(id) => problemsOf(id).map(wording)}
            {...(readOnly ? { flow: { onKeyDown } } : { flow, besideOutlet })}
          >
            {!readOnly && <Palette onAdd={(type) => addNode(type, placeAt(node.id))} />}
            {!readOnly && nodes.length === 1 && (
              <Panel position="bottom-center" style={{ bottom: "40%" }}>
                <Text size="sm" c="dimmed" ta="center" maw={330}>
                  Messages arrive at the source, and go nowhere yet. Click its plus to add the first
                  node, or drag one onto it.
                </Text>
              </Panel>
            )}
          </ChannelGraph>
        </Unlink>
      </Paper>
      <NodePanel
        key={positionOf(node.id)}
        editing={editing}
        node={node}
        problems={problemsOf(node.id)}
        onRemove={() => removeNode(node.id)}
        onRename={(id) => {
          draft.change(rename(channel, node.id, id));
          choose(id);
        }}
      />
    </div>
  );
}

function nodeAt(target: EventTarget | null) {
  return target instanceof Element
    ? target.closest<HTMLElement>(".react-flow__node")?.dataset.id
    : undefined;
}
