import { Change, diff, unifiedMergeView } from "@codemirror/merge";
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
            diffConfig: { override: byLines },
          })
        : [],
    ],
    [before],
  );
  return <CodeEditor key={after} {...rest} value={after} extension={extension} />;
}

/** The library compares characters, and so pairs up unrelated lines. Here each line is one. */
function byLines(before: string, after: string) {
  const codes = new Map<string, number>();
  const encode = (text: string) => {
    let [letters, starts] = ["", [0]];
    for (const line of text.split(/(?<=\n)/)) {
      codes.set(line, codes.get(line) ?? codes.size);
      letters += String.fromCharCode(codes.get(line) ?? 0);
      starts.push((starts.at(-1) ?? 0) + line.length);
    }
    return { letters, at: (line: number) => starts[line] ?? text.length };
  };
  const [a, b] = [encode(before), encode(after)];
  // Past this, the codes would be surrogates.
  if (codes.size >= 0xd800) return diff(before, after, { timeout: 500 });
  return diff(a.letters, b.letters, { timeout: 500 }).map(
    ({ fromA, toA, fromB, toB }) => new Change(a.at(fromA), a.at(toA), b.at(fromB), b.at(toB)),
  );
}
