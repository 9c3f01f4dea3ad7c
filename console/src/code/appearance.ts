// What every code view shares: the languages, and colours that follow the theme.
import { javascript } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import { sql } from "@codemirror/lang-sql";
import { xml } from "@codemirror/lang-xml";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { styleNonce } from "../shell/nonce";
import "./code.css";

const LANGUAGES = { javascript, json, sql, xml, yaml, text: () => [] };
export type Language = keyof typeof LANGUAGES;

const colour = (name: string) => `var(--mantine-color-${name}-text)`;
const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: colour("violet") },
  { tag: [tags.string, tags.regexp, tags.attributeValue], color: colour("green") },
  { tag: tags.number, color: colour("orange") },
  { tag: [tags.propertyName, tags.tagName], color: colour("blue") },
  { tag: tags.comment, color: "var(--mantine-color-dimmed)", fontStyle: "italic" },
]);

export function appearance(language: Language, label: string): Extension {
  return [
    LANGUAGES[language](),
    syntaxHighlighting(COLOURS),
    EditorView.cspNonce.of(styleNonce),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
  ];
}
