"""A channel's sample messages."""

import json
import os
from dataclasses import dataclass
from typing import Literal

from quayline.content import Content
from quayline.documents.base import Json
from quayline.documents.sample import CHECK_KEYS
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
    has_expect: bool = False
    has_stubs: bool = False
    checks_exportable: bool = True
    """The same as `exportable`, for its expect and stubs."""

    @property
    def about(self) -> dict[str, str]:
        return {"channelId": self.channel_id, "sampleId": self.id, "origin": self.origin}

    @property
    def check_keys(self) -> list[str]:
        return ["expect"] * self.has_expect + ["stubs"] * self.has_stubs


class Samples:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, channel_id: str) -> list[StoredSample]:
        rows = self._database.run(
            """SELECT channel_id, id, description, format, origin, added_by, exportable, is_text,
                length(body), expect IS NOT NULL, stubs IS NOT NULL, checks_exportable
            FROM samples WHERE channel_id = ? ORDER BY position""",
            (channel_id,),
        )
        return [StoredSample(*row) for row in rows]

    def body(self, sample: StoredSample) -> Content[bytes]:
        statement = "SELECT body FROM samples WHERE channel_id = ? AND id = ?"
        body = self._database.one(statement, (sample.channel_id, sample.id))
        return Content(body, "sample", sample.about, from_assistant=sample.origin == "mcp")

    def checks(self, sample: StoredSample) -> Content[Json]:
        """Its expect and stubs, as they were written."""
        statement = "SELECT expect, stubs FROM samples WHERE channel_id = ? AND id = ?"
        rows = self._database.run(statement, (sample.channel_id, sample.id))
        texts = (pair for row in rows for pair in zip(CHECK_KEYS, row, strict=True))
        checks = {key: json.loads(text) for key, text in texts if text}
        return Content(checks, "sample", sample.about, from_assistant=sample.origin == "mcp")

    def put_checks(self, sample: StoredSample, checks: Json) -> None:
        """Also stores the origin, which covers them."""
        texts = [json.dumps(checks[key]) if key in checks else None for key in CHECK_KEYS]
        self._database.run(
            """UPDATE samples SET expect = ?, stubs = ?, origin = ?, checks_exportable = ?
            WHERE channel_id = ? AND id = ?""",
            (*texts, sample.origin, int(sample.checks_exportable), sample.channel_id, sample.id),
        )

    def put(self, sample: StoredSample, body: bytes) -> None:
        """A new sample goes last, and a changed one keeps its place, expect and stubs."""
        last = "SELECT coalesce(max(position), 0) + 1 FROM samples WHERE channel_id = ?"
        self._database.run(
            """INSERT INTO samples (
                channel_id, id, position, description, format, origin, added_by, exportable,
                is_text, body
            ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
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
