import { Anchor, Group } from "@mantine/core";
import { IconNotes } from "@tabler/icons-react";
import { Link } from "react-router";
import { usePages } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { EmptyState } from "../ui/EmptyState";
import { Grid } from "../ui/Grid";
import { PagedList } from "../ui/PagedList";
import { RefreshButton } from "../ui/RefreshButton";
import { dateTime } from "../ui/words";
import { LevelBadge, useLevel } from "./Level";

export function ChannelLogTab() {
  const { channelId } = useChannel();
  const [level, levelChoice] = useLevel(["debug", "info", "warn", "error"]);
  const query = usePages("read_channel_log", { channelId, level, limit: 100 });
  const empty = (
    <EmptyState icon={IconNotes} title="Nothing is logged at this level" help="scripting/api-logs">
      What this channel's scripts write with <code>qie.info()</code> and its like shows here, newest
      first.
    </EmptyState>
  );
  return (
    <>
      <Group justify="space-between" mb="sm">
        {levelChoice}
        <RefreshButton of="read_channel_log" />
      </Group>
      <PagedList query={query} empty={empty}>
        {(entries) => (
          <Grid
            label="Log"
            rows={entries}
            columns={[
              { title: "Time", width: 160, cell: (each) => <time>{dateTime(each.time)}</time> },
              { title: "Level", width: 80, cell: (each) => <LevelBadge level={each.level} /> },
              { title: "Node", width: 150, cell: (each) => each.node },
              {
                title: "Message",
                width: 90,
                cell: ({ messageId }) =>
                  messageId && (
                    <Anchor component={Link} to={`../messages/${messageId}`} inherit>
                      {messageId}
                    </Anchor>
                  ),
              },
              { title: "Text", cell: (each) => <span className="verbatim">{each.text}</span> },
            ]}
          />
        )}
      </PagedList>
    </>
  );
}
