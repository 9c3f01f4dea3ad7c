// What a step did, in words.
import { count } from "../ui/words";
import type { Step } from "./run";

export function outcomeOf(step: Step): { text: string; colour: string } {
  if (step.error) return { text: "Failed", colour: "red" };
  if (step.endReason === "stopped") return { text: "Stopped", colour: "gray" };
  if (step.spawnedCount) {
    return { text: `Spawned ${count(step.spawnedCount, "message")}`, colour: "violet" };
  }
  if (step.endReason === "discarded") return { text: "Discarded", colour: "yellow" };
  if (step.conditionMet === true) return { text: "Met", colour: "green" };
  if (step.conditionMet === false) return { text: "Not met", colour: "yellow" };
  if (step.nodeType === "source") return { text: "Read", colour: "gray" };
  if (step.nodeType === "destination") return { text: "Reached", colour: "green" };
  return step.messages.before
    ? { text: "Changed", colour: "quay" }
    : { text: "No change", colour: "gray" };
}

export const ENDINGS: Record<string, string> = {
  destination: "The run reached its destination. Nothing was delivered.",
  endOfPath: "The run has ended: no node comes next, so a live message would be discarded.",
  discarded: "The run has ended: the message was discarded.",
  scriptError: "The run has ended: a live message would go to the error queue.",
  stopped: "The run was stopped.",
};
