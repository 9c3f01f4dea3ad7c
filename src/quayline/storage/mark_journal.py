"""The file beside a channel's in which the marks of deliveries wait for a commit.

Each mark must be with the kernel before its lane's next send, or a kill would repeat more than one
message. A commit writes two pages for that and a journal entry a few bytes, so a run of deliveries
is journalled, and then committed as one. Neither is synced.
"""

import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from quayline.storage.database import MARKING, Database, Mark, StorageError

ENDING = "-marks"

_VERSION = 1
_HEAD = struct.Struct("!BII")
"""The version, and the length and checksum of the rest."""
_FIELDS = struct.Struct("!qdI")
"""The output, the time and the attempts. The response follows."""


class MarkJournal:
    """Entries are overwritten from the start. An old one that shows past the new is harmless."""

    def __init__(self, database: Path) -> None:
        self.pending: list[Mark] = []
        self._path = Path(f"{database}{ENDING}")
        self._descriptor: int | None = None
        self._end = 0

    def add(self, mark: Mark) -> None:
        rest = _FIELDS.pack(mark.output_id, mark.time, mark.attempts) + mark.response
        entry = _HEAD.pack(_VERSION, len(rest), zlib.crc32(rest)) + rest
        try:
            if self._descriptor is None:
                self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            end = self._end
            while entry:
                written = os.pwrite(self._descriptor, entry, end)
                end, entry = end + written, entry[written:]
        except OSError as error:
            raise StorageError.of(error) from error
        self._end = end
        self.pending.append(mark)

    def commit(self, database: Database, more: Sequence[Mark] = ()) -> None:
        if rows := [mark.row() for mark in (*self.pending, *more)]:
            with database:
                database.run_many(MARKING, rows)
        self.pending, self._end = [], 0

    def close(self) -> None:
        """A response may hold patient data, so the file goes, unless `recover` will need it."""
        if self._descriptor is not None:
            os.close(self._descriptor)
            if not self.pending:
                self._path.unlink(missing_ok=True)
        self.pending, self._descriptor, self._end = [], None, 0

    def recover(self, database: Database) -> None:
        """Commit what a killed writer left. A power loss may have taken the outputs themselves."""
        if not self._path.exists():
            return
        statement = "SELECT node, rank FROM outputs WHERE id = ? AND queued_at <= ?"
        marks = [
            Mark(node, rank, output_id, time, attempts, response)
            for output_id, time, attempts, response in _entries(self._path.read_bytes())
            for node, rank in database.run(statement, (output_id, time))
        ]
        self.commit(database, marks)
        self._path.unlink()


def _entries(data: bytes) -> Iterator[tuple[int, float, int, bytes]]:
    at = 0
    while (start := at + _HEAD.size) < len(data):
        version, length, checksum = _HEAD.unpack_from(data, at)
        rest, at = data[start : start + length], start + length
        if version != _VERSION or len(rest) < _FIELDS.size or zlib.crc32(rest) != checksum:
            return
        output_id, time, attempts = _FIELDS.unpack_from(rest)
        yield output_id, time, attempts, rest[_FIELDS.size :]
