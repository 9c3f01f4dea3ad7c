// A channel's cache, and the one that channels share.
import { Group, Text } from "@mantine/core";
import { IconDatabase } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { usePages } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { EmptyState } from "../ui/EmptyState";
import { type Column, Grid } from "../ui/Grid";
import { PagedList } from "../ui/PagedList";
import { PageHeader } from "../ui/PageHeader";
import { RefreshButton } from "../ui/RefreshButton";
import { count, dateTime } from "../ui/words";

type Item = Schemas["CacheItem"];

const KEY: Column<Item> = {
  title: "Key",
  width: 240,
  cell: (each) => <span className="verbatim">{each.key}</span>,
};
const VALUE: Column<Item> = {
  title: "Value",
  cell: ({ value }) => (
    <span className="verbatim">{typeof value === "string" ? value : JSON.stringify(value)}</span>
  ),
};

function entries(data?: { pages: { count: number }[] }) {
  return data?.pages[0] && count(data.pages[0].count, "entry", "entries");
}

export function ChannelCacheTab() {
  const query = usePages("read_channel_cache", { channelId: useChannel().channelId, limit: 100 });
  const empty = (
    <EmptyState icon={IconDatabase} title="The cache is empty" help="channels/caches">
      With <code>channelCache.setValue()</code>, a script keeps a value from one message to the
      next.
    </EmptyState>
  );
  return (
    <>
      <Group justify="space-between" mb="sm">
        <Text size="sm" c="dimmed">
          {entries(query.data)}
        </Text>
        <RefreshButton of="read_channel_cache" />
      </Group>
      <PagedList query={query} empty={empty}>
        {(items) => (
          <Grid
            label="Cache"
            rows={items}
            columns={[
              KEY,
              VALUE,
              { title: "Type", width: 90, cell: (each) => each.type },
              { title: "Description", cell: (each) => each.description },
            ]}
          />
        )}
      </PagedList>
    </>
  );
}

export function SharedCachePage() {
  const query = usePages("read_shared_cache", { limit: 100 });
  const empty = (
    <EmptyState icon={IconDatabase} title="The shared cache is empty" help="channels/caches">
      With <code>qie.setSharedCache()</code>, one channel's scripts leave values for another's.
    </EmptyState>
  );
  return (
    <>
      <PageHeader title="Shared cache" help="channels/caches" description={entries(query.data)}>
        <RefreshButton of="read_shared_cache" />
      </PageHeader>
      <PagedList query={query} empty={empty}>
        {(items) => (
          <Grid
            label="Shared cache"
            rows={items}
            columns={[
              { title: "Zone", width: 120, cell: (each) => each.zone ?? "All zones" },
              { title: "Namespace", width: 160, cell: (each) => each.namespace },
              KEY,
              VALUE,
              {
                title: "Expires",
                width: 160,
                cell: (each) => <time>{each.expiresAt ? dateTime(each.expiresAt) : "Never"}</time>,
              },
            ]}
          />
        )}
      </PagedList>
    </>
  );
}
