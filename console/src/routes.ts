// Every view's address, and the navigation. A channel's tabs are in channel/tabs.ts.
import {
  IconAdjustments,
  IconBell,
  IconDatabase,
  IconFunction,
  IconLayoutDashboard,
  IconListCheck,
  IconNotes,
  IconPlugConnected,
  IconRoute,
  IconSparkles,
  IconTool,
  IconTopologyStar3,
  IconUsers,
  IconVariable,
} from "@tabler/icons-react";
import type { RouteObject } from "react-router";
import { ADMIN_ROUTE } from "./admin/routes";
import { CHANNEL_ROUTES } from "./channel/tabs";
import { LIBRARY_ROUTES } from "./library/routes";
import type { Place } from "./shell/Frame";
import { page } from "./shell/start";

const administration = { group: "Administration", forAdministrators: true };

export const PLACES: Place[] = [
  { label: "Dashboard", to: "/", icon: IconLayoutDashboard },

  { group: "Build", label: "Channels", to: "/channels", icon: IconRoute },
  { group: "Build", label: "Connections", to: "/connections", icon: IconPlugConnected },
  { group: "Build", label: "Variables", to: "/variables", icon: IconVariable },
  { group: "Build", label: "Functions", to: "/functions", icon: IconFunction },
  { group: "Build", label: "Tools", to: "/tools", icon: IconTool },

  { group: "Operate", label: "Alerts", to: "/alerts", icon: IconBell },
  { group: "Operate", label: "Shared cache", to: "/shared-cache", icon: IconDatabase },

  { ...administration, label: "MCP", to: "/admin/mcp", icon: IconSparkles },
  { ...administration, label: "Hub", to: "/admin/hub", icon: IconTopologyStar3 },
  { ...administration, label: "People", to: "/admin/people", icon: IconUsers },
  { ...administration, label: "Settings", to: "/admin/settings", icon: IconAdjustments },
  { ...administration, label: "Audit log", to: "/admin/audit", icon: IconListCheck },
  { ...administration, label: "Engine log", to: "/admin/log", icon: IconNotes },
];

export const ROUTES: RouteObject[] = [
  // Running channels
  { index: true, lazy: page(() => import("./dashboard/Dashboard"), "Dashboard") },
  { path: "shared-cache", lazy: page(() => import("./logs/Caches"), "SharedCachePage") },
  {
    path: "channels/:channelId",
    lazy: page(() => import("./channel/ChannelPage"), "ChannelPage"),
    children: CHANNEL_ROUTES,
  },

  // Building
  ...LIBRARY_ROUTES,

  // Tools
  { path: "tools/:toolId?", lazy: page(() => import("./lookup/ToolsPage"), "ToolsPage") },

  // Administration
  ADMIN_ROUTE,
];
