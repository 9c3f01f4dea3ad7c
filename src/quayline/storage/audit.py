"""The audit log's rows. `access/audit.py` chains them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import apsw

from quayline.storage.database import DamagedError, Row, StorageError
from quayline.storage.store import Store


class AuditRow(NamedTuple):
    number: int
    entry: str
    mac: str


class AuditRows:
    def __init__(self, store: Store) -> None:
        self.database = store.open("audit")

    def append(self, row: AuditRow) -> None:
        self._run("INSERT INTO audit VALUES (?, ?, ?)", row)

    def last(self) -> AuditRow | None:
        rows = self._run("SELECT * FROM audit ORDER BY number DESC LIMIT 1")
        return AuditRow(*rows[0]) if rows else None

    def mac_of(self, number: int) -> str | None:
        rows = self._run("SELECT mac FROM audit WHERE number = ?", (number,))
        return rows[0][0] if rows else None

    def shared_head(self) -> bytes:
        rows = self._run("SELECT sealed FROM head")
        return rows[0][0] if rows else b""

    def set_shared_head(self, sealed: bytes) -> None:
        self._run("INSERT OR REPLACE INTO head VALUES (1, ?)", (sealed,))

    def after(self, number: int) -> Iterator[AuditRow]:
        statement = "SELECT * FROM audit WHERE number > ? ORDER BY number LIMIT 1000"
        while rows := self._run(statement, (number,)):
            yield from map(AuditRow._make, rows)
            number = rows[-1][0]

    def holding(self, text: str, after: int, through: int, most: int) -> list[AuditRow]:
        statement = """SELECT * FROM audit WHERE number > ? AND number <= ? AND instr(entry, ?) > 0
            ORDER BY number LIMIT ?"""
        return list(map(AuditRow._make, self._run(statement, (after, through, text, most))))

    def ahead(self, after: int, count: int) -> int | None:
        """The number of the row that many further on, if the log is that long."""
        statement = "SELECT number FROM audit WHERE number > ? ORDER BY number LIMIT 1 OFFSET ?"
        rows = self._run(statement, (after, count - 1))
        return rows[0][0] if rows else None

    def _run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            return self.database.run(statement, parameters)
        except (apsw.Error, DamagedError):  # someone has changed the file, or the disk has
            remedy = "restore it from a backup"
            raise StorageError("the audit log is damaged", remedy=remedy) from None
