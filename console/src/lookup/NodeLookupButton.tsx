import { SegmentedControl, Stack } from "@mantine/core";
import { IconListSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useChannelFormat } from "../viewer/formats";
import { Hl7Dictionary } from "./Hl7Dictionary";
import { NodeLookup } from "./NodeLookup";
import { type Picking, ToolButton } from "./ToolButton";

interface Where {
  /** A saved channel, whose samples are offered. */
  channelId?: string;
  /** By default that channel's. */
  format?: string;
}

export function NodeLookupButton({ channelId, format, ...picking }: Picking & Where) {
  return (
    <ToolButton icon={IconListSearch} title="Node Lookup" width={1100} {...picking}>
      {(path, onChange) => <Lookups {...{ channelId, format, path, onChange }} />}
    </ToolButton>
  );
}

function Lookups(props: Where & { path: string; onChange: (path: string) => void }) {
  const savedFormat = useChannelFormat(props.channelId);
  const format = props.format ?? savedFormat ?? "hl7";
  const [tool, setTool] = useState("message");
  return (
    <Stack gap="xs" h="min(540px, 68vh)">
      {format === "hl7" && (
        <SegmentedControl
          size="xs"
          aria-label="Look it up"
          style={{ alignSelf: "start", flex: "none" }}
          value={tool}
          onChange={setTool}
          data={[
            { value: "message", label: "In a message" },
            { value: "dictionary", label: "In the HL7 dictionary" },
          ]}
        />
      )}
      {tool === "message" ? (
        <NodeLookup {...props} format={format} />
      ) : (
        <Hl7Dictionary {...props} />
      )}
    </Stack>
  );
}
