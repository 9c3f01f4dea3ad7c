// The engine's problems, handed down a form until each stands at its field.
import type { Schemas } from "../api/client";
import { sentence } from "../ui/words";
import { objectOf, textOf } from "./json";

export type Problem = Schemas["Problem"];

export function under(problems: Problem[], step: string): Problem[] {
  return problems
    .filter((each) => each.path[0] === step)
    .map((each) => ({ ...each, path: each.path.slice(1) }));
}

/** A path names a list's item by its id where it has one, and else by its position. */
export function positionIn(items: unknown[], step = "") {
  const named = items.findIndex((item) => textOf(objectOf(item).id) === step);
  return named >= 0 ? named : Number.parseInt(step, 10);
}

export function underItem(problems: Problem[], items: unknown[], index: number): Problem[] {
  return problems
    .filter((each) => each.path.length > 0 && positionIn(items, each.path[0]) === index)
    .map((each) => ({ ...each, path: each.path.slice(1) }));
}

export function lineOf({ within }: Problem) {
  const [, line, column] = /line (\d+)(?:, column (\d+))?/.exec(within) ?? [];
  return line ? { line: Number(line), column: column ? Number(column) : undefined } : undefined;
}

/** With what is left of its path. */
export function wording({ path, within, cause, remedy }: Problem) {
  const place = [path.join("."), within].filter(Boolean).join(", ");
  const what = cause === "this key is missing" ? "this is required" : cause;
  const text = what === cause && remedy ? `${what}; ${remedy}` : what;
  return sentence(place ? `${place}: ${text}` : text);
}

export function errorText(problems: Problem[]) {
  return problems.map(wording).join(" ") || undefined;
}
