import { useEffect, useState } from "react";
import { usePages } from "../api/hooks";
import type { Search } from "./search";

/** The messages that a search has found so far, and which of them are ticked. */
export function useMessages(search: Search) {
  const query = usePages("browse_messages", search);
  const [ticked, setTicked] = useState<string[]>([]);
  const rows = query.data?.pages.flatMap((page) => page.rows) ?? [];

  // A slow search comes back after a few seconds, even with nothing.
  const isOnEmptyPage = query.data?.pages.at(-1)?.rows.length === 0;
  const goesOn = isOnEmptyPage && query.hasNextPage && !query.isFetching && !query.error;
  const { fetchNextPage } = query;
  useEffect(() => {
    if (goesOn) void fetchNextPage();
  });

  return {
    query,
    rows,
    columns: query.data?.pages[0]?.columns ?? [],
    isEmpty: query.isSuccess && rows.length === 0 && !query.hasNextPage,
    selected: rows.map((row) => row.messageId).filter((id) => ticked.includes(id)),
    select: setTicked,
  };
}

export type Messages = ReturnType<typeof useMessages>;
