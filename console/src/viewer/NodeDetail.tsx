import { ActionIcon, Code, CopyButton, Text, Tooltip } from "@mantine/core";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { number } from "../ui/words";
import type { MessageNode } from "./viewed";

/** The path, name and value of the node that is selected in a tree. */
export function NodeDetail({ node }: { node: MessageNode | undefined }) {
  if (!node) {
    return (
      <Text className="pane-bar below" size="xs" c="dimmed">
        Click a field, or use the arrow keys, to see its path and its whole value.
      </Text>
    );
  }
  return (
    <section className="pane-bar below" aria-label="Selected field">
      <Code fw={600}>{node.path}</Code>
      <CopyPath path={node.path} />
      <Text size="xs" c="dimmed">
        {node.name}
        {node.length > node.value.length && ` The start of ${number(node.length)} characters:`}
      </Text>
      <Text className="content pane-body" component="div" fz={12} mah={72} miw="50%" tabIndex={0}>
        {node.hasChildren ? node.value.replace(/\s+/g, " ") : node.value}
      </Text>
    </section>
  );
}

export function CopyPath({ path }: { path: string }) {
  return (
    <CopyButton value={path}>
      {({ copied, copy }) => (
        <Tooltip label={copied ? "Copied" : "Copy the path"}>
          <ActionIcon size="sm" aria-label="Copy the path" onClick={copy}>
            {copied ? <IconCheck size={15} /> : <IconCopy size={15} />}
          </ActionIcon>
        </Tooltip>
      )}
    </CopyButton>
  );
}
