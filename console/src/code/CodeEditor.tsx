// Code or text to read or edit. Escape and then Tab leaves it.
import { autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, type Extension, type Text, Transaction } from "@codemirror/state";
import {
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import { appearance, type Language } from "./appearance";
import { typingOver } from "./typingOver";

export interface Mark {
  /** Both count from 1. */
  line: number;
  column?: number;
  message: string;
}

export interface CodeEditorProps {
  value: string;
  /** The text keeps the kind of line break that it came with, such as HL7's bare CR. */
  onChange?: (value: string) => void;
  language?: Language;
  label: string;
  readOnly?: boolean;
  invalid?: boolean;
  placeholder?: string;
  minHeight?: number;
  maxHeight?: number;
  /** Takes the room that a flex column has left. */
  fill?: boolean;
  marks?: Mark[];
  /** Must keep its identity, or the editor starts afresh. */
  extension?: Extension;
  ref?: Ref<EditorView | undefined>;
}

const FROM_OUTSIDE = Annotation.define<boolean>();

export function CodeEditor(props: CodeEditorProps) {
  const { value, onChange, language = "text", label, placeholder: hint, marks, extension } = props;
  const readOnly = props.readOnly || !onChange;
  const holder = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const current = useEffectEvent(() => value);
  const report = useEffectEvent((text: Text) =>
    onChange?.(text.sliceString(0, text.length, /\r\n?|\n/.exec(value)?.[0])),
  );
  useImperativeHandle(props.ref, () => view, [view]);

  useEffect(() => {
    const isCode = language !== "text";
    const made = new EditorView({
      parent: holder.current ?? undefined,
      doc: current(),
      extensions: [
        appearance(language, label),
        [lineNumbers(), highlightSpecialChars(), history(), placeholder(hint ?? ""), typingOver],
        isCode ? [bracketMatching(), closeBrackets(), indentOnInput(), autocompletion()] : [],
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        isCode && !readOnly ? keymap.of([indentWithTab]) : [],
        EditorState.readOnly.of(readOnly),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions[0]?.annotation(FROM_OUTSIDE)) report(state.doc);
        }),
        extension ?? [],
      ],
    });
    setView(made);
    return () => made.destroy();
  }, [language, label, hint, readOnly, extension]);

  useEffect(() => {
    if (!view || view.state.doc.eq(view.state.toText(value))) return;
    view.dispatch({
      changes: { from: 0, to: view.state.doc.length, insert: value },
      annotations: [FROM_OUTSIDE.of(true), Transaction.addToHistory.of(false)],
    });
  }, [view, value]);

  useEffect(() => {
    if (!view || !marks) return;
    const diagnostics = marks.map((mark) => diagnosticOf(mark, view.state.doc));
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [view, marks]);

  const { fill, invalid, minHeight = 64, maxHeight = 420 } = props;
  return (
    <div
      ref={holder}
      className="code"
      data-fill={fill || undefined}
      data-invalid={invalid || undefined}
      style={fill ? undefined : { minHeight, maxHeight }}
    />
  );
}

function diagnosticOf({ line, column, message }: Mark, text: Text): Diagnostic {
  const { from, to, text: content } = text.line(Math.max(1, Math.min(line, text.lines)));
  const start = from + (column ? column - 1 : Math.max(0, content.search(/\S/)));
  return { from: Math.min(start, to), to, severity: "error", message };
}
