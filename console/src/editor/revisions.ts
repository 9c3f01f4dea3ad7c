import { useApi } from "../api/hooks";
import type { Kind } from "../library/outlines";

/** A revision never changes, so it is read once. */
export function useRevision(kind: Kind, id: string, at: string | null | undefined) {
  return useApi("open_object", { kind, id, at }, { enabled: Boolean(at), staleTime: Infinity });
}

export function useStatus(channelId: string | undefined) {
  return useApi("get_status", { channelId: channelId ?? "" }, { enabled: channelId !== undefined })
    .data?.channels[0];
}

export function numberOf(revision: string) {
  return Number.parseInt(revision, 10);
}
