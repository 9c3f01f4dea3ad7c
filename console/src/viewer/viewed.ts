// Names a message for the operations that view it, and fetches their answers.
import { queryOptions } from "@tanstack/react-query";
import { type Arguments, call, type Result, type Schemas } from "../api/client";

/** A sample, a stored message or some text. */
export type Viewed = Arguments<"view_message_text">["message"];
export type NodeEdit = NonNullable<Viewed["edits"]>[number];
export type MessageNode = Schemas["ShownNode"];

export interface Subject {
  channelId?: string;
  message: Viewed;
}

export const VIEWS = [
  "view_message_text",
  "view_message_nodes",
  "view_message_path",
  "view_message_changes",
] as const;
type View = (typeof VIEWS)[number];

export function viewQuery<Name extends View>(name: Name, args: Arguments<Name>) {
  const key = Object.entries(args).map(([each, value]) => [each, shortened(value)]);
  return queryOptions({
    queryKey: [name, key],
    queryFn: async ({ signal }) => (await call(name, args, signal)).view as Result<Name>["view"],
    gcTime: 60_000,
    staleTime: 10_000,
  });
}

const LONG = 5000;
const MOST_NUMBERED = 20;
const numbers = new Map<string, number>();
let lastNumber = 0;

/** A key is written out at each render, so a long text stands in it as a number. */
function shortened(value: unknown) {
  const text = (value as Viewed | undefined)?.text;
  if (!text || text.length < LONG) return value;
  if (!numbers.has(text)) {
    if (numbers.size >= MOST_NUMBERED) numbers.delete(numbers.keys().next().value ?? "");
    numbers.set(text, ++lastNumber);
  }
  return { ...(value as Viewed), text: numbers.get(text) };
}
