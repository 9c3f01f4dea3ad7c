"""Views of SQLite files that other processes are writing, all as they were at one instant."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import apsw

from quayline.errors import UnavailableError
from quayline.storage.folder import create_privately

_PAGES_PER_STEP = 1024
_ATTEMPTS = 20
_MILLISECONDS_FOR_LOCK = 100


class Snapshot:
    """Writers go on while it is held, but cannot empty the WAL."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self._reader = _connect(path)
        self._wal_before = 0

    def begin(self) -> None:
        self._reader.execute("BEGIN")
        self.size = self._reader.pragma("page_count") * self._reader.pragma("page_size")
        self._wal_before = self._wal_size()

    @property
    def wal_growth(self) -> int:
        return max(self._wal_size() - self._wal_before, 0)

    def copy_to(self, target: Path) -> Iterator[int]:
        """Yields the bytes copied so far. The copy is not synced."""
        create_privately(target)
        with closing(apsw.Connection(str(target))) as copy:
            copy.pragma("journal_mode", "OFF")
            copy.pragma("synchronous", "OFF")
            with copy.backup("main", self._reader, "main") as backup:
                while not backup.step(_PAGES_PER_STEP):
                    yield self.size - self.size * backup.remaining // backup.page_count

    def close(self) -> None:
        self._reader.close()

    def _wal_size(self) -> int:
        return Path(f"{self.path}-wal").stat().st_size


def at_one_instant(list_files: Callable[[], list[Path]]) -> list[Snapshot]:
    """Writers wait only while the snapshots begin, and not for any copying.

    Snapshots of different moments could catch a message that has left one channel, and has not yet
    reached the next. No order avoids that, since hand-overs may go round in a circle.
    """
    for _ in range(_ATTEMPTS):
        with suppress(apsw.BusyError), ExitStack() as undo, ExitStack() as locks:
            paths = list_files()
            snapshots = [undo.enter_context(closing(Snapshot(path))) for path in paths]
            writers = [locks.enter_context(closing(_connect(path))) for path in paths]
            for writer in writers:
                writer.execute("BEGIN IMMEDIATE")
            if list_files() == paths:
                for snapshot in snapshots:
                    snapshot.begin()
                for writer in writers:  # sooner than closing would
                    writer.execute("ROLLBACK")
                undo.pop_all()
                return snapshots
        time.sleep(0.25)
    raise UnavailableError("the engine's files stay locked", remedy="try again later")


def _connect(path: Path) -> apsw.Connection:
    connection = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
    connection.set_busy_timeout(_MILLISECONDS_FOR_LOCK)
    connection.pragma("cache_size", 16)  # which also reads the schema, before anyone has to wait
    return connection
