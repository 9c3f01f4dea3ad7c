// The views that are for administrators only.
import { Outlet, type RouteObject, replace } from "react-router";
import { IS_HUB } from "../hub/isHub";
import { usePerson } from "../session/session";
import { NotFound } from "../shell/Mishaps";
import { page } from "../shell/start";

const OF_AN_ENGINE = [
  { path: "mcp", lazy: page(() => import("./McpPage"), "McpPage") },
  { path: "hub", lazy: page(() => import("../hub/HubLinkPage"), "HubLinkPage") },
  { path: "log", lazy: page(() => import("../logs/EngineLogPage"), "EngineLogPage") },
];
const OF_A_HUB = [{ path: "mcp", lazy: page(() => import("../hub/HubMcpPage"), "HubMcpPage") }];

export const ADMIN_ROUTE: RouteObject = {
  path: "admin",
  Component: () => (usePerson().administrator ? <Outlet /> : <NotFound />),
  children: [
    { index: true, loader: () => replace("people/users"), element: null },
    {
      path: "people",
      lazy: page(() => import("./PeoplePage"), "PeoplePage"),
      children: [
        { index: true, loader: () => replace("users"), element: null },
        { path: "users", lazy: page(() => import("./UsersTab"), "UsersTab") },
        { path: "zones", lazy: page(() => import("./ZonesTab"), "ZonesTab") },
        { path: "tokens", lazy: page(() => import("./Tokens"), "TokensTab") },
        { path: "openid", lazy: page(() => import("./OpenidTab"), "OpenidTab") },
      ],
    },
    { path: "settings", lazy: page(() => import("./SettingsPage"), "SettingsPage") },
    { path: "audit", lazy: page(() => import("./AuditPage"), "AuditPage") },
    ...(IS_HUB ? OF_A_HUB : OF_AN_ENGINE),
  ],
};
