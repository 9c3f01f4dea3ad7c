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

_HEAD_LOST = "AUDIT_HEAD_LOST"
_BEGUN = "auditBegun"


@dataclass(frozen=True)
class _Head:
    number: int = 0
    mac: str = "0" * 64


class AuditLog:
    def __init__(self, folder: DataFolder, key: bytes, configuration: Configuration) -> None:
        # The configuration remembers the log, so that deleting all of it is no fresh start.
        begun = _BEGUN in configuration.settings()
        is_new = not (begun or folder.audit.exists() or folder.audit_head.exists())
        self._key = key
        self._head_file = folder.audit_head
        if is_new:
            write_privately(self._head_file, self._sealed(_Head()))
        if not begun:
            configuration.set_setting(_BEGUN, True)
        self.rows = AuditRows(folder.audit)
        last, head = self.rows.last(), self._stored_head()
        # A crash can leave the head one entry behind. A head that is ahead means a cut-off tail,
        # and going on from it keeps that gap in sight.
        in_database = _Head(last.number, last.mac) if last else _Head()
        self._head = max(head or _Head(), in_database, key=lambda each: each.number)
        if head is None:
            write_privately(self._head_file, b"")
            self._append({"type": _HEAD_LOST})

    def record(self, entry_type: str, caller: Caller, **details: Any) -> int:
        """Sync an entry, and give its number. `details` are ids and words from closed lists."""
        who = {
            "user": caller.user.name,
            "client": caller.client or caller.token_id,
            "via": caller.via,
        }
        return self._append({"type": entry_type, **who, "token": caller.token_id, **details})

    def entries(self, after: int) -> Iterator[dict[str, Any]]:
        for row in self.rows.after(after):
            try:
                yield {"number": row.number, **json.loads(row.entry)}
            except (TypeError, ValueError):
                yield {"number": row.number, "type": "UNREADABLE"}

    async def verify(self) -> tuple[int, list[str]]:
        """How many entries there are, and each sign that the log was changed."""
        problems, count, previous = [], 0, _Head()
        for row in self.rows.after(0):
            if row.number != previous.number + 1:
                problems.append(_missing(previous.number + 1, row.number - 1))
            elif row.mac != self._mac(previous.mac, row.number, row.entry):
                problems.append(f"entry {row.number} was changed")
            elif json.loads(row.entry)["type"] == _HEAD_LOST:
                problems.append(f"the head was lost before entry {row.number}, so some may be gone")
            count, previous = count + 1, _Head(row.number, row.mac)
            if count % 1000 == 0:
                await asyncio.sleep(0)  # a long log must not hold up other calls
        head = self._stored_head()
        if head is None:
            problems.append("the record of the latest entry is missing or was changed")
        if previous.number < self._head.number:
            problems.append(_missing(previous.number + 1, self._head.number))
        elif previous != self._head:
            problems.append(f"entry {previous.number} is not the one that was written last")
        return count, problems

    def _append(self, details: dict[str, Any]) -> int:
        entry = json.dumps(
            {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **details}
        )
        number = self._head.number + 1
        row = AuditRow(number, entry, self._mac(self._head.mac, number, entry))
        try:
            self.rows.append(row)
            self._head = _Head(number, row.mac)
            self._write_head()
        except (StorageError, OSError):
            remedy = "ask an administrator to check the engine's disk"
            raise AuditUnavailableError("the audit log cannot be written", remedy=remedy) from None
        return number

    def _write_head(self) -> None:
        """In place and within one sector, so that it is written whole or not at all."""
        descriptor = os.open(self._head_file, os.O_WRONLY)
        try:
            os.write(descriptor, self._sealed(self._head))
            system.sync_file(descriptor)
        finally:
            os.close(descriptor)

    def _stored_head(self) -> _Head | None:
        try:
            sealed = self._head_file.read_bytes()
            number, mac, _ = sealed.decode().split()
            head = _Head(int(number), mac)
        except (OSError, ValueError):
            return None
        return head if hmac.compare_digest(sealed, self._sealed(head)) else None

    def _sealed(self, head: _Head) -> bytes:
        return f"{head.number:020} {head.mac} {self._mac(head.mac, head.number, 'head')}\n".encode()

    def _mac(self, previous: str, number: int, entry: str) -> str:
        return hmac.digest(self._key, f"{previous} {number} {entry}".encode(), "sha256").hex()


def _missing(first: int, last: int) -> str:
    return (
        f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"
    )
