// Every view's address, and the navigation. A channel's tabs are in channel/tabs.ts.
import {
  IconBell,
  IconFunction,
  IconLayoutDashboard,
  IconPlugConnected,
  IconRoute,
  IconTool,
  IconVariable,
} from "@tabler/icons-react";
import type { RouteObject } from "react-router";
import { CHANNEL_ROUTES } from "./channel/tabs";
import type { Place } from "./shell/Frame";
import { page } from "./shell/start";

export const PLACES: Place[] = [
  { label: "Dashboard", to: "/", icon: IconLayoutDashboard },

  { group: "Build", label: "Channels", to: "/channels", icon: IconRoute },
  { group: "Build", label: "Connections", to: "/connections", icon: IconPlugConnected },
  { group: "Build", label: "Variables", to: "/variables", icon: IconVariable },
  { group: "Build", label: "Functions", to: "/functions", icon: IconFunction },
  { group: "Build", label: "Tools", to: "/tools", icon: IconTool },

  { group: "Operate", label: "Alerts", to: "/alerts", icon: IconBell },
];

export const ROUTES: RouteObject[] = [
  // Running channels

  {
    path: "channels/:channelId",
    lazy: page(() => import("./channel/ChannelPage"), "ChannelPage"),
    children: CHANNEL_ROUTES,
  },

  // Building

  // Tools
  { path: "tools/:toolId?", lazy: page(() => import("./lookup/ToolsPage"), "ToolsPage") },

  // Administration
];
