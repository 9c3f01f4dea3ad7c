"""Reads a channel's file from outside its worker. Each query is short, so the WAL can empty."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from quayline.pipeline.outcomes import Incoming
from quayline.scripting.scope import Context
from quayline.storage.database import Row
from quayline.storage.pruning import PRUNING
from quayline.storage.store import Store

Queue = Literal["inbound", "outbound", "error", "completed", "discarded"]

CHUNK = 2000
_CHUNK_BYTES = 4 * 1024 * 1024
_LONG_QUEUE = 10 * CHUNK
_IN = "IN (SELECT value FROM json_each(?))"
_IS_FRAME = """(NOT EXISTS (SELECT 1 FROM routes WHERE routes.message_id = messages.id)
    AND EXISTS (SELECT 1 FROM messages AS child WHERE child.parent_id = messages.id))"""
_IDS_IN_QUEUE = {
    "inbound": """SELECT message_id FROM inbound UNION SELECT message_id FROM spawned
        UNION SELECT message_id FROM reruns""",
    "outbound": "SELECT DISTINCT message_id FROM outbound CROSS JOIN outputs ON id = output_id",
    "error": "SELECT DISTINCT message_id FROM errors",
    "discarded": "SELECT message_id FROM routes WHERE discarded_by IS NOT NULL",
}


@dataclass(frozen=True, kw_only=True)
class Filter:
    """The part of a search that needs no parsing."""

    queue: Queue | None = None
    since: float | None = None
    until: float | None = None
    error_kind: str | None = None
    error_node: str | None = None
    error_text: str | None = field(default=None, repr=False)
    arrivals_only: bool = False
    """Leave out what a split or a backfill made, and the frames of batches."""

    @property
    def wants_errors(self) -> bool:
        return bool(self.queue == "error" or self.error_kind or self.error_node or self.error_text)


class Summary(NamedTuple):
    id: int
    received_at: float
    parent_id: int | None
    queue: str


class Received(NamedTuple):
    """A message, with all that is needed to run it again."""

    id: int
    received_at: float
    parent_id: int
    metadata: str
    context: str
    path: str | None
    """The nodes that it went through, if it has run."""
    is_edited: bool
    body: bytes
    is_frame: bool = False

    @property
    def is_member(self) -> bool:
        """Of a frame. One that a script made has a parent too, and states its format."""
        return bool(self.parent_id) and not Context.of(self.context).format


class StoredMessages:
    def __init__(self, store: Store, channel_id: str) -> None:
        self.database = store.open("messages", channel_id)

    def close(self) -> None:
        self.database.close()

    @property
    def last_id(self) -> int:
        return int(self.database.one("SELECT max(id) FROM messages") or 0)

    @property
    def pruned_at(self) -> float:
        statement = "SELECT value FROM node_state WHERE node = ? AND key = 'at'"
        return float(self.database.one(statement, (PRUNING,)) or 0)

    def first_id_from(self, moment: float) -> int:
        """Ids rise with time, but for a clock that was set back."""
        statement = "SELECT received_at FROM messages WHERE id >= ? ORDER BY id LIMIT 1"
        ids = range(self.last_id + 1)
        return bisect_left(ids, moment, key=lambda each: self.database.one(statement, (each,)))

    def ids_below(self, below: int, wanted: Filter) -> list[int]:
        """The newest that could pass the filter."""
        queue = "error" if wanted.wants_errors else wanted.queue
        if queue in ("inbound", "outbound") and self._is_long(queue):
            queue = None  # it would be sorted whole for each page, and the newest are in it anyway
        source = _IDS_IN_QUEUE.get(queue or "", "SELECT id AS message_id FROM messages")
        statement = f"SELECT * FROM ({source}) AS ids WHERE message_id < ? ORDER BY 1 DESC LIMIT ?"
        return self._column(statement, below, CHUNK)

    def ids_after(self, after: int) -> list[int]:
        return self._column("SELECT id FROM messages WHERE id > ? ORDER BY 1 LIMIT ?", after, CHUNK)

    def existing(self, ids: Sequence[int]) -> list[int]:
        return self._column(f"SELECT id FROM messages WHERE id {_IN}", json.dumps(ids))

    def edited(self) -> list[int]:
        return self._column("SELECT message_id FROM edits")

    def before_edit(self, message_id: int) -> list[Incoming]:
        """Empty if nobody has edited it."""
        statement = """SELECT id, '', context, messages.body
            FROM messages JOIN edits ON message_id = id WHERE id = ?"""
        return list(map(Incoming._make, self.rows(statement, message_id)))

    def members(self, frame_id: int) -> list[int]:
        """Empty if it is no frame."""
        statement = f"""SELECT id FROM messages
            WHERE parent_id = (SELECT id FROM messages WHERE id = ? AND {_IS_FRAME})"""
        return self._column(statement, frame_id)

    def delivered(self, ids: Sequence[int]) -> list[int]:
        statement = f"""SELECT DISTINCT message_id FROM outputs JOIN responses ON output_id = id
            WHERE accepted = 1 AND message_id {_IN}"""
        return self._column(statement, json.dumps(ids))

    def first_errors(self, ids: Sequence[int]) -> dict[int, tuple[str, str, str]]:
        """The kind, node and text, for each of these that has an error."""
        statement = f"""SELECT message_id, kind, node, substr(text, 1, 1000) FROM errors
            WHERE message_id {_IN} ORDER BY id DESC"""
        rows = self.rows(statement, json.dumps(ids))
        return {number: (kind, node, text) for number, kind, node, text in rows}

    def summaries(self, ids: Sequence[int], wanted: Filter) -> list[Summary]:
        """Of those that pass the filter, newest first."""
        error = """EXISTS (SELECT 1 FROM errors WHERE errors.message_id = messages.id
            AND kind = coalesce(?, kind) AND node = coalesce(?, node)
            AND instr(lower(text), lower(coalesce(?, ''))) > 0)"""
        arrival = f"""NOT {_IS_FRAME} AND (context = ''
            OR coalesce(context ->> 'after', context ->> 'only') IS NULL)"""
        tests: list[tuple[object, str, Sequence[Any]]] = [
            (True, f"id {_IN}", [json.dumps(ids)]),
            (wanted.queue, "queue = ?", [wanted.queue]),
            (wanted.since is not None, "received_at >= ?", [wanted.since]),
            (wanted.until is not None, "received_at < ?", [wanted.until]),
            (wanted.wants_errors, error, [wanted.error_kind, wanted.error_node, wanted.error_text]),
            (wanted.arrivals_only, arrival, []),
        ]
        statement = f"""
            SELECT id, received_at, parent_id, queue
            FROM messages JOIN message_queues ON message_id = id
            WHERE {" AND ".join(test for applies, test, _ in tests if applies)} ORDER BY id DESC"""
        values = [value for applies, _, some in tests if applies for value in some]
        return list(map(Summary._make, self.database.run(statement, values)))

    def bodies(self, ids: Sequence[int]) -> list[Incoming]:
        """Of the first few, in the order given. A batch's frame, or a pruned message, is empty."""
        statement = f"""
            SELECT listed.value, '', coalesce(context, ''),
                CASE WHEN {_IS_FRAME} THEN x'' ELSE coalesce(edits.body, messages.body, x'') END
                AS body
            FROM json_each(?) AS listed LEFT JOIN messages ON messages.id = listed.value
            LEFT JOIN edits ON edits.message_id = messages.id ORDER BY listed.rowid"""
        return list(
            map(Incoming._make, self.database.up_to(_CHUNK_BYTES, statement, (json.dumps(ids),)))
        )

    def received(self, ids: Sequence[int]) -> list[Received]:
        """The first few of those that exist, oldest first, each as last corrected."""
        statement = f"""
            SELECT id, received_at, coalesce(parent_id, 0), metadata, context, path,
                edits.body IS NOT NULL, coalesce(edits.body, messages.body) AS body
            FROM messages LEFT JOIN routes ON routes.message_id = id
            LEFT JOIN edits ON edits.message_id = id WHERE id {_IN} ORDER BY id"""
        rows = self.database.up_to(_CHUNK_BYTES, statement, (json.dumps(ids),))
        return [Received(*row) for row in rows]

    def rows(self, statement: str, *parameters: Any) -> list[Row]:
        return self.database.run(statement, parameters)

    def _is_long(self, table: str) -> bool:
        return bool(self.rows(f"SELECT 1 FROM {table} LIMIT 1 OFFSET ?", _LONG_QUEUE))

    def _column(self, statement: str, *parameters: Any) -> list[int]:
        return [each for (each,) in self.rows(statement, *parameters)]
