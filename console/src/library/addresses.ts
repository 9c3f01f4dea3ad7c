import type { Kind } from "./outlines";

export function addressOfList(kind: Kind) {
  return `/${kind}s`;
}

export function addressOf(kind: Kind, id: string) {
  return `${addressOfList(kind)}/${encodeURIComponent(id)}${kind === "channel" ? "/edit" : ""}`;
}

/** No id has a plus sign. */
export function addressOfNew(kind: Kind) {
  return `${addressOfList(kind)}/+new`;
}
