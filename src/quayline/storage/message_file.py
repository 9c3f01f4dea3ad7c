"""A channel's SQLite file, arranged so that no sync ever blocks the event loop.

Commits happen on the loop, with `synchronous=NORMAL`, so they only write to the WAL. `sync` then
syncs that file from a thread, which is exactly what `synchronous=FULL` would have done while it
held the write lock. SQLite syncs by itself around each checkpoint, so those run in a thread too.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import apsw

from quayline import system
from quayline.connections.threads import in_thread, see_through
from quayline.storage.bulk import in_bulk
from quayline.storage.database import MARKING, UNGUARDED, Mark, Row, Statements, StorageError
from quayline.storage.mark_journal import MarkJournal
from quayline.storage.sqlite import SqliteDatabase

log = logging.getLogger(__name__)

_CHECKPOINT_PAGES, _CHECKPOINT_COMMITS, _MOST_PAGES = 1500, 100, 8000
"""A sync that overwrites is twice as quick as one that appends, so a WAL should soon start anew.
But that has its own cost, which a few large messages would pay too often."""
_CACHE_KIB = 1024
_LONGEST_RESPONSE_JOURNALLED = 4096
_SECONDS_IN_JOURNAL = 0.05
"""Searches read the file from another process, and see a mark only once it is committed."""


class MessageFile:
    def __init__(self, path: Path) -> None:
        self.guard = UNGUARDED
        self.is_lost = False
        self._path = path
        self._database: SqliteDatabase | None = None
        self._wal = -1
        self._commits = 0
        self._journal = MarkJournal(path)
        self._catching_up: asyncio.Task[None] | None = None
        self._exclusive = asyncio.Lock()
        self._checkpoint: asyncio.Task[None] | None = None
        self._syncs: set[asyncio.Future[None]] = set()
        self._wal_is_suspect = False
        self._wal_is_pinned = False
        self._used = False

    async def claim(self) -> None:
        """The data folder's lock has seen to that."""
        self.is_lost = False

    async def take_turn(self) -> None:
        """Open if need be. Reads and writes never yield, so a turn needs no lock."""
        self._used = True
        if self._database is None or self._exclusive.locked():
            # Whoever waits for the lock next runs only once the caller yields.
            async with self._exclusive:
                while self._database is None:
                    await _on_disk(self._open)

    def end_turn(self) -> None:
        pass

    async def read(self, statement: str, parameters: Row = (), size: int = 0) -> list[Row]:
        assert self._database
        if self._journal.pending:
            self._journal.commit(self._database)
        if size:
            return self._database.up_to(size, statement, parameters)
        return self._database.run(statement, parameters)

    async def glance(self, statement: str, parameters: Row = ()) -> list[Row]:
        assert self._database
        with suppress(StorageError):
            self._journal.commit(self._database)
        return self._database.run(statement, parameters)

    async def write(self, statements: Statements, *, erasing: bool = False) -> None:
        database = self._database
        assert database
        if erasing or MARKING in statements:  # so that an empty queue is empty for searches too
            self._journal.commit(database)
        if erasing:  # so that the patients' data is really gone
            self._journal.close()
            database.connection.pragma("secure_delete", True)
        try:
            with database:
                for statement, rows in in_bulk(statements):
                    database.run_many(statement, rows)
        finally:
            if erasing:
                database.connection.pragma("secure_delete", "FAST")

    async def mark(self, marks: Sequence[Mark], *, more_follow: bool) -> None:
        is_small = len(marks) == 1 and len(marks[0].response) <= _LONGEST_RESPONSE_JOURNALLED
        if more_follow and is_small and self._database:
            self._journal.add(marks[0])
            self._catching_up = self._catching_up or asyncio.create_task(self._catch_up())
        else:
            await self.take_turn()
            assert self._database
            self._journal.commit(self._database, marks)

    async def used_bytes(self) -> int:
        await self.take_turn()
        assert self._database
        pragma = self._database.connection.pragma
        return int((pragma("page_count") - pragma("freelist_count")) * pragma("page_size"))

    async def sync(self) -> None:
        if self._wal_is_suspect:
            await self._rewrite_from_cache()
        await self.take_turn()  # the descriptor of a closed file could by now be another's
        self._syncs.add(syncing := in_thread(partial(system.sync_file, self._wal)))
        try:
            await syncing
        except OSError as error:
            self._wal_is_suspect = True
            raise StorageError.of(error) from error
        finally:
            self._syncs.remove(syncing)

    async def close_if_idle(self) -> None:
        """Close if unused since the last call. An open file costs memory and descriptors."""
        if not self._used:
            await self.close()
        self._used = False

    async def close(self) -> None:
        if self._checkpoint:
            await self._checkpoint
        async with self._exclusive:
            if database := self._database:
                if self._syncs:
                    await asyncio.wait(self._syncs)
                if catching_up := self._catching_up:  # or it would open the file again
                    self._catching_up = None
                    catching_up.cancel()
                database.connection.set_wal_hook(None)  # a checkpoint would outlive the closing
                with suppress(StorageError):  # they stay in the journal for the next opening
                    self._journal.commit(database)
                self._journal.close()
                self._database = None
                os.close(self._wal)
                await _on_disk(database.close)

    async def _catch_up(self) -> None:
        """For a run of deliveries that stalls. On a full disk, the next read tries again."""
        await asyncio.sleep(_SECONDS_IN_JOURNAL)
        with suppress(StorageError):
            await self.mark([], more_follow=False)
        self._catching_up = None

    def _open(self) -> None:
        database = SqliteDatabase(self._path, "messages", sync_each_commit=False)
        try:
            database.connection.pragma("cache_size", -_CACHE_KIB)
            database.connection.pragma("temp_store", "MEMORY")  # no page may go to another disk
            # A row that moves within the file must leave no copy that pruning would miss.
            database.connection.pragma("secure_delete", "FAST")
            _start_wal(database)
            self._journal.recover(database)
            self._wal = os.open(f"{self._path}-wal", os.O_RDWR)
            system.sync_folder(self._path.parent)
        except BaseException:
            database.close()
            raise
        database.connection.set_wal_hook(self._after_commit)
        self._database = database

    def _after_commit(self, connection: apsw.Connection, name: str, pages: int) -> int:
        self._commits += 1
        enough = _CHECKPOINT_PAGES if self._commits >= _CHECKPOINT_COMMITS else _MOST_PAGES
        if pages >= enough and self._checkpoint is None:
            self._commits = 0
            self._checkpoint = asyncio.get_running_loop().create_task(self._empty_wal())
        return apsw.SQLITE_OK

    async def _empty_wal(self) -> None:
        """Copy most of the WAL while writes go on, then hold them for the little that is left."""
        try:
            await _on_disk(lambda: self._copy_wal(restart=False))
            async with self._exclusive:
                await _on_disk(lambda: self._copy_wal(restart=True))
            if self._wal_is_pinned:  # by a reader, such as a backup, so trying at once is no use
                await asyncio.sleep(1)
        except StorageError as error:
            log.warning("%s cannot be checkpointed: %s", self._path.name, error.cause)
            await asyncio.sleep(1)
        finally:
            self._checkpoint = None

    async def _rewrite_from_cache(self) -> None:
        """After a failed sync the kernel calls the lost pages clean, so a retry proves nothing."""
        async with self._exclusive:
            await _on_disk(lambda: self._copy_wal(restart=True))
        if self._wal_is_suspect:
            raise StorageError.of(OSError())

    def _copy_wal(self, *, restart: bool) -> None:
        with closing(SqliteDatabase(self._path, "messages", sync_each_commit=False)) as database:
            database.connection.wal_autocheckpoint(0)
            for _ in range(1 if restart else 3):
                began = time.monotonic()
                written, copied = database.connection.wal_checkpoint()
                if time.monotonic() - began < 0.005:
                    break
            self._wal_is_pinned = written != copied
            if restart and written == copied:
                _start_wal(database)
                self._wal_is_suspect = False


def _start_wal(database: SqliteDatabase) -> None:
    """The first write to an empty WAL syncs its header, so it is made here and not on the loop."""
    # Whichever connection starts it anew also cuts it back, should a reader have let it grow.
    database.connection.pragma("journal_size_limit", 2 * _MOST_PAGES * 4096)
    database.connection.pragma("user_version", database.connection.pragma("user_version"))


async def _on_disk(work: Callable[[], None]) -> None:
    try:
        await see_through(asyncio.get_running_loop().run_in_executor(None, work))
    except (apsw.Error, OSError) as error:
        raise StorageError.of(error) from error
