// An engine's state and trouble, in a few words.
import { Badge } from "@mantine/core";
import type { Schemas } from "../api/client";
import { ago, count, dateTime } from "../ui/words";

export type FleetEngine = Schemas["FleetEngine"];

const STATES: Record<string, [string, string]> = {
  online: ["Online", "green"],
  offline: ["Offline", "red"],
  misbehaved: ["Barred", "red"],
  cut_off: ["Cut off", "gray"],
  left: ["Left", "gray"],
  invited: ["Invited", "blue"],
  expired: ["Expired", "gray"],
};

export function EngineState({ engine }: { engine: FleetEngine }) {
  const [label, colour] = STATES[engine.state] ?? [engine.state, "gray"];
  return <Badge color={colour}>{label}</Badge>;
}

export function noteOn({ state, note, report, lastSeen, codeExpires }: FleetEngine) {
  if (codeExpires) {
    return `Its code ${state === "invited" ? "is good until" : "ran out at"} ${dateTime(codeExpires)}.`;
  }
  if (!report) return [note, lastSeen && `Last seen ${ago(lastSeen)}.`].filter(Boolean).join(" ");
  const [first] = report.troubles;
  if (first) {
    const more = report.troubleCount > 1 ? `(1 of ${report.troubleCount}) ` : "";
    return `${more}${first.about}: ${first.text}`;
  }
  if (report.errors) return `${count(report.errors, "message")} in error queues.`;
  return report.allZones || report.zones.length ? "" : "Its site shows the Hub no zone.";
}
