// The views that are for administrators only.
import { Outlet, type RouteObject, replace } from "react-router";
import { usePerson } from "../session/session";
import { NotFound } from "../shell/Mishaps";
import { page } from "../shell/start";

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
    { path: "mcp", lazy: page(() => import("./McpPage"), "McpPage") },
    { path: "settings", lazy: page(() => import("./SettingsPage"), "SettingsPage") },
    { path: "audit", lazy: page(() => import("./AuditPage"), "AuditPage") },
    { path: "log", lazy: page(() => import("../logs/EngineLogPage"), "EngineLogPage") },
  ],
};
