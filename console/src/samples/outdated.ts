import { call, type Operation } from "../api/client";

/** A change to a sample is a save of its channel. */
export const OUTDATED_BY_SAMPLES: Operation[] = [
  "list_samples",
  "get_object",
  "get_status",
  "list_revisions",
  "verify_channel",
];

export async function currentRevision(channelId: string) {
  return (await call("list_samples", { channelId, limit: 1 })).revision;
}

export const STALE = new Error(
  "the channel or a sample was changed while you edited; save again to put yours in its place",
);
