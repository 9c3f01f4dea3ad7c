// A Hub's console: the fleet, and the administration that it has in common with an engine.
import { IconTopologyStar3 } from "@tabler/icons-react";
import { ADMIN_ROUTE } from "../admin/routes";
import { PLACES } from "../routes";
import { Frame } from "../shell/Frame";
import { page, start } from "../shell/start";

const SHARED = ["/admin/mcp", "/admin/people", "/admin/settings", "/admin/audit"];
const places = [
  { label: "Fleet", to: "/", icon: IconTopologyStar3 },
  ...PLACES.filter((place) => SHARED.includes(place.to)),
];

start(
  () => <Frame places={places} name="Quayline Hub" />,
  [{ index: true, lazy: page(() => import("./FleetPage"), "FleetPage") }, ADMIN_ROUTE],
);
