import { Anchor, Select } from "@mantine/core";
import { IconNotes } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { useApi, usePages } from "../api/hooks";
import { EmptyState } from "../ui/EmptyState";
import { Grid } from "../ui/Grid";
import { PagedList } from "../ui/PagedList";
import { PageHeader } from "../ui/PageHeader";
import { RefreshButton } from "../ui/RefreshButton";
import { dateTime } from "../ui/words";
import { LevelBadge, useLevel } from "./Level";

export function EngineLogPage() {
  const [level, levelChoice] = useLevel(["info", "warning", "error"]);
  const nodes = useApi("get_status", { limit: 1 }).data?.nodes ?? [];
  const running = nodes.filter((each) => each.state !== "lost").map((each) => each.name);
  const [node, setNode] = useState<string | null>(null);
  const query = usePages("read_engine_log", { level, limit: 100, node: node ?? undefined });
  const empty = (
    <EmptyState icon={IconNotes} title="Nothing is logged at this level">
      The engine notes its own faults here. What scripts log is in each channel's Log tab.
    </EmptyState>
  );
  return (
    <>
      <PageHeader title="Engine log" help="operating/monitoring">
        {running.length > 1 && (
          <Select
            aria-label="Node"
            data={running}
            value={node ?? nodes.find((each) => each.state === "leading")?.name}
            onChange={setNode}
          />
        )}
        {levelChoice}
        <RefreshButton of="read_engine_log" />
      </PageHeader>
      <PagedList query={query} empty={empty}>
        {(entries) => (
          <Grid
            label="Engine log"
            rows={entries}
            columns={[
              { title: "Time", width: 160, cell: (each) => <time>{dateTime(each.time)}</time> },
              { title: "Level", width: 96, cell: (each) => <LevelBadge level={each.level} /> },
              {
                title: "From",
                width: 200,
                cell: ({ channel, logger }) =>
                  channel ? (
                    <Anchor component={Link} to={`/channels/${channel}`} inherit>
                      {channel}
                    </Anchor>
                  ) : (
                    logger.replace(/^quayline\./, "")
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
