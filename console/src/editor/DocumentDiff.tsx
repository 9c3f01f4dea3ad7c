// Two documents, compared as YAML.
import { Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { call } from "../api/client";
import { DiffView } from "../code/DiffView";
import { type Json, listOf, same } from "../forms/json";
import { Loaded } from "../ui/ErrorNote";

interface Props {
  /** Undefined if there was none. */
  before?: Json | null;
  after: Json;
  fill?: boolean;
}

const MOST_ROWS = 300;

export function DocumentDiff({ before, after, fill }: Props) {
  const isLong = [before, after].some((each) => listOf(each?.rows).length > MOST_ROWS);
  const documents = useMemo(
    () =>
      isLong ? [before && rowsOnlyIn(before, after), rowsOnlyIn(after, before)] : [before, after],
    [isLong, before, after],
  );
  const write = async (document?: Json | null) =>
    document ? (await call("write_yaml", { document })).text : "";
  const query = useQuery({
    queryKey: ["write_yaml", documents],
    queryFn: () => Promise.all(documents.map(write)),
    gcTime: 0,
  });
  if (same(before, after)) {
    return (
      <Text size="sm" c="dimmed" ta="center" py="xl">
        The settings are the same. Passwords and samples are not compared.
      </Text>
    );
  }
  return (
    <Loaded query={query}>
      {([old = "", current = ""]) => (
        <>
          <DiffView before={old} after={current} label="Changes" language="yaml" fill={fill} />
          {isLong && (
            <Text size="xs" c="dimmed">
              This is a long table. Only the first {MOST_ROWS} rows that differ are shown.
            </Text>
          )}
        </>
      )}
    </Loaded>
  );
}

function rowsOnlyIn(document: Json, other?: Json | null): Json {
  const known = new Set(listOf(other?.rows).map((row) => JSON.stringify(row)));
  const rows = listOf(document.rows).filter((row) => !known.has(JSON.stringify(row)));
  return { ...document, rows: rows.slice(0, MOST_ROWS) };
}
