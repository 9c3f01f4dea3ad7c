"""Gathers the rows of one transaction on a channel's file, and keeps its counts in step."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from quayline.documents.nodes import SOURCE
from quayline.pipeline.failures import Failure
from quayline.pipeline.outcomes import Outcome, Output
from quayline.scripting.changes import CacheWrite, HandOver, NewMessage, Reply
from quayline.storage.database import ChannelFile, Row
from quayline.storage.inbound_tail import InboundTail

HAND_OVER = "@"
"""Starts the name of the queue for `qie.sendToChannelQueue`, which no node's id can."""

APART = '{"after": "@"}'
"""The context of a hand-over that a script outside the graph made, which no rerun makes again."""

_ADD_MESSAGE = "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)"
_ADD_TOTAL = """INSERT INTO totals VALUES (?, ?, ?)
    ON CONFLICT (name, node) DO UPDATE SET count = totals.count + excluded.count"""
_ADD_ERROR = """INSERT INTO errors
    (message_id, output_id, time, kind, node, held_key, facts, text, stack)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"""
_ADD_LOG = "INSERT INTO log (time, level, node, text, message_id) VALUES (?, ?, ?, ?, ?)"


@dataclass
class Counts:
    """Counted once when the file is opened and then kept in step, so that status scans nothing."""

    received: int = 0
    last_output: int = 0
    first_spawned: int = 0
    inbound: int = 0
    spawned: int = 0
    reruns: int = 0
    discarded: int = 0
    pruned: int = 0
    queued: Counter[str] = field(default_factory=Counter)
    """By destination: all that are waiting or delivered."""
    waiting: Counter[str] = field(default_factory=Counter)
    errors: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By kind and node."""
    inbound_tail: InboundTail = field(default_factory=InboundTail)

    @property
    def unrouted(self) -> int:
        return self.inbound + self.spawned + self.reruns


class Writes:
    """Made and committed within one turn, since it numbers rows from the counts."""

    def __init__(self, file: ChannelFile, counts: Counts) -> None:
        self.read = file.read
        self._file = file
        self.now = time.time()
        self.rows: defaultdict[str, list[Row]] = defaultdict(list)
        self.inbound = self.spawned = self.reruns = 0
        self.queued: defaultdict[str, int] = defaultdict(int)
        self.waiting: defaultdict[str, int] = defaultdict(int)
        self.discarded: defaultdict[str, int] = defaultdict(int)
        self.errors: defaultdict[tuple[str, str], int] = defaultdict(int)
        self._counts = counts
        self._message, self._output = counts.received, counts.last_output
        self._first_spawned = counts.first_spawned
        self._enqueued: list[Row] = []
        self._cache: dict[str, CacheWrite] = {}

    async def one(self, statement: str, parameters: Row = ()) -> Any:
        """The first column of the first row, or None. What is not yet committed is not seen."""
        rows = await self.read(statement, parameters)
        return rows[0][0] if rows else None

    def add_message(self, parent: int | None, metadata: str, context: str, body: bytes) -> int:
        self._message += 1
        row = (self._message, self.now, parent, metadata, context, body)
        self.rows[_ADD_MESSAGE].append(row)
        return self._message

    def add_inbound(self, parent: int | None, metadata: str, context: str, body: bytes) -> int:
        message_id = self.add_message(parent, metadata, context, body)
        self._enqueued.append(self.rows[_ADD_MESSAGE][-1])
        self.rows["INSERT INTO inbound VALUES (?)"].append((message_id,))
        self.inbound += 1
        return message_id

    def add_output(self, message_id: int, output: Output, rank: int, key: int) -> None:
        self._output += 1
        row = (self._output, message_id, output.node, rank, key, self.now, *output[1:])
        self.rows["INSERT INTO outputs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"].append(row)
        self.queue_output(output.node, rank, self._output, key)

    def queue_output(self, node: str, rank: int, output_id: int, key: int) -> None:
        self.rows["INSERT INTO outbound VALUES (?, ?, ?, ?)"].append((node, rank, output_id, key))
        self.queued[node] += 1
        self.waiting[node] += 1

    def remove_error(self, error_id: int, kind: str, node: str) -> None:
        self.rows["DELETE FROM errors WHERE id = ?"].append((error_id,))
        self.errors[kind, node] -= 1

    def add_note(self, message_id: int, text: str) -> None:
        self.rows[_ADD_LOG].append((self.now, "info", SOURCE, text, message_id))

    def add_error(
        self, message_id: int, output_id: int | None, failure: Failure, held_key: int | None = None
    ) -> None:
        facts = failure.facts
        known = json.dumps(
            {key: value for key, value in asdict(facts).items() if value is not None}
        )
        row = (message_id, output_id, self.now, facts.kind.value, facts.node, held_key, known)
        self.rows[_ADD_ERROR].append((*row, failure.text, failure.stack))
        self.errors[facts.kind, facts.node] += 1

    def add_effects(self, message_id: int, outcome: Outcome, *, apart: bool = True) -> None:
        """An outcome's log and changes. A scheduled script's have the message id 0."""
        self.rows[_ADD_LOG] += [(*line, message_id or None) for line in outcome.log]
        self._first_spawned -= len(outcome.spawned)
        position = self._first_spawned
        for change in outcome.changes:
            match change:
                case NewMessage(body, metadata, context, None):
                    self.add_inbound(message_id or None, metadata, context, body)
                case NewMessage(body, metadata, context, node):
                    child = self.add_message(message_id, metadata, context, body)
                    self.rows["INSERT INTO spawned VALUES (?, ?, ?)"].append(
                        (position, child, node)
                    )
                    position += 1
                    self.spawned += 1
                case CacheWrite(key):
                    self._cache[key] = change
                case HandOver(channel_id, format_name, body):
                    output = Output(HAND_OVER + channel_id, format_name, APART * apart, body)
                    self.add_output(
                        message_id, output, outcome.root or message_id or self._message, 0
                    )
                case Reply(body):
                    self.rows["INSERT OR IGNORE INTO replies VALUES (?, ?)"].append(
                        (message_id, body)
                    )

    def set_state(self, node: str, values: Mapping[str, Any]) -> None:
        for key, value in values.items():
            if value is None:
                self.rows["DELETE FROM node_state WHERE node = ? AND key = ?"].append((node, key))
            else:
                row = (node, key, json.dumps(value))
                self.rows["INSERT OR REPLACE INTO node_state VALUES (?, ?, ?)"].append(row)

    async def commit(self, *, erasing: bool = False) -> None:
        rows = self.rows
        for key, write in self._cache.items():
            if write.value is None:
                rows["DELETE FROM cache WHERE key = ?"].append((key,))
            else:
                rows["INSERT OR REPLACE INTO cache VALUES (?, ?, ?)"].append(write)
        for name, totals in (("queued", self.queued), ("discarded", self.discarded)):
            for node, count in totals.items():
                rows[_ADD_TOTAL].append((name, node, count))
        counts = self._counts
        numbered = self._message - counts.received, self._output - counts.last_output
        spawned = self._first_spawned - counts.first_spawned
        await self._file.write(rows, erasing=erasing)
        # By differences, since a delivery's mark may run beside another transaction.
        counts.received += numbered[0]
        counts.last_output += numbered[1]
        counts.first_spawned += spawned
        counts.inbound += self.inbound
        counts.inbound_tail.follow(self._enqueued, counts.inbound)
        counts.spawned += self.spawned
        counts.reruns += self.reruns
        counts.discarded += sum(self.discarded.values())
        for node, count in self.queued.items():
            counts.queued[node] += count
        for node, count in self.waiting.items():
            counts.waiting[node] += count
        if self.errors:
            counts.errors += Counter(self.errors)
