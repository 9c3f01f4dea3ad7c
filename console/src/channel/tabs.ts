// A channel's tabs, and the routes under /channels/:channelId.
import type { RouteObject } from "react-router";
import type { Right } from "../session/session";

export const CHANNEL_TABS: { to: string; label: string; needs?: Right }[] = [
  { to: "overview", label: "Overview" },
  { to: "edit", label: "Editor" },
  { to: "samples", label: "Samples" },
  { to: "test", label: "Test", needs: "edit" },
  { to: "messages", label: "Messages" },
  { to: "errors", label: "Errors" },
  { to: "log", label: "Log" },
  { to: "cache", label: "Cache" },
  { to: "history", label: "History" },
];

export const CHANNEL_ROUTES: RouteObject[] = [
  // Running
  // Building
  // Samples, tests and messages
];
