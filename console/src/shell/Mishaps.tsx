// What stands in place of a page that does not exist, or that broke.
import { Button } from "@mantine/core";
import { IconAlertTriangle, IconMapOff } from "@tabler/icons-react";
import { Link, useRouteError } from "react-router";
import { EmptyState } from "../ui/EmptyState";

export function NotFound() {
  return (
    <EmptyState
      icon={IconMapOff}
      title="There is no such page"
      action={
        <Button component={Link} to="/">
          Go to the dashboard
        </Button>
      }
    >
      The link may be mistyped, or lead to something that you have no right to see.
    </EmptyState>
  );
}

export function PageFailed() {
  const error = useRouteError();
  return (
    <EmptyState
      icon={IconAlertTriangle}
      title="This page failed"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      If the engine was upgraded meanwhile, a reload mends it. {String(error)}
    </EmptyState>
  );
}
