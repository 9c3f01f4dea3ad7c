import { Button, Center, Paper } from "@mantine/core";
import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Loaded } from "./ErrorNote";

interface Props<Entry> {
  query: UseInfiniteQueryResult<InfiniteData<{ entries: Entry[] }>>;
  empty: ReactNode;
  children: (entries: Entry[]) => ReactNode;
}

/** The entries of all pages so far, and a button for the next. */
export function PagedList<Entry>({ query, empty, children }: Props<Entry>) {
  return (
    <Loaded query={query}>
      {({ pages }) => {
        const entries = pages.flatMap((page) => page.entries);
        return (
          <Paper withBorder flex="none">
            {entries.length ? children(entries) : empty}
            {query.hasNextPage && (
              <Center p="xs">
                <Button
                  variant="subtle"
                  loading={query.isFetchingNextPage}
                  onClick={() => query.fetchNextPage()}
                >
                  Load more
                </Button>
              </Center>
            )}
          </Paper>
        );
      }}
    </Loaded>
  );
}
