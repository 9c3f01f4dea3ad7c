// Each type of node's icon and colour, and a node in one line.
import { IconArrowsShuffle, IconArrowsSplit, IconInbox, IconSend } from "@tabler/icons-react";
import { type Json, listOf, objectOf, textOf } from "../forms/json";
import { labelOf, nounOf } from "../forms/labels";
import { count } from "../ui/words";
import type { GraphNode } from "./links";

const LOOKS = {
  source: { icon: IconInbox, colour: "teal", does: "Receives the messages" },
  condition: {
    icon: IconArrowsSplit,
    colour: "yellow",
    does: "Sends a message one way or the other",
  },
  mapping: { icon: IconArrowsShuffle, colour: "violet", does: "Changes a message" },
  destination: { icon: IconSend, colour: "blue", does: "Queues and delivers a message" },
};

export function looksOf(type: string) {
  return Object.hasOwn(LOOKS, type) ? LOOKS[type as keyof typeof LOOKS] : LOOKS.mapping;
}

export function gistOf({ type, settings }: GraphNode) {
  if (settings.description) return textOf(settings.description);
  if (type === "condition") return conditionGist(settings);
  if (type !== "mapping") return connectorGist(objectOf(settings.connector));
  const types = listOf(settings.functions).map((each) => labelOf(textOf(objectOf(each).type)));
  return types.join(", ") || "No functions yet";
}

function conditionGist({ rules, script }: Json) {
  if (script) return "Script";
  const [first, ...others] = listOf(rules);
  if (others.length > 0) return count(others.length + 1, "rule");
  const { path, not, ...tests } = objectOf(first);
  const tested = Object.entries(tests).map(
    ([key, each]) => `${nounOf(key)} ${[each].flat().join(", ")}`,
  );
  return path ? `${not ? "Not: " : ""}${textOf(path)} ${tested.join(", ")}` : "No rules yet";
}

function connectorGist({ type, host, port, path, connection, channelId }: Json) {
  const address =
    host && port ? `${textOf(host)}:${textOf(port)}` : (host ?? (port && `port ${textOf(port)}`));
  const where = textOf(connection ?? channelId ?? address ?? path);
  return [labelOf(textOf(type)), where].filter(Boolean).join(" · ") || "No connector yet";
}
