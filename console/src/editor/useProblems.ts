// What the engine finds wrong with a draft, a moment after each edit.
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData } from "@tanstack/react-query";
import { useApi } from "../api/hooks";
import type { Problem } from "../forms/problems";
import { type Draft, type DraftState, isDirty } from "./draft";

export function useProblems(draft: Draft, state: DraftState, canEdit: boolean): Problem[] {
  const [document] = useDebouncedValue(state.document, 300);
  const isNew = draft.id === undefined;
  // A saved variable refers to nothing, so it cannot have gone wrong by itself.
  const enabled = canEdit && (isDirty(state) || (!isNew && draft.kind !== "variable"));
  // The table editor cannot make a wrong row, and a long table is slow to send.
  const object = Array.isArray(document.rows) ? { ...document, rows: [] } : document;
  const options = { enabled, gcTime: 0, placeholderData: keepPreviousData };
  const { data } = useApi("check_object", { object, isNew }, options);
  if (state.refused) return state.refused;
  if (!enabled || !data) return [];
  // A form that is being filled in for the first time need not nag.
  const isEarly = (problem: Problem) =>
    isNew &&
    (problem.cause === "this key is missing" || (problem.path[0] === "id" && !document.id));
  return [...data.problems, ...data.warnings].filter((problem) => !isEarly(problem));
}
