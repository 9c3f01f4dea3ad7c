"""SQLite, through APSW. It runs inside the engine, so it is kept to its one file."""

import math
from collections import deque
from pathlib import Path
from typing import Any

import apsw

from quayline.connections.base import Query, away
from quayline.connections.database import failures
from quayline.connections.database.session import Session
from quayline.connections.database.values import Table, bound, too_large
from quayline.errors import InvalidError, QuaylineError
from quayline.file_paths import outside

# Others move temporary files, stop syncing, or limit the memory of the engine's own store.
_HARMLESS_PRAGMAS = {
    "data_version",
    "foreign_key_check",
    "foreign_key_list",
    "index_info",
    "index_list",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
    "user_version",
}
_NO_FILE = (
    "the SQLite file cannot be opened",
    "check its path and permissions; to start a new database, make an empty file",
)
_OUTAGES: dict[type, failures.Words] = {
    apsw.BusyError: failures.LOCKED,
    apsw.CantOpenError: _NO_FILE,
    apsw.CorruptError: ("the SQLite file is damaged", "restore it from a backup"),
    apsw.FullError: failures.EXHAUSTED,
    apsw.InterruptError: failures.TOO_SLOW,
    apsw.IOError: ("the SQLite file cannot be read or written", "check its disk"),
    apsw.NotADBError: ("the file is not an SQLite database", "check its path in url"),
    apsw.PermissionsError: _NO_FILE,
    apsw.ProtocolError: failures.LOCKED,
    apsw.ReadOnlyError: failures.READ_ONLY,
}
# SQLite has no SQLSTATE, so these are the standard's for the same faults.
_STATES = {apsw.AuthError: "42501", apsw.ConstraintError: "23000", apsw.MismatchError: "22000"}


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    is_harmful = action == apsw.SQLITE_PRAGMA and str(subject).lower() not in _HARMLESS_PRAGMAS
    # VACUUM INTO attaches its target too.
    return apsw.SQLITE_DENY if is_harmful or action == apsw.SQLITE_ATTACH else apsw.SQLITE_OK


class Driver(Session):
    _connection: apsw.Connection

    def connect(self) -> None:
        target = self.target
        try:
            self._path: Path = outside(target.data_folder, target.location.database)
        except InvalidError as error:
            raise away("settings", error.cause, error.remedy) from None
        if not self._path.is_file():
            raise away("connect", *_NO_FILE)
        self._inode = self._path.stat().st_ino
        connection = apsw.Connection(str(self._path), flags=apsw.SQLITE_OPEN_READWRITE)
        self._connection = connection
        connection.set_busy_timeout(math.ceil(target.timeout_seconds * 1000))
        connection.set_progress_handler(lambda: self.is_abandoned, 100_000)
        connection.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
        connection.limit(apsw.SQLITE_LIMIT_LENGTH, target.limits.message_bytes)
        connection.execute("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
        connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
        connection.authorizer = _authorize

    def begin(self) -> None:
        if self._path.stat().st_ino != self._inode:  # a new file was moved into its place
            raise FileNotFoundError
        self._connection.execute("BEGIN")

    def execute(self, query: Query, table: Table) -> int:
        statements = 0

        def on_statement(cursor: apsw.Cursor, sql: str, values: Any) -> bool:
            nonlocal statements
            statements += cursor.has_vdbe  # a comment after the last semicolon has none
            if statements > 1:
                raise failures.refusal("42000", "a query holds one statement")
            if cursor.has_vdbe:
                table.name_columns(name for name, _ in cursor.get_description())
            return True

        before = self._connection.total_changes()
        cursor = self._connection.cursor()
        cursor.exec_trace = on_statement
        for row in cursor.execute(*bound(query, "?")):
            table.add(row)
        return self._connection.changes() if self._connection.total_changes() > before else 0

    def repeat(self, query: Query) -> None:
        sql, _ = bound(query, "?")
        deque(self._connection.executemany(sql, query.repeats), maxlen=0)

    def end(self, *, commit: bool) -> None:
        if self._connection.in_transaction:
            self._connection.execute("COMMIT" if commit else "ROLLBACK")

    def disconnect(self) -> None:
        self._connection.close(True)

    def explain(self, error: Exception) -> QuaylineError | None:
        if isinstance(error, apsw.TooBigError):
            return too_large(self.target.limits)
        if type(error) in _OUTAGES:
            return away(self.stage, *_OUTAGES[type(error)])
        if isinstance(error, apsw.Error):
            return failures.refusal(_STATES.get(type(error), "42000"), str(error))
        return None
