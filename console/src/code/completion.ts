// Completes the script API from its declarations, and the names that functions publish.
import type { Completion, CompletionContext } from "@codemirror/autocomplete";
import { snippetCompletion } from "@codemirror/autocomplete";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { syntaxTree } from "@codemirror/language";
import { queryOptions } from "@tanstack/react-query";
import { call, type Schemas } from "../api/client";
import { queryClient } from "../api/hooks";
import { outlinesOf } from "../library/outlines";

export type Entry = Schemas["Entry"];

export const SCRIPT_API = queryOptions({
  queryKey: ["get_code_wizard_reference"],
  queryFn: async () =>
    (await call("get_code_wizard_reference", { kind: "function", limit: 1000 })).entries,
  staleTime: Infinity,
});

const OTHER_MESSAGES = ["source", "response"];

/** A call whose required parameters are fields that Tab moves through. */
export function callOf(entry: Entry) {
  const required = entry.parameters?.filter((each) => !each.optional) ?? [];
  return `${entry.method}(${required.map((each) => `#{${each.name}}`).join(", ")})#{}`;
}

async function complete(context: CompletionContext) {
  const typed = context.matchBefore(/[\w$.]*/)?.text ?? "";
  const isProse = /String|Comment/.test(
    syntaxTree(context.state).resolveInner(context.pos, -1).name,
  );
  if (isProse || (!typed && !context.explicit)) return null;
  const [word = "", owner] = typed.split(".").reverse();
  const entries = await queryClient.ensureQueryData(SCRIPT_API);
  const options = owner === undefined ? await globals(entries) : methods(entries, owner);
  return { from: context.pos - word.length, options, validFor: /^[\w$]*$/ };
}

function methods(entries: Entry[], owner: string): Completion[] {
  const object = OTHER_MESSAGES.includes(owner) ? "message" : owner;
  return entries
    .filter((entry) => entry.object === object)
    .map((entry) =>
      snippetCompletion(callOf(entry), {
        label: entry.method ?? "",
        type: "method",
        detail: entry.signature?.replace(/^[^(]*/, ""),
        info: entry.description,
      }),
    );
}

async function globals(entries: Entry[]): Promise<Completion[]> {
  const objects = new Set([...entries.map((entry) => entry.object ?? ""), ...OTHER_MESSAGES]);
  const functions = await queryClient.ensureQueryData(outlinesOf("function"));
  return [
    ...[...objects].map((label) => ({ label, type: "variable", boost: 1 })),
    ...functions.flatMap(({ id, names }) =>
      names.map((label) => ({ label, type: "function", detail: id })),
    ),
  ];
}

export const SCRIPT_COMPLETION = javascriptLanguage.data.of({ autocomplete: complete });
