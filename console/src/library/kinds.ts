// What the pages say about each kind of object, and what a new one starts from.
import {
  IconBell,
  IconFunction,
  IconPlugConnected,
  IconRoute,
  IconVariable,
} from "@tabler/icons-react";
import { useLocation } from "react-router";
import type { Json } from "../forms/json";
import { type Person, zonesWith } from "../session/session";
import type { Kind } from "./outlines";

export const KINDS = {
  channel: {
    title: "Channels",
    icon: IconRoute,
    help: "channels/channels",
    gist: "From and to",
    about:
      "A channel receives messages at its source, filters and changes them, and delivers them.",
    start: { format: "hl7", source: { connector: { type: "mllp" } } },
  },
  connection: {
    title: "Connections",
    icon: IconPlugConnected,
    help: "connections",
    gist: "Address",
    about:
      "A connection holds the address and the password of a database or a web service, for channels to share.",
    start: { type: "database" },
  },
  variable: {
    title: "Variables",
    icon: IconVariable,
    help: "variables",
    gist: "Holds",
    about:
      "A variable is a text or a password that any setting can name as {v:id}, or a table that translates codes.",
    start: { type: "text" },
  },
  function: {
    title: "Functions",
    icon: IconFunction,
    help: "scripting/scripts#sharing-code-and-values",
    gist: "Publishes",
    about:
      "Functions are JavaScript that you write once, and that every script in the zone can call.",
    start: {},
  },
  alert: {
    title: "Alerts",
    icon: IconBell,
    help: "operating/alerts",
    gist: "Tells",
    about:
      "Stuck queues, errors, a full disk and expiring certificates are always watched. An alert says whom to tell.",
    start: {},
  },
};

export function startOf(kind: Kind, person: Person): Json {
  const zones = zonesWith(person, "edit");
  const zone = zones.includes("default") ? "default" : zones[0];
  return { kind, id: "", zone, ...KINDS[kind].start };
}

/** The kind whose list this address is under. */
export function useKind() {
  return useLocation().pathname.toLowerCase().split("/")[1]?.slice(0, -1) as Kind;
}
