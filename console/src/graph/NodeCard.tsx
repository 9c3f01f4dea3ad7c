// One node on the canvas.
import { Badge, Text, ThemeIcon } from "@mantine/core";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import type { ReactNode } from "react";
import { count } from "../ui/words";
import { type GraphNode, SOURCE } from "./links";
import { gistOf, looksOf } from "./looks";

export type Card = Node<{
  node: GraphNode;
  state?: "current" | "failed" | "visited" | "skipped";
  problems: string[];
  isButton: boolean;
  besideOutlet?: (node: GraphNode, outlet: string) => ReactNode;
}>;

export function NodeCard({ data, isConnectable }: NodeProps<Card>) {
  const { node, state, problems, isButton, besideOutlet } = data;
  const { icon: Icon, colour } = looksOf(node.type);
  const Body = isButton ? "button" : "div";
  const notes = [
    node.type !== SOURCE && node.type,
    state !== "current" && state,
    problems.length > 0 && count(problems.length, "problem"),
  ];
  return (
    <>
      {node.type !== SOURCE && (
        <Handle
          type="target"
          position={Position.Top}
          isConnectable={isConnectable}
          isConnectableStart={false}
        />
      )}
      <Body
        className="node-card"
        role={isButton ? undefined : "img"}
        data-node={node.id}
        data-state={state}
        data-wrong={problems.length > 0 || undefined}
        aria-current={state === "current" || undefined}
        aria-label={[`${node.id} ${gistOf(node)}`, ...notes.filter(Boolean)].join(", ")}
        title={problems.join("\n") || gistOf(node)}
      >
        <ThemeIcon component="span" variant="light" color={colour} size={32}>
          <Icon size={19} stroke={1.7} />
        </ThemeIcon>
        <span>
          <Text span display="block" size="sm" fw={600} truncate>
            {node.id}
          </Text>{" "}
          <Text span display="block" size="xs" c="dimmed" truncate>
            {gistOf(node)}
          </Text>
        </span>
      </Body>
      {problems.length > 0 && (
        <Badge
          aria-hidden
          className="node-problems"
          color="red"
          variant="filled"
          size="sm"
          radius="xl"
          px={6}
        >
          {" "}
          {problems.length}{" "}
        </Badge>
      )}
      {node.outlets.map((outlet, index) => {
        const left = `${((index + 0.5) / node.outlets.length) * 100}%`;
        return (
          <span key={outlet}>
            <Handle
              id={outlet}
              type="source"
              position={Position.Bottom}
              isConnectable={isConnectable}
              style={{ left }}
            />
            <span className="outlet" data-outlet={outlet} style={{ left }}>
              {outlet !== "next" && <span className="outlet-name">{outlet}</span>}
              {besideOutlet?.(node, outlet)}
            </span>
          </span>
        );
      })}
    </>
  );
}
