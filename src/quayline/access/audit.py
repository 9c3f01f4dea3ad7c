"""The audit log: entries chained by an HMAC, whose key and latest head are outside the database."""

import asyncio
import hmac
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from quayline import system
from quayline.access.callers import Caller
from quayline.errors import AuditUnavailableError
from quayline.storage.audit import AuditRow, AuditRows
from quayline.storage.configuration import Configuration
from quayline.storage.database import StorageError
from quayline.storage.folder import DataFolder, write_privately
from quayline.storage.store import store_of

HEAD_LOST = "AUDIT_HEAD_LOST"
HEAD_IS_MISSING = "the record of the latest entry is missing or was changed"
_BEGUN = "auditBegun"


@dataclass(frozen=True)
class Head:
    number: int = 0
    mac: str = "0" * 64


class AuditLog:
    def __init__(self, folder: DataFolder, key: bytes, configuration: Configuration) -> None:
        self._key = key
        self._head_file = folder.audit_head
        # The configuration remembers the log, so that deleting all of it is no fresh start.
        begun = _BEGUN in configuration.settings()
        self._open(folder, is_new=not begun)
        if not begun:
            configuration.set_setting(_BEGUN, True)

    def _open(self, folder: DataFolder, *, is_new: bool) -> None:
        if is_new and not (folder.audit.exists() or folder.audit_head.exists()):
            write_privately(self._head_file, self._sealed(Head()))
        self.rows = AuditRows(store_of(folder))
        last, head = self.rows.last(), self._stored_head()
        # A crash can leave the head one entry behind. A head that is ahead means a cut-off tail,
        # and going on from it keeps that gap in sight.
        in_database = Head(last.number, last.mac) if last else Head()
        self._head = max(head or Head(), in_database, key=lambda each: each.number)
        if head is None:
            write_privately(self._head_file, b"")
            self._append({"type": HEAD_LOST})

    def record(self, entry_type: str, caller: Caller, **details: Any) -> int:
        """Sync an entry, and give its number. `details` are ids and words from closed lists."""
        who = {
            "user": caller.user.name,
            "client": caller.client or caller.token_id,
            "via": caller.via,
        }
        return self._append({"type": entry_type, **who, "token": caller.token_id, **details})

    def entries(self, after: int) -> Iterator[dict[str, Any]]:
        return map(entry_of, self.rows.after(after))

    async def verify(self) -> tuple[int, list[str]]:
        """How many entries there are, and each sign that the log was changed."""
        problems, count, previous = [], 0, Head()
        for row in self.rows.after(0):
            if row.number != previous.number + 1:
                problems.append(missing(previous.number + 1, row.number - 1))
            elif row.mac != self._mac(previous.mac, row.number, row.entry):
                problems.append(f"entry {row.number} was changed")
            elif json.loads(row.entry)["type"] == HEAD_LOST:
                problems.append(f"the head was lost before entry {row.number}, so some may be gone")
            count, previous = count + 1, Head(row.number, row.mac)
            if count % 1000 == 0:
                await asyncio.sleep(0)  # a long log must not hold up other calls
        return count, problems + self._problems_at_end(previous)

    def _problems_at_end(self, last: Head) -> list[str]:
        problems = [] if self._stored_head() else [HEAD_IS_MISSING]
        if last.number < self._head.number:
            problems.append(missing(last.number + 1, self._head.number))
        elif last != self._head:
            problems.append(f"entry {last.number} is not the one that was written last")
        return problems

    def _append(self, details: dict[str, Any]) -> int:
        try:
            self._head = self._store(details)
            self._write_head()
        except (StorageError, OSError) as error:
            cause, what = "the audit log cannot be written", "disk"
            if isinstance(error, StorageError) and "database" in error.cause:
                cause, what = f"{cause}, as {error.cause}", "database"
            remedy = f"ask an administrator to check the engine's {what}"
            raise AuditUnavailableError(cause, remedy=remedy) from None
        return self._head.number

    def _store(self, details: dict[str, Any]) -> Head:
        return self._add_after(self._head, details)

    def _add_after(self, head: Head, details: dict[str, Any]) -> Head:
        entry = json.dumps(
            {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **details}
        )
        row = AuditRow(head.number + 1, entry, self._mac(head.mac, head.number + 1, entry))
        self.rows.append(row)
        return Head(row.number, row.mac)

    def _write_head(self) -> None:
        """In place and within one sector, so that it is written whole or not at all."""
        descriptor = os.open(self._head_file, os.O_WRONLY)
        try:
            os.write(descriptor, self._sealed(self._head))
            system.sync_file(descriptor)
        finally:
            os.close(descriptor)

    def _stored_head(self) -> Head | None:
        try:
            return self._unsealed(self._head_file.read_bytes())
        except OSError:
            return None

    def _unsealed(self, sealed: bytes) -> Head | None:
        try:
            number, mac, _ = sealed.decode().split()
            head = Head(int(number), mac)
        except ValueError:
            return None
        return head if hmac.compare_digest(sealed, self._sealed(head)) else None

    def _sealed(self, head: Head) -> bytes:
        return f"{head.number:020} {head.mac} {self._mac(head.mac, head.number, 'head')}\n".encode()

    def _mac(self, previous: str, number: int, entry: str) -> str:
        return hmac.digest(self._key, f"{previous} {number} {entry}".encode(), "sha256").hex()


def entry_of(row: AuditRow) -> dict[str, Any]:
    try:
        return {"number": row.number, **json.loads(row.entry)}
    except (TypeError, ValueError):
        return {"number": row.number, "type": "UNREADABLE"}


def missing(first: int, last: int) -> str:
    return (
        f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"
    )
