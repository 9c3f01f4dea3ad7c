"""Opens an SQLite file at this release's schema, and gives transactions on it."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw

from quayline.errors import UnavailableError
from quayline.storage.database import Database, Row, StorageError, migrations
from quayline.storage.folder import create_privately


class SqliteDatabase(Database):
    def __init__(self, path: Path, kind: str, *, sync_each_commit: bool) -> None:
        try:
            create_privately(path)
            self.connection = apsw.Connection(str(path))
            self.connection.set_busy_timeout(5000)
            # Or a statement with a bound LIMIT is compiled anew each time that it runs.
            self.connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
            self.connection.pragma("journal_mode", "WAL")
            self.connection.pragma("synchronous", "FULL" if sync_each_commit else "NORMAL")
            self.connection.pragma("fullfsync", True)
            self.connection.pragma("foreign_keys", True)
            self._migrate(path, kind)
        except (apsw.CorruptError, apsw.NotADBError):
            remedy = "restore it from a backup"
            raise UnavailableError("the file is damaged", place=path.name, remedy=remedy) from None
        except (apsw.Error, OSError) as error:
            raise StorageError.of(error) from error

    def _migrate(self, path: Path, kind: str) -> None:
        scripts = migrations(kind)
        version = self.connection.pragma("user_version")
        if version > len(scripts):
            cause = "a newer release of Quayline wrote this file"
            raise UnavailableError(cause, place=path.name, remedy="upgrade Quayline")
        for number, script in enumerate(scripts[version:], version + 1):
            with self:
                if self.connection.pragma("user_version") < number:  # another process may be first
                    self.run(script)
                    self.connection.pragma("user_version", number)

    def _begin(self) -> None:
        self.run("BEGIN IMMEDIATE")

    def _end(self, *, commit: bool) -> None:
        try:
            if commit:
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

    def close(self) -> None:
        self.connection.close()


_DISK_FAULTS = (
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.FullError,
    apsw.IOError,
    apsw.ReadOnlyError,
)
