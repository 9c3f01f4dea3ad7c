// Opens drafts. They outlive their page, so that moving about the console costs no undo step.
import { useQuery } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { call } from "../api/client";
import { useFormSchemas } from "../forms/context";
import type { Json } from "../forms/json";
import type { Kind } from "../library/outlines";
import { usePerson } from "../session/session";
import { Draft, isDirty, type Kept } from "./draft";
import { kept } from "./keeping";

const drafts = new Map<string, Draft>();

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.state.keeping)) event.preventDefault();
});

function addressOf(user: string, kind: Kind, id = "+new") {
  return `/drafts/${[user, kind, id].map(encodeURIComponent).join("/")}`;
}

export function useHasUnsaved(kind: Kind, id: string) {
  const address = addressOf(usePerson().user, kind, id);
  const queryFn = async () => {
    const state = drafts.get(address)?.state ?? (await kept<Kept>(address));
    return state !== undefined && isDirty(state);
  };
  return useQuery({ queryKey: ["unsaved", address], queryFn, gcTime: 0 }).data;
}

/** `start` is the id of a saved object, or the document that a new one starts from. */
export async function openDraft(user: string, kind: Kind, start: string | Json) {
  const id = typeof start === "string" ? start : undefined;
  const address = addressOf(user, kind, id);
  const [latest, stored] = await Promise.all([
    id === undefined ? undefined : call("open_object", { kind, id }),
    drafts.has(address) ? undefined : kept<Kept>(address),
  ]);
  const base = latest?.object ?? (start as Json);
  const draft =
    drafts.get(address) ?? new Draft(kind, id, address, stored ?? { base, document: base });
  drafts.set(address, draft);
  if (latest) draft.catchUp(latest);
  return draft;
}

export function useDraft(kind: Kind, start: string | Json) {
  const { user } = usePerson();
  useFormSchemas(); // meanwhile, since every form needs them
  const queryFn = () => openDraft(user, kind, start);
  return useQuery({ queryKey: ["draft", kind, start], queryFn, gcTime: 0 });
}

export function useDraftState(draft: Draft) {
  return useSyncExternalStore(draft.subscribe, () => draft.state);
}
