"""The audit log's rows. `access/audit.py` chains them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from quayline.storage.database import Database, Row, StorageError


class AuditRow(NamedTuple):
    number: int
    entry: str
    mac: str


class AuditRows:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, "audit", sync_each_commit=True)
        self.database.connection.set_busy_timeout(250)  # the supervisor waits with it

    def append(self, row: AuditRow) -> None:
        self._run("INSERT INTO audit VALUES (?, ?, ?)", row)

    def last(self) -> AuditRow | None:
        rows = self._run("SELECT * FROM audit ORDER BY number DESC LIMIT 1")
        return AuditRow(*rows[0]) if rows else None

    def after(self, number: int) -> Iterator[AuditRow]:
        statement = "SELECT * FROM audit WHERE number > ? ORDER BY number LIMIT 1000"
        while rows := self._run(statement, (number,)):
            yield from map(AuditRow._make, rows)
            number = rows[-1][0]

    def _run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            return self.database.run(statement, parameters)
        except apsw.Error:  # someone has changed the file, or the disk has
            remedy = "restore it from a backup"
            raise StorageError("the audit log is damaged", remedy=remedy) from None
