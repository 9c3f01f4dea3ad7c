import { MergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import { SimpleGrid, Text } from "@mantine/core";
import { useEffect, useRef } from "react";
import { appearance } from "../code/appearance";
import "./viewer.css";

interface Props {
  before: string;
  after: string;
  labels?: [string, string];
}

/** Two texts, line against line, with what differs marked. */
export function SideBySide({ before, after, labels: [left, right] = ["Before", "After"] }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const side = (doc: string, label: string) => ({
      doc,
      extensions: [
        appearance("text", label),
        lineNumbers(),
        EditorView.lineWrapping,
        EditorState.readOnly.of(true),
      ],
    });
    const view = new MergeView({
      a: side(before, left),
      b: side(after, right),
      parent: holder.current ?? undefined,
      collapseUnchanged: { margin: 4, minSize: 12 },
      diffConfig: { scanLimit: 5000, timeout: 200 },
    });
    return () => view.destroy();
  }, [before, after, left, right]);
  return (
    <>
      <SimpleGrid cols={2} spacing={0} bg="var(--page)">
        {[left, right].map((label) => (
          <Text key={label} size="xs" fw={600} c="dimmed" px="sm" py={4}>
            {label}
          </Text>
        ))}
      </SimpleGrid>
      <div ref={holder} className="code side-by-side" />
    </>
  );
}
