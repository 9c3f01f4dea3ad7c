// What is wrong with a channel, and how much that matters.
import type { Schemas } from "../api/client";
import type { Status } from "../channel/ChannelControls";
import { count } from "../ui/words";

export interface Trouble {
  /** The lower, the graver. */
  rank: number;
  colour: "red" | "orange" | "yellow";
  text: string;
}

export function waitingIn(status: Status) {
  return status.queues.inbound + status.queues.outbound;
}

export function oldestIn(status: Status) {
  const ages = status.destinations.map((each) => each.oldestSeconds ?? 0);
  return Math.max(status.oldestInboundSeconds ?? 0, ...ages);
}

export function troubleOf(status: Status, alert?: Schemas["CurrentAlert"]): Trouble | undefined {
  if (status.fault) return { rank: 0, colour: "red", text: status.fault };
  for (const [state, rank, colour] of [
    ["held", 1, "red"],
    ["retrying", 2, "orange"],
  ] as const) {
    const stuck = status.destinations.find((each) => each.state === state);
    if (stuck) return { rank, colour, text: `${stuck.node} is ${state}: ${stuck.reason}` };
  }
  const [errors] = status.errors;
  if (errors) {
    const text = `${count(errors.count, "error")} at ${errors.node}: ${errors.explanation}`;
    return { rank: 3, colour: "orange", text };
  }
  const script = status.scheduledScripts.find((each) => each.fault);
  if (script) return { rank: 4, colour: "yellow", text: `${script.id}: ${script.fault}` };
  if (alert) return { rank: 4, colour: "yellow", text: alert.text };
  const idle = status.destinations.find((each) => each.waiting && each.state !== "running");
  const text = idle && `${idle.node} is ${idle.state}, with ${count(idle.waiting, "message")}`;
  return text ? { rank: 5, colour: "yellow", text } : undefined;
}
