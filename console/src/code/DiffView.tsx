import { unifiedMergeView } from "@codemirror/merge";
import { EditorView } from "@codemirror/view";
import { useMemo } from "react";
import { CodeEditor, type CodeEditorProps } from "./CodeEditor";

type Props = { before: string; after: string } & Omit<CodeEditorProps, "value" | "onChange">;

/** What went is struck through, and what came is green. */
export function DiffView({ before, after, ...rest }: Props) {
  const extension = useMemo(
    () => [
      EditorView.lineWrapping,
      before
        ? unifiedMergeView({
            original: before,
            mergeControls: false,
            collapseUnchanged: {},
            diffConfig: { scanLimit: 20_000, timeout: 500 },
          })
        : [],
    ],
    [before],
  );
  return <CodeEditor key={after} {...rest} value={after} extension={extension} />;
}
