// A channel's tabs, and the routes under /channels/:channelId.
import { type RouteObject, replace } from "react-router";
import type { Right } from "../session/session";
import { page } from "../shell/start";

export const CHANNEL_TABS: { to: string; label: string; needs?: Right }[] = [
  { to: "overview", label: "Overview" },
  { to: "edit", label: "Editor" },
  { to: "samples", label: "Samples" },
  { to: "test", label: "Test", needs: "edit" },
  { to: "verify", label: "Verify", needs: "edit" },
  { to: "replay", label: "Replay", needs: "edit" },
  { to: "messages", label: "Messages" },
  { to: "errors", label: "Errors" },
  { to: "log", label: "Log" },
  { to: "cache", label: "Cache" },
  { to: "history", label: "History" },
];

export const CHANNEL_ROUTES: RouteObject[] = [
  // Running
  { index: true, loader: () => replace("overview"), element: null },
  { path: "overview", lazy: page(() => import("../dashboard/OverviewTab"), "OverviewTab") },
  { path: "log", lazy: page(() => import("../logs/ChannelLogTab"), "ChannelLogTab") },
  { path: "cache", lazy: page(() => import("../logs/Caches"), "ChannelCacheTab") },

  // Building
  { path: "edit", lazy: page(() => import("../editor/EditorTab"), "EditorTab") },
  { path: "history", lazy: page(() => import("../editor/HistoryTab"), "HistoryTab") },

  // Samples, tests and messages
  { path: "samples", lazy: page(() => import("../samples/SamplesTab"), "SamplesTab") },
  { path: "test", lazy: page(() => import("../testing/TestTab"), "TestTab") },
  { path: "verify", lazy: page(() => import("../verify/VerifyTab"), "VerifyTab") },
  { path: "replay", lazy: page(() => import("../replay/ReplayTab"), "ReplayTab") },
  { path: "messages", lazy: page(() => import("../messages/MessagesTab"), "MessagesTab") },
  {
    path: "messages/:messageId",
    lazy: page(() => import("../messages/MessagePage"), "MessagePage"),
  },
  { path: "errors", lazy: page(() => import("../messages/ErrorsTab"), "ErrorsTab") },
];
