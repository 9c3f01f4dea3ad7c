// A link with a button that removes it.
import { ActionIcon } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { BaseEdge, EdgeLabelRenderer, type EdgeProps } from "@xyflow/react";
import { createContext, type ReactNode, useContext, useState } from "react";
import type { Wire } from "../graph/ChannelGraph";
import { route } from "../graph/layout";
import { type Link, outletName } from "../graph/links";

export const Unlink = createContext<(link: Link) => void>(() => undefined);

function RemovableWire(wire: EdgeProps<Wire>): ReactNode {
  const unlink = useContext(Unlink);
  const [isNear, setNear] = useState(false);
  const { path, middle } = route(wire, wire.data?.gaps);
  const link = wire.data?.link as Link;
  return (
    <g
      data-link={JSON.stringify(link)}
      onPointerEnter={() => setNear(true)}
      onPointerLeave={() => setNear(false)}
    >
      <BaseEdge path={path} interactionWidth={28} />
      <EdgeLabelRenderer>
        <ActionIcon
          variant="default"
          size={20}
          radius="xl"
          className="unlink nopan"
          tabIndex={-1} // else every link comes before the first node; Next nodes serves the keyboard
          data-near={isNear || undefined}
          data-link={JSON.stringify(link)}
          style={{ left: middle.x - 10, top: middle.y - 6 }}
          aria-label={`Remove the link from ${outletName(link)} to ${link.to}`}
          onClick={() => unlink(link)}
        >
          <IconX size={12} />
        </ActionIcon>
      </EdgeLabelRenderer>
    </g>
  );
}

export const WIRE_TYPES = { default: RemovableWire };
