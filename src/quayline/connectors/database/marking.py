"""Polls and marks. A row is marked only once it is synced, and a crash does not double it.

The digests of rows that are stored but not known to be marked commit with those rows. A row that
comes again with such a digest is only marked. One that has changed meanwhile is a new message.
"""

from collections import Counter
from typing import NamedTuple

from quayline.connections.base import Query, Rows
from quayline.connections.database.placeholders import from_script, names_in
from quayline.connectors.base import Inbox
from quayline.connectors.database.poller import Poller
from quayline.connectors.database.rows import Messages, Row, digest, name_of
from quayline.connectors.database.settings import DatabaseSourceSettings

_UNMARKED = "unmarkedRows"


class _Page(NamedTuple):
    rows: list[Row]
    digests: list[str]
    messages: Messages

    def without(self, known: Counter[str]) -> list[Row]:
        left, fresh = known.copy(), []
        for row, name in zip(self.rows, self.digests, strict=True):
            left[name] -= 1
            if left[name] < 0:
                fresh.append(row)
        return fresh


class MarkingPoller(Poller):
    keeps_its_place = True

    def __init__(self, settings: DatabaseSourceSettings, inbox: Inbox, mark: str) -> None:
        super().__init__(settings, inbox)
        self._mark = mark

    async def poll(self) -> str | None:
        query, mark = await self.bound(self.settings.query), _Mark(await self.bound(self._mark))
        saved: dict[str, int] = (await self.inbox.bookmarks()).get(_UNMARKED, {})
        unmarked = Counter(saved)
        page, size = await self.page(query, self.settings.page_size, self._read)
        while page.rows and not self.stopping.is_set():
            marks, taken = mark.of(page.rows), Counter(page.digests)
            fresh = self.messages_of(page.without(unmarked)) if unmarked else page.messages
            unmarked = taken | unmarked if unmarked else taken
            # Also with nothing fresh: an earlier commit may have held although its sync failed.
            await self.store(fresh, {_UNMARKED: (saved := dict(unmarked))})
            # In the marks' own transaction, nobody can have unmarked a row that comes again.
            page, size = await self.page(query, size, self._read, after=[marks])
            if stuck := Counter(filter(taken.__contains__, page.digests)) & taken:
                await self.inbox.store([], {}, {_UNMARKED: dict((unmarked - taken) | stuck)})
                return "mark leaves rows in the query's result, so polling cannot go on"
            unmarked = Counter() if unmarked is taken else unmarked - taken
        left = dict(unmarked) if page.rows else {}
        if left != saved:
            await self.inbox.store([], {}, {_UNMARKED: left or None})
        return None

    def _read(self, result: Rows) -> _Page:
        return _Page(result.rows, list(map(digest, result.rows)), self.messages_of(result.rows))


class _Mark:
    """A statement whose parameters are partly tags' values and partly a row's columns."""

    def __init__(self, statement: Query) -> None:
        self._pieces: list[str] = []
        self._values: list[object] = []
        self._columns: dict[int, str] = {}
        for piece, value in zip(statement.pieces, [*statement.parameters, None], strict=True):
            part = from_script(piece, {name: name for name in names_in(piece)})
            self._pieces += part.pieces
            self._columns |= enumerate(part.parameters, len(self._values))
            self._values += [*part.parameters, value]
        self._values.pop()

    def of(self, rows: list[Row]) -> Query:
        columns = [[value] * len(rows) for value in self._values]
        for position, column in self._columns.items():
            name = name_of(rows[0], column)
            columns[position] = [row[name] for row in rows]
        first, *rest = list(zip(*columns, strict=True)) or [()] * len(rows)
        return Query(self._pieces, first, repeats=rest)
