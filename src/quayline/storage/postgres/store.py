"""All of an engine's storage in one PostgreSQL database."""

from functools import partial
from importlib.metadata import version
from typing import Any

import psycopg

from quayline.errors import UnavailableError
from quayline.storage.cluster import OTHER_RELEASES, mixed_releases
from quayline.storage.database import Guard, migrations
from quayline.storage.folder import DataFolder, write_privately
from quayline.storage.postgres.channel_schema import ChannelSchema
from quayline.storage.postgres.pools import BlockingPool, Pool
from quayline.storage.postgres.schema import Schema, too_new
from quayline.storage.postgres.server import SECONDS_TO_ANSWER, Server
from quayline.storage.postgres.session import COMMON, Part

MOVING = "moving"
"""The note that keeps engines out of a database."""

_CONNECTIONS_FOR_CHANNELS = 5
_CONNECTIONS_FOR_SEARCHES = 3
_SECONDS_FOR_SEARCHES = 130


class PostgresStore:
    is_shared = True

    def __init__(self, url: str) -> None:
        self.server = Server(url)
        self.name = self.server.name
        self.pool = Pool(self.server, _CONNECTIONS_FOR_CHANNELS)
        self._for_searches = BlockingPool(
            self.server, _CONNECTIONS_FOR_SEARCHES, _SECONDS_FOR_SEARCHES
        )
        # The rest must never wait behind a search, and takes one for each thread or transaction.
        self._for_the_rest = BlockingPool(self.server, 8, SECONDS_TO_ANSWER)
        self._is_checked = False

    def connect(self) -> psycopg.Connection[Any]:
        """A connection of the caller's own, with nothing translated."""
        return self.server.connect()

    def open(self, kind: str, channel_id: str = "") -> Schema:
        if not self._is_checked:
            self._check()
            self._is_checked = True
        schema = self.schema(kind, channel_id)
        schema.migrate()
        return schema

    def schema(self, kind: str, channel_id: str = "") -> Schema:
        """It may not exist."""
        pool = self._for_searches if channel_id else self._for_the_rest
        is_synced = not channel_id and kind != "shared_cache"
        return Schema(pool, Part.of(kind, channel_id), sync_each_commit=is_synced)

    def channel_file(self, channel_id: str) -> ChannelSchema:
        migrate = partial(self.open, "messages", channel_id)
        return ChannelSchema(self.pool, Part.of("messages", channel_id), migrate)

    def has_messages(self, channel_id: str) -> bool:
        part = Part.of("messages", channel_id)
        return bool(Schema(self._for_the_rest, part, sync_each_commit=False).version())

    def remove_channel(self, channel_id: str, guard: Guard | None = None) -> None:
        for kind in ("search", "messages"):
            with (schema := self.schema(kind, channel_id)):
                if guard:
                    schema.run(guard.statement, guard.parameters)
                schema.drop()

    def note(self, name: str) -> bytes | None:
        data: bytes | None = self.common.one("SELECT data FROM notes WHERE name = ?", (name,))
        return data

    def set_note(self, name: str, data: bytes) -> None:
        statement = """INSERT INTO notes VALUES (?, ?)
            ON CONFLICT (name) DO UPDATE SET data = excluded.data"""
        self.common.run(statement, (name, data))

    def adopt(self, folder: DataFolder) -> None:
        note = f"{self.name}\n".encode()
        if not folder.database_note.exists() or folder.database_note.read_bytes() != note:
            write_privately(folder.database_note, note)

    def close(self) -> None:
        for pool in (self.pool, self._for_searches, self._for_the_rest):
            pool.close()

    @property
    def common(self) -> Schema:
        """What belongs to no file of SQLite's."""
        return Schema(self._for_the_rest, COMMON, sync_each_commit=True)

    def _check(self) -> None:
        if self.common.version():  # a migration would pull the tables from under running nodes
            for (other,) in self.common.run(OTHER_RELEASES, (ours := version("quayline"),)):
                raise mixed_releases(other, ours)
        self.common.migrate()
        newest = "SELECT kind, max(version), min(name) FROM parts GROUP BY kind"
        for kind, stored, name in self.common.run(newest):
            if stored > len(migrations(kind)):
                raise too_new(name)
        if self.note(MOVING) is not None:
            remedy = "let quayline move-to-postgresql finish, or run it again"
            cause = "a move into this database is not finished"
            raise UnavailableError(cause, place=self.name, remedy=remedy)
