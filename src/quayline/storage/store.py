"""Where an engine keeps everything: in its data folder, or in PostgreSQL."""

from functools import cache
from pathlib import Path
from typing import Protocol

from quayline import system
from quayline.storage import mark_journal
from quayline.storage.database import ChannelFile, Database, Guard
from quayline.storage.folder import DataFolder, write_privately
from quayline.storage.message_file import MessageFile
from quayline.storage.sqlite import SqliteDatabase


class Store(Protocol):
    name: str
    """For people, and with no password."""
    is_shared: bool
    """Other nodes may be using it too."""

    def open(self, kind: str, channel_id: str = "") -> Database:
        """`kind` names a folder of migrations. A channel's messages are only to be read."""

    def channel_file(self, channel_id: str) -> ChannelFile: ...

    def has_messages(self, channel_id: str) -> bool: ...

    def remove_channel(self, channel_id: str, guard: Guard | None = None) -> None: ...

    def note(self, name: str) -> bytes | None:
        """A small thing that is kept whole."""

    def set_note(self, name: str, data: bytes) -> None: ...

    def adopt(self, folder: DataFolder) -> None:
        """Have a folder remember that its data is here."""

    def close(self) -> None: ...


@cache
def store_of(folder: DataFolder) -> Store:
    """A process has one, so that its connections are few."""
    if folder.database is None:
        return SqliteStore(folder)
    from quayline.storage.postgres.store import PostgresStore  # the driver is large

    return PostgresStore(folder.database.expose())


class SqliteStore:
    is_shared = False

    def __init__(self, folder: DataFolder) -> None:
        self.name = str(folder.path)
        self._folder = folder

    def open(self, kind: str, channel_id: str = "") -> SqliteDatabase:
        is_synced = kind in ("configuration", "audit")
        database = SqliteDatabase(self.path(kind, channel_id), kind, sync_each_commit=is_synced)
        if kind in ("configuration", "search"):  # a deleted sample or value leaves no trace
            database.connection.pragma("secure_delete", True)
        elif kind == "messages":
            database.connection.pragma("query_only", True)
        elif kind == "audit":
            database.connection.set_busy_timeout(250)  # the supervisor waits with it
        return database

    def path(self, kind: str, channel_id: str = "") -> Path:
        folder = self._folder
        return {
            "configuration": folder.configuration,
            "audit": folder.audit,
            "shared_cache": folder.shared_cache,
            "messages": folder.messages(channel_id),
            "search": folder.search_index(channel_id),
        }[kind]

    def channel_file(self, channel_id: str) -> MessageFile:
        return MessageFile(self._folder.messages(channel_id))

    def has_messages(self, channel_id: str) -> bool:
        return self._folder.messages(channel_id).exists()

    def remove_channel(self, channel_id: str, guard: Guard | None = None) -> None:
        """The WAL goes first: a new database must never meet an old one's."""
        for kind in ("search", "messages"):
            for ending in ("-wal", "-shm", mark_journal.ENDING, ""):
                Path(f"{self.path(kind, channel_id)}{ending}").unlink(missing_ok=True)
        system.sync_folder(self._folder.messages(channel_id).parent)

    def note(self, name: str) -> bytes | None:
        try:
            return (self._folder.path / name).read_bytes()
        except FileNotFoundError:
            return None

    def set_note(self, name: str, data: bytes) -> None:
        write_privately(self._folder.path / name, data)

    def adopt(self, folder: DataFolder) -> None:
        pass

    def close(self) -> None:
        pass
