// One channel: its state and controls, above the tab that is open.
import { Badge } from "@mantine/core";
import { Outlet, useParams } from "react-router";
import { useApi } from "../api/hooks";
import { useCan } from "../session/session";
import { Loaded } from "../ui/ErrorNote";
import { LinkTabs } from "../ui/LinkTabs";
import { PageHeader } from "../ui/PageHeader";
import { number } from "../ui/words";
import { StateBadge } from "./StateBadge";
import { CHANNEL_TABS } from "./tabs";
import type { OpenChannel } from "./useChannel";

export function ChannelPage() {
  const { channelId = "" } = useParams();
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
              badges={<StateBadge state={status.state} />}
            />
            <LinkTabs label="Channel" tabs={tabs} />
            <Outlet key={channelId} context={open} />
          </>
        );
      }}
    </Loaded>
  );
}
