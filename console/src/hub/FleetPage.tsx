// How every engine is doing, live. The Hub filters and sorts, so a large fleet costs no more.
import { Button, Group, Paper, SegmentedControl, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconPlus, IconTopologyStar3 } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { Arguments, Result } from "../api/client";
import { useApi } from "../api/hooks";
import { Tile } from "../dashboard/Tiles";
import { usePerson } from "../session/session";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/ErrorNote";
import { FilterInput } from "../ui/FilterInput";
import { PageHeader } from "../ui/PageHeader";
import { useParameter } from "../ui/useParameter";
import { count, number } from "../ui/words";
import { EngineDialog } from "./EngineDialog";
import { EngineDrawer } from "./EngineDrawer";
import { FleetTable } from "./FleetTable";

type Fleet = Result<"list_engines">;

const [ROWS_AT_A_TIME, MOST_ROWS] = [50, 1000];
const SHOWS = [
  { value: "all", label: "All" },
  { value: "offline", label: "Offline" },
  { value: "trouble", label: "In trouble" },
  { value: "fine", label: "Fine" },
  { value: "inactive", label: "Inactive" },
];

function sizeOf({ counts }: Fleet) {
  return Object.values(counts).reduce((all, each) => all + each, 0);
}

export function FleetPage() {
  const { administrator } = usePerson();
  const [words, setWords] = useParameter("words");
  const [wanted, setShow] = useParameter("show", "all");
  const [opened, setOpened] = useParameter("engine");
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const [isInviting, setInviting] = useState(false);
  const show = SHOWS.some((each) => each.value === wanted) ? wanted : "all";
  const health = (show === "all" ? undefined : show) as Arguments<"list_engines">["health"];
  const query = useApi(
    "list_engines",
    { query: useDebouncedValue(words, 150)[0], health, limit },
    { refetchInterval: 3000, placeholderData: keepPreviousData },
  );
  const invite = administrator && (
    <Button leftSection={<IconPlus size={14} />} onClick={() => setInviting(true)}>
      Enrol an engine
    </Button>
  );
  return (
    <>
      <PageHeader title="Fleet" help="operating/hub#the-fleet-page">
        {query.data && sizeOf(query.data) > 0 && invite}
      </PageHeader>
      <Loaded query={query}>
        {(fleet) =>
          sizeOf(fleet) === 0 ? (
            <Paper withBorder>
              <EmptyState
                icon={IconTopologyStar3}
                title="No engines yet"
                help="operating/hub#enrol-an-engine"
                action={invite}
              >
                {administrator
                  ? "A site joins with a one-time code. Its engine dials out to this Hub, and the site decides what you may do there."
                  : "You see the engines of the zones that an administrator has given you a right in."}
              </EmptyState>
            </Paper>
          ) : (
            <Stack gap={12}>
              <FleetTiles fleet={fleet} />
              <Paper withBorder flex="none">
                <Group gap="xs" p={10}>
                  <FilterInput
                    label="Filter engines"
                    placeholder="Name, zone or version"
                    value={words}
                    onChange={setWords}
                  />
                  <SegmentedControl
                    size="xs"
                    aria-label="Show"
                    data={SHOWS}
                    value={show}
                    onChange={setShow}
                  />
                  <Text size="xs" c="dimmed" ml="auto" role="status">
                    {fleet.nextCursor && `${number(fleet.engines.length)} of `}
                    {count(fleet.total, "engine")}
                  </Text>
                </Group>
                <FleetTable fleet={fleet} onOpen={setOpened} />
                {fleet.nextCursor && limit < MOST_ROWS && (
                  <Group justify="center" p={10}>
                    <Button variant="default" onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
                      Show more
                    </Button>
                  </Group>
                )}
              </Paper>
            </Stack>
          )
        }
      </Loaded>
      {isInviting && <EngineDialog onClose={() => setInviting(false)} />}
      {opened && <EngineDrawer engineId={opened} onClose={() => setOpened(null)} />}
    </>
  );
}

function FleetTiles({ fleet }: { fleet: Fleet }) {
  const { offline = 0, trouble = 0, fine = 0 } = fleet.counts;
  const versions = Object.entries(fleet.versions).map(([name, many]) => `${many} on ${name}`);
  return (
    <div className="tiles">
      <Tile
        title="Offline"
        figure={number(offline)}
        colour={offline ? "red" : "green"}
        note={`of ${count(offline + trouble + fine, "engine")}`}
      />
      <Tile
        title="In trouble"
        figure={number(trouble)}
        colour={trouble ? "orange" : "green"}
        note={`${count(fleet.errors, "message")} in error`}
      />
      <Tile title="Waiting" figure={number(fleet.waiting)} note="in all queues" />
      <Tile title="Hub version" figure={fleet.hubVersion} note={versions.join(", ")} />
    </div>
  );
}
