"""Reads a query's rows into the inbox: all of them at each poll, unless a subclass knows better."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from quayline.connections.base import Query, Rows
from quayline.connections.threads import in_thread
from quayline.connectors.base import Inbox
from quayline.connectors.database.rows import Messages, Row, as_messages
from quayline.connectors.database.settings import DatabaseSourceSettings
from quayline.connectors.polling import Polling
from quayline.errors import InvalidError, LimitError, QuaylineError
from quayline.expressions.escaping import as_statement
from quayline.expressions.tags import compile_template

T = TypeVar("T")


class Poller(Polling):
    def __init__(self, settings: DatabaseSourceSettings, inbox: Inbox) -> None:
        super().__init__(settings, inbox, self.poll)
        self.settings = settings
        self.inbox = inbox

    async def start(self) -> None:
        if not self.settings.message_column and self.inbox.format.name not in ("json", "text"):
            raise InvalidError(
                f"a row arrives as JSON, but the channel's format is {self.inbox.format.name}",
                place="source.connector",
                remedy="set format to json, or name the messageColumn that holds the message",
            )
        await super().start()

    async def poll(self) -> str | None:
        query = await self.bound(self.settings.query)
        result = await self.inbox.services.database(self.settings.connection).run(query)
        await self.store(self.messages_of(result.rows), {})
        return None

    async def bound(self, sql: str) -> Query:
        template = compile_template(sql)
        statement = as_statement(template)
        resolve = await self.inbox.services.resolver(template.tags)
        return Query(statement.pieces, statement.values(resolve))

    async def page(
        self,
        query: Query,
        size: int,
        read: Callable[[Rows], T],
        *,
        after: Sequence[Query] = (),
        overlap: int = 0,
    ) -> tuple[T, int]:
        """What `read` makes of the first rows, and the page size that kept them within limits."""
        database = self.inbox.services.database(self.settings.connection)
        while True:
            try:
                first_rows = replace(query, most_rows=size + overlap)
                return await database.run_into(read, *after, first_rows), size
            except LimitError:
                if size == 1:
                    raise
                size = max(size // 4, 1)

    def messages_of(self, rows: Sequence[Row]) -> Messages:
        return as_messages(rows, self.settings.message_column, self.inbox.format)

    async def store(self, messages: Messages, bookmarks: Mapping[str, Any]) -> None:
        bodies, unfit, may_hold_batches = messages
        for error, body in unfit:  # first, so that a crash may repeat one but never loses it
            await self.inbox.store_error(error, {}, body)
        if may_hold_batches:
            bodies = await in_thread(partial(self._members, bodies))
        await self.inbox.store(bodies, {}, bookmarks)

    def _members(self, bodies: list[bytes]) -> list[bytes]:
        """A column may hold a batch. What cannot be split is stored whole, and fails as such."""
        members: list[bytes] = []
        for body in bodies:
            try:
                members += list(self.inbox.split([body])) or [body]
            except QuaylineError:
                members.append(body)
        return members
