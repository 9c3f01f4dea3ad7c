import { Button, Textarea, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { sentence } from "../ui/words";
import type { MessageNode, NodeEdit } from "./viewed";

interface Props {
  node: MessageNode | undefined;
  onApply: (edit: NodeEdit) => Promise<void>;
}

/** Sets or removes the selected node, or any other whose path is typed. */
export function FieldForm({ node, onApply }: Props) {
  // Setting a branch, or a value that is shown only in part, would lose what is not in the box.
  const isWhole = node !== undefined && !node.hasChildren && node.length <= node.value.length;
  const [path, setPath] = useState(node?.path ?? "");
  const [value, setValue] = useState(isWhole ? node.value : "");
  const edit = useMutation({ mutationFn: onApply });
  const isBranch = node?.hasChildren && path === node.path;
  const set = () => path && !isBranch && edit.mutate({ path, value });
  return (
    <div className="pane-bar below" style={{ alignItems: "start" }}>
      <TextInput
        size="xs"
        w={220}
        label="Path"
        placeholder="Click a field, or type a new one"
        value={path}
        onChange={(event) => setPath(event.target.value)}
      />
      <Textarea
        size="xs"
        flex={1}
        autosize
        maxRows={4}
        label="Value"
        placeholder={isBranch ? "Choose one of its parts to change it" : undefined}
        disabled={isBranch}
        value={value}
        error={edit.error && sentence(edit.error.message)}
        onChange={(event) => setValue(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey) return;
          event.preventDefault();
          set();
        }}
      />
      <Button mt={22} variant="light" disabled={!path || isBranch} onClick={set}>
        Set
      </Button>
      <Button mt={22} variant="default" disabled={!path} onClick={() => edit.mutate({ path })}>
        Remove
      </Button>
    </div>
  );
}
