// A channel's graph, laid out by itself. It fills its parent, which needs a height.
import { useElementSize } from "@mantine/hooks";
import {
  Background,
  BaseEdge,
  Controls,
  type Edge,
  type EdgeProps,
  ReactFlow,
  type ReactFlowProps,
  ReactFlowProvider,
  useReactFlow,
} from "@xyflow/react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import type { Json } from "../forms/json";
import { arrange, NODE_SIZE, type Point, route } from "./layout";
import { type Link, linksOf, nodesOf } from "./links";
import { type Card, NodeCard } from "./NodeCard";
import "@xyflow/react/dist/style.css";
import "./graph.css";

export type Wire = Edge<{ link: Link; gaps?: Point[] }>;

interface Props {
  /** Its document, such as open_object gives. */
  channel: Json;
  /** The nodes that a message has passed. The others fade. */
  visited?: string[];
  current?: string | null;
  failed?: string | null;
  onSelect?: (id: string) => void;
  /** The rest is for the editor. */
  problemsOf?: (id: string) => string[];
  besideOutlet?: Card["data"]["besideOutlet"];
  flow?: ReactFlowProps<Card, Wire>;
  children?: ReactNode;
}

const NODE_TYPES = { card: NodeCard };
const WIRE_TYPES = { default: PlainWire };
const MARGIN = 56;

function PlainWire(wire: EdgeProps<Wire>) {
  return <BaseEdge path={route(wire, wire.data?.gaps).path} />;
}

export function ChannelGraph(props: Props) {
  return (
    <ReactFlowProvider>
      <Canvas {...props} />
    </ReactFlowProvider>
  );
}

function Canvas({
  channel,
  visited,
  current,
  failed,
  onSelect,
  problemsOf,
  besideOutlet,
  flow,
  children,
}: Props) {
  const nodes = nodesOf(channel);
  const links = linksOf(nodes);
  const shape = JSON.stringify([nodes.map((node) => node.id), links]);
  const { places, gaps } = useMemo(
    () => arrange(...(JSON.parse(shape) as [string[], Link[]])),
    [shape],
  );
  // A node stays where it is dragged until the graph changes.
  const [moved, setMoved] = useState({ shape, places });
  const shown = moved.shape === shape ? moved.places : places;
  const { ref, fit, isMeasured } = useFit(places);

  const stateOf = (id: string) => {
    if (id === failed) return "failed";
    if (id === current) return "current";
    return visited && (visited.includes(id) ? "visited" : "skipped");
  };
  const cards = nodes.map(
    (node): Card => ({
      id: node.id,
      type: "card",
      ...NODE_SIZE,
      measured: NODE_SIZE,
      position: shown.get(node.id) ?? { x: 0, y: 0 },
      data: {
        node,
        state: stateOf(node.id),
        problems: problemsOf?.(node.id) ?? [],
        isButton: !!onSelect,
        besideOutlet,
      },
    }),
  );
  const wires = links.map(
    (link, index): Wire => ({
      id: JSON.stringify(link),
      source: link.from,
      sourceHandle: link.outlet,
      target: link.to,
      data: { link, gaps: shown === places ? gaps[index] : [] },
      className:
        visited &&
        ([link.from, link.to].every((id) => stateOf(id) !== "skipped") ? "taken" : "skipped"),
    }),
  );
  return (
    <div ref={ref} className="channel-graph">
      <ReactFlow<Card, Wire>
        aria-label="The channel's graph"
        nodes={isMeasured ? cards : []}
        edges={isMeasured ? wires : []}
        nodeTypes={NODE_TYPES}
        edgeTypes={WIRE_TYPES}
        nodesConnectable={false}
        nodesDraggable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        minZoom={0.15}
        proOptions={{ hideAttribution: true }}
        onNodeClick={({ target }, card) =>
          (target as Element).closest(".node-card") && onSelect?.(card.id)
        }
        onNodeDrag={(_, card) =>
          setMoved({ shape, places: new Map(shown).set(card.id, card.position) })
        }
        {...flow}
      >
        <Background gap={18} />
        <Controls
          showInteractive={false}
          orientation="horizontal"
          onFitView={() => {
            setMoved({ shape, places });
            setTimeout(fit);
          }}
        />
        {children}
      </ReactFlow>
    </div>
  );
}

/** Keeps the whole graph in view as it or the window changes. */
function useFit(places: Map<string, Point>) {
  const { ref, width, height } = useElementSize();
  const { setViewport } = useReactFlow();
  const points = [...places.values()];
  const wide = Math.max(...points.map(({ x }) => x)) + NODE_SIZE.width;
  const high = Math.max(...points.map(({ y }) => y)) + NODE_SIZE.height;
  const fit = useMemo(() => {
    const margin = Math.min(MARGIN, height / 10);
    const zoom = Math.max(
      0.15,
      Math.min(1, (width - margin) / wide, (height - 1.6 * margin) / high),
    );
    const y = Math.max(margin, Math.min((height - high * zoom) / 2, 1.5 * MARGIN));
    return () => void (width && setViewport({ zoom, x: (width - wide * zoom) / 2, y }));
  }, [width, height, wide, high, setViewport]);
  useEffect(fit, [fit]);
  return { ref, fit, isMeasured: width > 0 };
}
