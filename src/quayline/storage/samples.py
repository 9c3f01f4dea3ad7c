"""A channel's sample messages."""

import os
from dataclasses import dataclass
from typing import Literal

from quayline.content import Content
from quayline.storage.database import Database

Origin = Literal["mcp", "console"]


@dataclass(frozen=True)
class StoredSample:
    channel_id: str
    id: str
    description: str
    format: str
    origin: Origin
    added_by: str
    exportable: bool
    """It came through MCP or from an applied file, so it is no patient's."""
    is_text: bool
    """The body is UTF-8 text, which becomes bytes in the channel's character set when it runs."""
    size: int


class Samples:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, channel_id: str) -> list[StoredSample]:
        rows = self._database.run(
            """SELECT channel_id, id, description, format, origin, added_by, exportable, is_text,
                length(body)
            FROM samples WHERE channel_id = ? ORDER BY position""",
            (channel_id,),
        )
        return [StoredSample(*row) for row in rows]

    def body(self, sample: StoredSample) -> Content[bytes]:
        statement = "SELECT body FROM samples WHERE channel_id = ? AND id = ?"
        body = self._database.one(statement, (sample.channel_id, sample.id))
        about = {"channelId": sample.channel_id, "sampleId": sample.id, "origin": sample.origin}
        return Content(body, "sample", about, from_assistant=sample.origin == "mcp")

    def holds(self, sample: StoredSample, body: bytes) -> bool:
        statement = "SELECT body = ? FROM samples WHERE channel_id = ? AND id = ?"
        return bool(self._database.one(statement, (body, sample.channel_id, sample.id)))

    def put(self, sample: StoredSample, body: bytes) -> None:
        """A new sample goes last, and a changed one keeps its place."""
        last = "SELECT coalesce(max(position), 0) + 1 FROM samples WHERE channel_id = ?"
        self._database.run(
            """INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (channel_id, id) DO UPDATE SET
                description = excluded.description, format = excluded.format,
                origin = excluded.origin, added_by = excluded.added_by,
                exportable = excluded.exportable, is_text = excluded.is_text,
                body = excluded.body""",
            (
                *(sample.channel_id, sample.id, self._database.one(last, (sample.channel_id,))),
                *(sample.description, sample.format, sample.origin, sample.added_by),
                *(sample.exportable, sample.is_text, body),
            ),
        )

    def delete(self, sample: StoredSample) -> None:
        statement = "DELETE FROM samples WHERE channel_id = ? AND id = ?"
        self._database.run(statement, (sample.channel_id, sample.id))


def new_sample_id() -> str:
    return f"sample-{os.urandom(4).hex()}"
