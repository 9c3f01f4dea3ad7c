// A search of stored messages. What may name a patient stays in memory, and the rest is the link.
import { useSearchParams } from "react-router";
import type { Arguments } from "../api/client";
import { useRemembered } from "../ui/useRemembered";

export type Search = Omit<Arguments<"browse_messages">, "cursor" | "limit" | "messageId">;

export const TESTS = {
  equals: "is",
  contains: "contains",
  startsWith: "starts with",
  matches: "matches the pattern",
};

export interface Condition {
  id: number;
  path: string;
  test: keyof typeof TESTS;
  value: string;
}

const LINKED = ["queue", "from", "to"] as const;
const NOTHING_PRIVATE = { patient: "", value: "", text: "", conditions: [] as Condition[] };

export type Criteria = typeof NOTHING_PRIVATE & Record<(typeof LINKED)[number], string>;
export const NO_CRITERIA: Criteria = { ...NOTHING_PRIVATE, queue: "", from: "", to: "" };

export function useCriteria(channelId: string) {
  const [parameters, setParameters] = useSearchParams();
  const [unlinked, setUnlinked] = useRemembered(`search of ${channelId}`, NOTHING_PRIVATE);
  const linked = Object.fromEntries(LINKED.map((name) => [name, parameters.get(name) ?? ""]));

  function set({ patient, value, text, conditions, ...rest }: Criteria) {
    setUnlinked({ patient, value, text, conditions });
    const given = Object.entries(rest).filter(([, each]) => each);
    setParameters(given, { replace: true, flushSync: true });
  }

  return [{ ...NO_CRITERIA, ...unlinked, ...linked }, set] as const;
}

export function searchOf(channelId: string, { conditions, ...plain }: Criteria): Search {
  const rules = conditions.map(({ path, test, value }) => ({ path, [test]: value }));
  const given = Object.entries(plain).flatMap(([name, value]) =>
    value.trim() ? [[name, value.trim()]] : [],
  );
  return {
    channelId,
    ...Object.fromEntries(given),
    ...(rules.length && { nodeConditions: rules }),
  };
}
