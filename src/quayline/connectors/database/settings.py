"""What a user says about polling a database."""

import re
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval, MinLen

from quayline.connections.database.paging import is_plain_select
from quayline.connections.database.placeholders import bare, names_in
from quayline.connectors.base import Inbox, Seconds, Services, Source
from quayline.connectors.polling import PollSettings
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError
from quayline.expressions.escaping import as_statement
from quayline.expressions.tags import TagKind, compile_template

_WRITES = re.compile(r"(?i)(?:\A|[()])\s*(?:insert|update|delete|merge)\s")
_OF_A_MESSAGE = (TagKind.SOURCE, TagKind.MESSAGE, TagKind.MESSAGE_CACHE, TagKind.METADATA)


def _check_column(name: str) -> None:
    if not re.fullmatch(r'[^\W\d]\w*|"[\w ]+"|`[\w ]+`|\[[\w ]+\]', name):
        remedy = "give it as the query's result names it, without its table"
        raise InvalidError("this is not a column's name", remedy=remedy, data=name)


def _check_tags(sql: str) -> None:
    for tag in compile_template(sql).tags:
        if tag.kind in _OF_A_MESSAGE:
            remedy = "in mark, write :id for the row's column id"
            raise InvalidError("a poll has no message to read", place=tag.place, remedy=remedy)


_Column = Annotated[str, Checked(_check_column)]
_Sql = Annotated[str, MinLen(1), Checked(_check_tags), Checked("statement")]


@dataclass(frozen=True, kw_only=True)
class Cursor(Declared):
    """For a table that cannot be marked: the engine remembers how far it has read."""

    column: _Column
    """A column of the query that grows with each new row, such as an id or a time."""
    key: _Column | None = None
    """A unique column, if rows can share a value of `column`."""
    start: int | str | None = None
    """The lowest value to read. By default every row is read."""
    settle_seconds: Seconds = 60
    """Rows are looked for a second time after this long, in case their commit came late."""


@dataclass(frozen=True, kw_only=True)
class DatabaseSourceSettings(PollSettings):
    """Polls a database. Each row becomes a message."""

    EXAMPLE: ClassVar = {
        "type": "database",
        "connection": "registry",
        "query": "SELECT id, patient, test FROM orders WHERE sent = 0 ORDER BY id",
        "mark": "UPDATE orders SET sent = 1 WHERE id = :id",
    }

    type: Literal["database"]
    connection: Annotated[str, Checked("database")]
    """The id of a database connection."""
    query: _Sql
    """Selects the rows. Tags such as {v:name} become bound parameters."""
    mark: _Sql | None = None
    """Takes one stored row out of the query's result. :name is that row's column."""
    cursor: Cursor | None = None
    """In place of mark."""
    message_column: str | None = None
    """The column that holds the message. By default it is the whole row, as a JSON object."""
    page_size: Annotated[int, Interval(ge=1, le=10_000)] = 500
    """How many rows are read, stored and marked at once."""

    def __post_init__(self) -> None:
        if self.mark and self.cursor:
            raise InvalidError("mark and cursor rule each other out", remedy="remove one")
        if not (self.mark or self.cursor or self.cron):
            remedy = "give mark or cursor, or a cron for a report of all the rows"
            raise InvalidError("every poll would bring the same rows again", remedy=remedy)
        if self.mark and not names_in(_plain(self.mark)):
            cause = "this would also mark rows that have not been read"
            raise InvalidError(cause, place="mark", remedy="name the row, as in WHERE id = :id")
        if _WRITES.search(bare(_plain(self.query))):
            cause = "this would change rows before they are safe on disk"
            raise InvalidError(cause, place="query", remedy="only SELECT here, and change in mark")
        if names_in(_plain(self.query)):
            remedy = "leave it out: a cursor adds its own condition"
            raise InvalidError("the query has a :name placeholder", place="query", remedy=remedy)
        if self.cursor and not is_plain_select(_plain(self.query)):
            cause = "a cursor needs a plain SELECT without a limit"
            raise InvalidError(cause, place="query", remedy="leave paging to pageSize")

    def addresses(self) -> list[str]:
        does = "reads and marks rows" if self.mark else "reads rows"
        return [f"{does} on the connection {self.connection}"]

    async def test(self, services: Services, *, write: bool) -> None:
        await services.database(self.connection).test()

    def open(self, inbox: Inbox) -> Source:
        from quayline.connectors.database.following import FollowingPoller
        from quayline.connectors.database.marking import MarkingPoller
        from quayline.connectors.database.poller import Poller

        if self.cursor:
            return FollowingPoller(self, inbox, self.cursor)
        return MarkingPoller(self, inbox, self.mark) if self.mark else Poller(self, inbox)


def _plain(sql: str) -> str:
    return " ".join(as_statement(compile_template(sql)).pieces)
