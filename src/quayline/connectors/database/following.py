"""Follows a growing column of a table that cannot be marked.

Rows do not commit in the order of their ids or times, so a row can appear behind the head. Each
stretch is therefore read once more after it has settled, and until then its rows' digests are kept.
They commit with the rows, so a crash doubles nothing.
"""

import time
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from quayline.connections.base import Query, Rows
from quayline.connections.database.paging import without_semicolon
from quayline.connectors.base import Inbox
from quayline.connectors.database.poller import Poller
from quayline.connectors.database.rows import Row, digest, value_of
from quayline.connectors.database.settings import Cursor, DatabaseSourceSettings
from quayline.errors import InvalidError

_MOST_ROWS_REMEMBERED = 100_000
_INEXACT = (
    "the cursor's values do not lead back to their rows, so it needs a column of an exact type, "
    "such as an integer or a double"
)


class _Batch(NamedTuple):
    stored_at: float
    head: Any
    """The highest value that had been read by then."""
    digests: list[str]


class FollowingPoller(Poller):
    keeps_its_place = True

    def __init__(self, settings: DatabaseSourceSettings, inbox: Inbox, cursor: Cursor) -> None:
        super().__init__(settings, inbox)
        self._cursor = cursor
        self._columns = [cursor.column, *filter(None, [cursor.key])]
        # How far one column was read says nothing of another.
        self._name = f"cursor {digest([settings.connection, self._columns, cursor.start])[:8]}"
        self._batches: dict[int, _Batch] = {}
        self._seen: set[str] = set()
        self._floor: Any = cursor.start
        """All below it has settled."""
        self._is_loaded = False

    @property
    def _head(self) -> Any:
        return next(reversed(self._batches.values())).head if self._batches else self._floor

    async def poll(self) -> str | None:
        if not self._is_loaded:
            await self._load()
        query = await self.bound(self.settings.query)
        await self._settle(query)
        async for rows in self._pages(query, self._head, None):
            await self._take(rows, value_of(next(reversed(rows.values())), self._cursor.column))
            await self._settle(query)
        return None

    async def _load(self) -> None:
        saved = await self.inbox.bookmarks()
        numbered = {
            int(key.rpartition("/")[2]): _Batch(batch[0], _unpacked(batch[1]), batch[2])
            for key, batch in saved.items()
            if key.startswith(f"{self._name}/")
        }
        self._batches = dict(sorted(numbered.items()))
        self._seen = {each for batch in numbered.values() for each in batch.digests}
        self._floor = _unpacked(saved.get(self._name, self._cursor.start))
        self._is_loaded = True

    async def _save(self, rows: list[Row], bookmarks: dict[str, Any]) -> None:
        self._is_loaded = False  # a store that fails may yet have committed
        await self.store(self.messages_of(rows), bookmarks)
        self._is_loaded = True

    async def _take(self, rows: dict[str, Row], head: Any) -> None:
        if fresh := {name: row for name, row in rows.items() if name not in self._seen}:
            number = next(reversed(self._batches), 0) + 1
            batch = _Batch(time.time(), head, list(fresh))
            bookmark = {f"{self._name}/{number}": list(batch._replace(head=_packed(head)))}
            await self._save(list(fresh.values()), bookmark)
            self._batches[number] = batch
            self._seen.update(fresh)

    async def _settle(self, query: Query) -> None:
        floor, excess = self._floor, len(self._seen) - _MOST_ROWS_REMEMBERED
        for batch in self._batches.values():
            if excess <= 0 and time.time() - batch.stored_at < self._cursor.settle_seconds:
                break
            floor, excess = batch.head, excess - len(batch.digests)
        if floor == self._floor:
            return
        async for rows in self._pages(query, self._floor, floor):
            await self._take(rows, self._head)
        if self.stopping.is_set():
            return
        # Rows at the floor itself are read again, so their batches stay.
        first_kept = next(number for number, batch in self._batches.items() if batch.head == floor)
        done = [number for number in self._batches if number < first_kept]
        removed = {f"{self._name}/{number}": None for number in done}
        await self._save([], {self._name: _packed(floor), **removed})
        self._floor = floor
        for number in done:
            self._seen.difference_update(self._batches.pop(number).digests)

    async def _pages(self, query: Query, low: Any, high: Any) -> AsyncIterator[dict[str, Row]]:
        """Rows by digest. Each page starts with the last one's last row, so that a twin shows."""
        size, start = self.settings.page_size, [low]
        while not self.stopping.is_set():
            rows, size = await self.page(self._between(query, start, high), size, _rows, overlap=1)
            places = list(map(self._place, rows))
            named = dict(zip(map(digest, places), rows, strict=True))
            if len(named) < len(rows) or any(None in place for place in places):
                cause = "the cursor cannot tell rows apart, so it needs a key that is unique"
                raise InvalidError(cause)
            if rows:
                await self._require_exact(query, places[-1])
                yield named
            if len(rows) <= size:
                return
            if start == places[-1]:
                raise InvalidError(_INEXACT)
            start = places[-1]

    def _place(self, row: Row) -> list[Any]:
        return [value_of(row, column) for column in self._columns]

    async def _require_exact(self, query: Query, place: list[Any]) -> None:
        """A database rounds a single-precision number as it gives it, and rows would be skipped."""
        if any(isinstance(value, float) for value in place):
            rows, _ = await self.page(self._between(query, place, place[0]), 1, _rows)
            if not rows or self._place(rows[0]) != place:
                raise InvalidError(_INEXACT)

    def _between(self, query: Query, start: list[Any], high: Any) -> Query:
        column, key = self._cursor.column, self._cursor.key
        conditions: list[tuple[str, Any]] = []
        if start[0] is not None:
            conditions.append((f" AND {column} >= ", start[0]))
        if high is not None:
            conditions.append((f" AND {column} <= ", high))
        if start[1:]:
            conditions += [(f" AND ({column} > ", start[0]), (f" OR {key} >= ", start[1])]
        pieces = [f"SELECT * FROM (\n{query.pieces[0]}", *query.pieces[1:]]
        pieces[-1] = f"{without_semicolon(pieces[-1])}\n) polled WHERE {column} IS NOT NULL"
        for text, _ in conditions:
            pieces[-1:] = [pieces[-1] + text, ""]
        pieces[-1] += f"{')' if start[1:] else ''} ORDER BY {', '.join(self._columns)}"
        return Query(pieces, [*query.parameters, *(value for _, value in conditions)])


def _rows(result: Rows) -> list[Row]:
    return result.rows


def _packed(value: Any) -> Any:
    """A bookmark is JSON, and a row version is binary."""
    return {"hex": value.hex()} if isinstance(value, bytes) else value


def _unpacked(value: Any) -> Any:
    return bytes.fromhex(value["hex"]) if isinstance(value, dict) else value
