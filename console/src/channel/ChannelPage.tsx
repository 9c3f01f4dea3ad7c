// One channel: its state and controls, above the tab that is open.
import { Badge } from "@mantine/core";
import { lazy, memo, Suspense } from "react";
import { Outlet, useMatch, useParams } from "react-router";
import { useApi } from "../api/hooks";
import { UnsavedNote } from "../editor/UnsavedNote";
import { useCan } from "../session/session";
import { Loaded } from "../ui/ErrorNote";
import { LinkTabs } from "../ui/LinkTabs";
import { PageHeader } from "../ui/PageHeader";
import { number } from "../ui/words";
import { ChannelControls, type Status } from "./ChannelControls";
import { StateBadge } from "./StateBadge";
import { CHANNEL_TABS } from "./tabs";
import type { OpenChannel } from "./useChannel";

const DeployButton = lazy(async () => ({
  default: (await import("../editor/DeployButton")).DeployButton,
}));

export function ChannelPage() {
  const { channelId = "" } = useParams();
  // The editor has a Deploy of its own, which saves first.
  const openTab = useMatch("/channels/:id/:tab")?.params.tab;
  const isInEditor = openTab === "edit";
  const runsChannel = CHANNEL_TABS.some((tab) => tab.to === openTab && tab.needs === "edit");
  const can = useCan();
  const query = useApi("get_status", { channelId }, { refetchInterval: 2000 });
  return (
    <Loaded query={query}>
      {({ channels: [status] }) => {
        if (!status) return null;
        const { zone, queues } = status;
        const open: OpenChannel = {
          channelId,
          zone,
          canManage: can("manage", zone),
          canEdit: can("edit", zone),
        };
        const errors = queues.error > 0 && <Badge color="red">{number(queues.error)}</Badge>;
        const tabs = CHANNEL_TABS.filter((tab) => can(tab.needs ?? "view", zone)).map((tab) => ({
          to: `/channels/${channelId}/${tab.to}`,
          label: tab.label,
          badge: tab.to === "errors" && errors,
        }));
        return (
          <>
            <PageHeader
              title={channelId}
              parent={{ label: "Channels", to: "/channels" }}
              badges={<Badges status={status} />}
            >
              <ChannelControls channels={[status]} />
              {open.canEdit && status.undeployedChanges && !isInEditor && (
                <Suspense>
                  <DeployButton channelId={channelId} dirty={false} save={async () => true} />
                </Suspense>
              )}
            </PageHeader>
            <LinkTabs label="Channel" tabs={tabs} />
            {runsChannel && <UnsavedNote channelId={channelId} />}
            <OpenTab key={channelId} {...open} />
          </>
        );
      }}
    </Loaded>
  );
}

// A new status, every other second, must not draw the whole tab again.
const OpenTab = memo((open: OpenChannel) => <Outlet context={open} />);

function Badges({ status }: { status: Status }) {
  return (
    <>
      <StateBadge state={status.fault ? "failing" : status.state} />
      {status.deployedRevision && status.undeployedChanges && (
        <Badge color="blue">Changes not deployed</Badge>
      )}
      {status.zone !== "default" && <Badge color="gray">Zone {status.zone}</Badge>}
    </>
  );
}
