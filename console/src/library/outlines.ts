import { queryOptions } from "@tanstack/react-query";
import { type Arguments, call, type Schemas } from "../api/client";

export type Kind = Arguments<"list_outlines">["kind"];
export type Outline = Schemas["ObjectOutline"];

/** Every object of a kind that the person can view. */
export function outlinesOf(kind: Kind) {
  return queryOptions({
    queryKey: ["list_outlines", kind],
    queryFn: async ({ signal }) => {
      const found: Outline[] = [];
      let cursor: string | null | undefined;
      do {
        const page = await call("list_outlines", { kind, cursor }, signal);
        found.push(...page.outlines);
        cursor = page.nextCursor;
      } while (cursor);
      return found;
    },
  });
}
