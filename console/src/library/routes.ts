import type { RouteObject } from "react-router";
import { page } from "../shell/start";
import { addressOfList, addressOfNew } from "./addresses";

const KINDS = ["channel", "connection", "variable", "function", "alert"] as const;
const list = page(() => import("./ListPage"), "ListPage");
const object = page(() => import("./ObjectPage"), "ObjectPage");

export const LIBRARY_ROUTES = KINDS.flatMap((kind): RouteObject[] => [
  { path: addressOfList(kind), lazy: list },
  { path: addressOfNew(kind), lazy: object },
  // A saved channel has tabs of its own.
  ...(kind === "channel" ? [] : [{ path: `${addressOfList(kind)}/:id`, lazy: object }]),
]);
