// The objects of one kind.
import { Anchor, Button, Paper, Text, TextInput } from "@mantine/core";
import { IconPlus, IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { labelOf } from "../forms/labels";
import { useCan, usePerson } from "../session/session";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/ErrorNote";
import { Grid } from "../ui/Grid";
import { PageHeader } from "../ui/PageHeader";
import { useParameter } from "../ui/useParameter";
import { count } from "../ui/words";
import { addressOf, addressOfNew } from "./addresses";
import { ImportButton } from "./ImportButton";
import { KINDS, useKind } from "./kinds";
import { type Kind, type Outline, outlinesOf } from "./outlines";

export function ListPage() {
  const kind = useKind();
  return <List key={kind} kind={kind} />;
}

function List({ kind }: { kind: Kind }) {
  const { title, icon, help, about, gist } = KINDS[kind];
  const query = useQuery(outlinesOf(kind));
  const canEdit = useCan()("edit");
  const hasZones = Object.keys(usePerson().rights).length > 1;
  const [linked, setLinked] = useParameter("filter");
  const [filter, setFilter] = useState(linked);
  const words = filter.toLowerCase().split(/\s+/);
  const matches = (each: Outline) => {
    const text = [each.id, each.description, each.zone, each.type, gistOf(each)]
      .join(" ")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const isEmpty = query.data?.length === 0;
  const create = canEdit && (
    <Button component={Link} to={addressOfNew(kind)} leftSection={<IconPlus size={14} />}>
      New {kind}
    </Button>
  );
  return (
    <>
      <PageHeader title={title} help={help}>
        {!isEmpty && (
          <TextInput
            size="xs"
            w={240}
            aria-label={`Filter the ${kind}s`}
            placeholder="Filter"
            leftSection={<IconSearch size={14} />}
            value={filter}
            onChange={({ target: { value } }) => {
              setFilter(value);
              setLinked(value);
            }}
          />
        )}
        {canEdit && <ImportButton />}
        {!isEmpty && create}
      </PageHeader>
      <Loaded query={query}>
        {(outlines) => (
          <Paper withBorder flex="none">
            {isEmpty ? (
              <EmptyState icon={icon} title={`No ${kind}s yet`} help={help} action={create}>
                {about}
              </EmptyState>
            ) : (
              <Grid
                label={title}
                rows={outlines.filter(matches)}
                rowKey={(each) => each.id}
                columns={[
                  {
                    title: labelOf(kind),
                    cell: ({ id }) => (
                      <Anchor component={Link} to={addressOf(kind, id)} inherit fw={600}>
                        {id}
                      </Anchor>
                    ),
                  },
                  { title: "Description", cell: (each) => each.description },
                  outlines.some((each) => each.type) && {
                    title: kind === "channel" ? "Format" : "Type",
                    cell: (each) => labelOf(each.type ?? ""),
                  },
                  { title: gist, cell: gistOf },
                  hasZones && { title: "Zone", cell: (each) => each.zone },
                ]}
              />
            )}
            {!isEmpty && !outlines.some(matches) && (
              <Text size="sm" c="dimmed" ta="center" p="xl">
                No {kind} matches the filter.
              </Text>
            )}
          </Paper>
        )}
      </Loaded>
    </>
  );
}

function gistOf({ source, names, rows }: Outline) {
  if (source)
    return `${labelOf(source)} → ${[...new Set(names)].map(labelOf).join(", ") || "nowhere yet"}`;
  const listed = names.slice(0, 6).join(", ") + (names.length > 6 ? "…" : "");
  return rows == null ? listed : `${count(rows, "row")} of ${listed}`;
}
