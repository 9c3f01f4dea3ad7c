"""One channel's messages and queues. One process at a time writes them."""

import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from quayline.documents.nodes import SOURCE
from quayline.pipeline.failures import Failure
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.storage.database import Database, Row
from quayline.storage.message_file import MessageFile

_BATCH_COUNT = 64
_BATCH_BYTES = 512 * 1024


class Arrival(NamedTuple):
    body: bytes
    metadata: str
    """JSON."""
    failure: Failure | None = None
    is_batch: bool = False
    """A batch is kept only as the parent of its members."""
    members: Sequence["Arrival"] = ()


class Queued(NamedTuple):
    id: int
    message_id: int
    format: str
    body: bytes


@dataclass
class Counts:
    """Counted once when the file is opened and then kept in step, so that status scans nothing."""

    received: int = 0
    inbound: int = 0
    discarded: int = 0
    queued: Counter[str] = field(default_factory=Counter)
    """By destination: all that are waiting or delivered."""
    waiting: Counter[str] = field(default_factory=Counter)
    errors: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By kind and node."""

    def add_errors(self, failures: Sequence[Failure]) -> None:
        for failure in failures:
            self.errors[failure.facts.kind, failure.facts.node] += 1


class Queues:
    """Each method is one transaction, and raises `StorageError` if it stored nothing."""

    def __init__(self, path: Path) -> None:
        self.file = MessageFile(path)
        self.counts = Counts()
        self._last_output = 0

    async def load(self) -> None:
        database = await self.file.database()
        totals = database.run("SELECT name, node, count FROM totals")
        waiting = database.run("SELECT node, count(*) FROM outbound GROUP BY node")
        errors = database.run("SELECT kind, node, count(*) FROM errors GROUP BY kind, node")
        self._last_output = database.one("SELECT max(id) FROM outputs") or 0
        self.counts = Counts(
            received=database.one("SELECT max(id) FROM messages") or 0,
            inbound=database.one("SELECT count(*) FROM inbound"),
            discarded=sum(count for name, _, count in totals if name == "discarded"),
            queued=Counter({node: count for name, node, count in totals if name == "queued"}),
            waiting=Counter(dict(waiting)),
            errors=Counter({(kind, node): count for kind, node, count in errors}),
        )

    async def append(self, arrivals: Sequence[Arrival], bookmarks: Mapping[str, Any]) -> None:
        """Commit new messages. They are safe from a power loss only after `file.sync`."""
        database = await self.file.database()
        now, number = time.time(), self.counts.received
        messages: list[Row] = []
        inbound: list[Row] = []
        failed: list[tuple[int, Failure]] = []
        for arrival in arrivals:
            parent = None
            if arrival.is_batch:
                parent = number = number + 1
                messages.append((parent, now, None, arrival.metadata, arrival.body))
            for member in arrival.members if arrival.is_batch else [arrival]:
                number += 1
                messages.append((number, now, parent, member.metadata, member.body))
                if member.failure:
                    failed.append((number, member.failure))
                else:
                    inbound.append((number,))
        with database:
            database.run_many("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", messages)
            database.run_many("INSERT INTO inbound VALUES (?)", inbound)
            for message_id, failure in failed:
                _insert_error(database, message_id, None, failure)
            _set_state(database, SOURCE, bookmarks)
        self.counts.received = number
        self.counts.inbound += len(inbound)
        self.counts.add_errors([failure for _, failure in failed])

    async def next_inbound(self) -> list[Incoming]:
        statement = """
            SELECT id, body FROM inbound JOIN messages ON id = message_id
            ORDER BY message_id LIMIT ?"""
        rows = (await self.file.database()).up_to(_BATCH_BYTES, statement, (_BATCH_COUNT,))
        return list(map(Incoming._make, rows))

    async def record(self, outcomes: Sequence[Outcome], revision: str) -> None:
        """Take messages off the inbound queue, and store all that came of them."""
        database = await self.file.database()
        now = time.time()
        sent = [(each.message_id, output) for each in outcomes for output in each.outputs]
        outputs = [
            (number, message_id, output.node, now, output.format, output.body)
            for number, (message_id, output) in enumerate(sent, self._last_output + 1)
        ]
        queued = Counter([output.node for _, output in sent])
        discarded = Counter([each.discarded_by for each in outcomes if each.discarded_by])
        with database:
            database.run_many(
                "DELETE FROM inbound WHERE message_id = ?",
                [(each.message_id,) for each in outcomes],
            )
            database.run_many(
                "INSERT INTO routes VALUES (?, ?, ?, ?)",
                [
                    (each.message_id, revision, " ".join(each.path), each.discarded_by)
                    for each in outcomes
                ],
            )
            database.run_many("INSERT INTO outputs VALUES (?, ?, ?, ?, ?, ?)", outputs)
            database.run_many(
                "INSERT INTO outbound VALUES (?, ?)", [(row[2], row[0]) for row in outputs]
            )
            _add_totals(database, "queued", queued)
            _add_totals(database, "discarded", discarded)
            for outcome in outcomes:
                if outcome.failures or outcome.log:
                    _insert_notes(database, outcome)
        self._last_output += len(outputs)
        self.counts.inbound -= len(outcomes)
        self.counts.discarded += discarded.total()
        self.counts.queued.update(queued)
        self.counts.waiting.update(queued)
        self.counts.add_errors([failure for each in outcomes for failure in each.failures])

    async def next_outbound(self, node: str) -> list[Queued]:
        statement = """
            SELECT id, message_id, format, body FROM outbound JOIN outputs ON id = output_id
            WHERE outbound.node = ? ORDER BY output_id LIMIT ?"""
        rows = (await self.file.database()).up_to(_BATCH_BYTES, statement, (node, _BATCH_COUNT))
        return list(map(Queued._make, rows))

    async def settle(
        self,
        node: str,
        queued: Queued,
        attempts: int,
        response: bytes,
        failure: Failure | None,
        state: Mapping[str, Any],
    ) -> None:
        """Take an output off its queue: delivered or, with a failure, into the error queue."""
        database = await self.file.database()
        with database:
            database.run(
                """DELETE FROM outbound WHERE node = ? AND output_id = ?;
                INSERT INTO responses VALUES (?, ?, ?, ?, ?)""",
                (node, queued.id, queued.id, time.time(), failure is None, attempts, response),
            )
            if failure:
                _insert_error(database, queued.message_id, queued.id, failure)
                _add_totals(database, "queued", {node: -1})
            if state:
                _set_state(database, node, state)
        self.counts.waiting[node] -= 1
        if failure:
            self.counts.queued[node] -= 1
            self.counts.add_errors([failure])

    async def requeue(self, node: str, outputs: Sequence[int], state: Mapping[str, Any]) -> None:
        """Move outputs from the error queue back to their old places, ahead of later ones."""
        database = await self.file.database()
        kinds: list[str] = []
        with database:
            for output in outputs:
                statement = "DELETE FROM errors WHERE output_id = ? RETURNING kind"
                if kind := database.one(statement, (output,)):
                    database.run("INSERT INTO outbound VALUES (?, ?)", (node, output))
                    kinds.append(kind)
            _add_totals(database, "queued", {node: len(kinds)})
            _set_state(database, node, state)
        self.counts.queued[node] += len(kinds)
        self.counts.waiting[node] += len(kinds)
        self.counts.errors -= Counter((kind, node) for kind in kinds)

    async def state(self, node: str) -> dict[str, Any]:
        statement = "SELECT key, value FROM node_state WHERE node = ?"
        rows = (await self.file.database()).run(statement, (node,))
        return {key: json.loads(value) for key, value in rows}

    async def received(self, message_id: int) -> tuple[bytes, dict[str, str]]:
        statement = "SELECT body, metadata FROM messages WHERE id = ?"
        [(body, metadata)] = (await self.file.database()).run(statement, (message_id,))
        return body, json.loads(metadata)

    async def oldest(self, node: str) -> float | None:
        """When the message at the head of a queue joined it. The source's queue is the inbound."""
        database = await self.file.database()
        if node == SOURCE:
            statement = (
                "SELECT received_at FROM messages WHERE id = (SELECT min(message_id) FROM inbound)"
            )
            since: float | None = database.one(statement)
        else:
            head = "SELECT min(output_id) FROM outbound WHERE node = ?"
            since = database.one(f"SELECT queued_at FROM outputs WHERE id = ({head})", (node,))
        return since


def _insert_notes(database: Database, outcome: Outcome) -> None:
    for failure in outcome.failures:
        _insert_error(database, outcome.message_id, None, failure)
    database.run_many(
        "INSERT INTO log (time, level, node, text, message_id) VALUES (?, ?, ?, ?, ?)",
        [(*line, outcome.message_id) for line in outcome.log],
    )


def _insert_error(
    database: Database, message_id: int, output: int | None, failure: Failure
) -> None:
    facts = failure.facts
    known = {name: value for name, value in asdict(facts).items() if value is not None}
    database.run(
        """INSERT INTO errors (message_id, output_id, time, kind, node, facts, text, stack)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            *(message_id, output, time.time(), facts.kind.value, facts.node),
            *(json.dumps(known), failure.text, failure.stack),
        ),
    )


def _add_totals(database: Database, name: str, counts: Mapping[str, int]) -> None:
    for node, count in counts.items():
        database.run(
            """INSERT INTO totals VALUES (?, ?, ?)
            ON CONFLICT (name, node) DO UPDATE SET count = totals.count + excluded.count""",
            (name, node, count),
        )


def _set_state(database: Database, node: str, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        database.run("DELETE FROM node_state WHERE node = ? AND key = ?", (node, key))
        if value is not None:
            database.run("INSERT INTO node_state VALUES (?, ?, ?)", (node, key, json.dumps(value)))
