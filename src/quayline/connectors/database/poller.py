"""Reads a query's rows into the inbox: all of them at each poll, unless a subclass knows better."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from quayline.connections.base import Query
from quayline.connections.threads import in_thread
from quayline.connectors.base import Inbox
from quayline.connectors.database.rows import Row, as_messages
from quayline.connectors.database.settings import DatabaseSourceSettings
from quayline.connectors.polling import Polling
from quayline.errors import InvalidError, LimitError, QuaylineError
from quayline.expressions.escaping import as_statement
from quayline.expressions.tags import compile_template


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
        await self.store(result.rows, {})
        return None

    async def bound(self, sql: str) -> Query:
        template = compile_template(sql)
        statement = as_statement(template)
        resolve = await self.inbox.services.resolver(template.tags)
        return Query(statement.pieces, statement.values(resolve))

    async def page(
        self, query: Query, size: int, *, after: Sequence[Query] = (), overlap: int = 0
    ) -> tuple[list[Row], int]:
        """The first rows, and the page size that kept them within the limit on a result."""
        database = self.inbox.services.database(self.settings.connection)
        while True:
            try:
                result = await database.run(*after, replace(query, most_rows=size + overlap))
                return result.rows, size
            except LimitError:
                if size == 1:
                    raise
                size = max(size // 4, 1)

    async def store(self, rows: Sequence[Row], bookmarks: Mapping[str, Any]) -> None:
        messages, unfit = as_messages(rows, self.settings.message_column, self.inbox.format)
        for error, body in unfit:  # first, so that a crash may repeat one but never loses it
            await self.inbox.store_error(error, {}, body)
        if self.settings.message_column and not all(map(self.inbox.format.is_plain, messages)):
            messages = await in_thread(partial(self._members, messages))
        await self.inbox.store(messages, {}, bookmarks)

    def _members(self, bodies: list[bytes]) -> list[bytes]:
        """A column may hold a batch. What cannot be split is stored whole, and fails as such."""
        members: list[bytes] = []
        for body in bodies:
            try:
                members += list(self.inbox.split([body])) or [body]
            except QuaylineError:
                members.append(body)
        return members
