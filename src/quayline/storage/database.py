"""Opens an SQLite file at this release's schema, and gives transactions on it."""

import errno
from collections.abc import Iterable, Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from types import TracebackType
from typing import Any

import apsw

from quayline.errors import UnavailableError
from quayline.storage.folder import create_privately

Row = tuple[Any, ...]


class StorageError(UnavailableError):
    """The disk is full or failing. Nothing of the failed transaction was stored."""

    @classmethod
    def of(cls, error: BaseException) -> "StorageError":
        full = isinstance(error, apsw.FullError) or getattr(error, "errno", None) == errno.ENOSPC
        cause = "the engine's disk is full" if full else "the engine cannot write to its disk"
        return cls(cause, remedy="free some space or mend the disk; work then resumes alone")


class Database:
    """`with database:` is a transaction, and may nest."""

    def __init__(self, path: Path, schema: str, *, sync_each_commit: bool) -> None:
        self._depth = 0
        try:
            create_privately(path)
            self.connection = apsw.Connection(str(path))
            self.connection.set_busy_timeout(5000)
            self.connection.pragma("journal_mode", "WAL")
            self.connection.pragma("synchronous", "FULL" if sync_each_commit else "NORMAL")
            self.connection.pragma("fullfsync", True)
            self.connection.pragma("foreign_keys", True)
            self._migrate(path, schema)
        except (apsw.CorruptError, apsw.NotADBError):
            remedy = "restore it from a backup"
            raise UnavailableError("the file is damaged", place=path.name, remedy=remedy) from None
        except (apsw.Error, OSError) as error:
            raise StorageError.of(error) from error

    def _migrate(self, path: Path, schema: str) -> None:
        """The version of a file is the number of migrations that it has had."""
        folder = files(__package__).joinpath("migrations", schema)
        migrations = sorted(folder.iterdir(), key=lambda file: file.name)
        version = self.connection.pragma("user_version")
        if version > len(migrations):
            cause = "a newer release of Quayline wrote this file"
            raise UnavailableError(cause, place=path.name, remedy="upgrade Quayline")
        for number, migration in enumerate(migrations[version:], version + 1):
            with self:
                if self.connection.pragma("user_version") < number:  # another process may be first
                    self.run(migration.read_text())
                    self.connection.pragma("user_version", number)

    def __enter__(self) -> None:
        if not self._depth:
            self.run("BEGIN IMMEDIATE")
        self._depth += 1

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._depth -= 1
        if self._depth:
            return
        try:
            if error is None:
                self.run("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.run("ROLLBACK")

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            return self.connection.execute(statement, parameters).fetchall()
        except _DISK_FAULTS as error:
            raise StorageError.of(error) from error

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            self.connection.executemany(statement, rows)
        except _DISK_FAULTS as error:
            raise StorageError.of(error) from error

    def up_to(self, size: int, statement: str, parameters: Sequence[Any]) -> list[Row]:
        """The first rows, until the bytes in their last columns add up to `size`."""
        rows = []
        try:
            with closing(self.connection.execute(statement, parameters)) as cursor:
                for row in cursor:
                    rows.append(row)
                    size -= len(row[-1])
                    if size <= 0:
                        break
        except _DISK_FAULTS as error:
            raise StorageError.of(error) from error
        return rows

    def one(self, statement: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(statement, parameters)
        return rows[0][0] if rows else None

    def close(self) -> None:
        self.connection.close()


_DISK_FAULTS = (
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.FullError,
    apsw.IOError,
    apsw.ReadOnlyError,
)
