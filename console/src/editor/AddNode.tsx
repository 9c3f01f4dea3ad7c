// The two ways to add a node: the palette, and the menu at an outlet.
import { ActionIcon, Button, Group, Menu, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { Panel } from "@xyflow/react";
import { useState } from "react";
import { labelOf } from "../forms/labels";
import { NODE_TYPES, type NodeType } from "../graph/links";
import { looksOf } from "../graph/looks";

export const DRAGGED = "application/x-quayline-node";

export function Palette({ onAdd }: { onAdd: (type: NodeType) => void }) {
  return (
    <Panel position="top-left">
      <Group gap={6} role="group" aria-label="Add a node">
        {NODE_TYPES.map((type) => (
          <Button
            key={type}
            variant="default"
            leftSection={<TypeIcon type={type} />}
            title={`${looksOf(type).does}. Click to add one, or drag it onto a node or a link.`}
            draggable
            onDragStart={(event) => event.dataTransfer.setData(DRAGGED, type)}
            onClick={() => onAdd(type)}
          >
            {labelOf(type)}
          </Button>
        ))}
      </Group>
    </Panel>
  );
}

function TypeIcon({ type }: { type: NodeType }) {
  const { icon: Icon, colour } = looksOf(type);
  return <Icon size={16} color={`var(--mantine-color-${colour}-text)`} />;
}

interface AddMenuProps {
  label: string;
  onAdd: (type: NodeType) => void;
  targets: () => string[];
  onConnect: (id: string) => void;
}

export function AddMenu({ label, onAdd, targets, onConnect }: AddMenuProps) {
  const [others, setOthers] = useState<string[]>([]);
  return (
    <Menu position="bottom-start" shadow="md" onOpen={() => setOthers(targets())}>
      <Menu.Target>
        <ActionIcon variant="default" size={20} radius="xl" className="nodrag" aria-label={label}>
          <IconPlus size={13} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown className="long-menu">
        {NODE_TYPES.map((type) => (
          <Menu.Item key={type} leftSection={<TypeIcon type={type} />} onClick={() => onAdd(type)}>
            {labelOf(type)}
            <Text size="xs" c="dimmed">
              {looksOf(type).does}
            </Text>
          </Menu.Item>
        ))}
        {others.length > 0 && <Menu.Divider />}
        {others.map((id) => (
          <Menu.Item key={id} onClick={() => onConnect(id)}>
            Connect to {id}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
