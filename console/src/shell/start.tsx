// Starts an application: the theme, the session and the router.
import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "@mantine/spotlight/styles.css";
import "./shell.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import type { ComponentType } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, type RouteObject } from "react-router";
import { RouterProvider } from "react-router/dom";
import { queryClient } from "../api/hooks";
import { collectKey } from "../session/key";
import { SessionGate } from "../session/SessionGate";
import { NotFound, PageFailed } from "./Mishaps";
import { styleNonce } from "./nonce";
import { theme, variables } from "./theme";

export function start(Frame: ComponentType, routes: RouteObject[]) {
  collectKey();
  setNonce(styleNonce);
  const pages = [...routes, { path: "*", Component: NotFound }];
  const router = createBrowserRouter([
    {
      Component: Frame,
      HydrateFallback: () => null,
      children: [{ ErrorBoundary: PageFailed, children: pages }],
    },
  ]);
  createRoot(document.getElementById("root") as HTMLElement).render(
    <MantineProvider
      theme={theme}
      cssVariablesResolver={variables}
      defaultColorScheme="auto"
      getStyleNonce={() => styleNonce}
    >
      <QueryClientProvider client={queryClient}>
        <Notifications position="bottom-right" limit={4} />
        <SessionGate>
          <RouterProvider router={router} />
        </SessionGate>
      </QueryClientProvider>
    </MantineProvider>,
  );
}

/** A route's `lazy`: the module's code is fetched when the view is first opened. */
export function page<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, ComponentType>>,
  name: Name,
) {
  return async () => ({ Component: (await load())[name] });
}
