"""One channel's messages, queues and cache. One process at a time writes them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from quayline.documents.nodes import SOURCE
from quayline.pipeline.failures import Failure
from quayline.pipeline.intake import Member
from quayline.pipeline.outcomes import Incoming, Outcome, Output
from quayline.storage.message_file import MessageFile
from quayline.storage.pruning import PRUNING
from quayline.storage.reruns import Reruns
from quayline.storage.writes import APART, Counts, Writes

BATCH_COUNT = 64
_BATCH_BYTES = 512 * 1024
_MOST_RESPONSES_KEPT = 20
_INCOMING = "SELECT id, metadata, context, body FROM messages"
_AS_EDITED = """SELECT id, metadata, context, coalesce(edits.body, messages.body)
    FROM messages LEFT JOIN edits ON edits.message_id = id"""
_NEXT = {
    "spawned": f"{_INCOMING} JOIN spawned ON id = message_id ORDER BY position LIMIT ?",
    "reruns": """SELECT id, metadata, context, coalesce(edits.body, messages.body)
        FROM reruns CROSS JOIN messages ON id = reruns.message_id
        LEFT JOIN edits ON edits.message_id = id ORDER BY rank, reruns.message_id LIMIT ?""",
    "inbound": f"{_INCOMING} JOIN inbound ON id = message_id ORDER BY message_id LIMIT ?",
}
_QUEUED = """SELECT id, message_id, outputs.rank, outputs.order_key, queued_at, outputs.node,
    format, context, body FROM"""
# What was spawned by a resubmitted message also has a place further up the queues.
_FIRST_UNROUTED_RANK = """SELECT min(rank) FROM (
    SELECT min(rank) AS rank FROM reruns UNION ALL
    SELECT context ->> 'root' FROM messages
    WHERE id = (SELECT message_id FROM spawned ORDER BY position LIMIT 1))"""
_NO_BOUND = 2**62

NodeStates = Mapping[str, Mapping[str, Any]]


class Arrival(NamedTuple):
    """Unless it is its one member, a frame is kept only as its members' parent."""

    frame: bytes
    metadata: str
    members: Sequence[Member]
    outcome: Outcome | None = None


class Queued(NamedTuple):
    id: int
    message_id: int
    rank: int
    order_key: int
    queued_at: float
    node: str
    format: str
    context: str
    body: bytes

    @property
    def output(self) -> Output:
        return Output(self.node, self.format, self.context, self.body)


class Delivery(NamedTuple):
    """What came of sending one output."""

    response: bytes = b""
    failure: Failure | None = None
    outcome: Outcome | None = None
    """Of the response script."""
    holds_key: bool = False


class Queues:
    """Each method is one transaction, and raises `StorageError` if it stored nothing."""

    def __init__(self, path: Path) -> None:
        self.file = MessageFile(path)
        self.counts = Counts()
        self.rewinds = 0
        """Rises when messages return to their old places, which outdates what was read ahead."""
        self._taken_from = "inbound"

    async def load(self) -> None:
        last = await self.state(PRUNING)  # an id is never used again, even once it is pruned
        database = await self.file.database()
        totals = database.run("SELECT name, node, count FROM totals")
        waiting = database.run("SELECT node, count(*) FROM outbound GROUP BY node")
        errors = database.run("SELECT kind, node, count(*) FROM errors GROUP BY kind, node")
        self.counts = Counts(
            received=max(database.one("SELECT max(id) FROM messages") or 0, last.get("message", 0)),
            last_output=max(
                database.one("SELECT max(id) FROM outputs") or 0, last.get("output", 0)
            ),
            reruns=database.one("SELECT count(*) FROM reruns"),
            first_spawned=database.one("SELECT min(position) FROM spawned") or 0,
            inbound=database.one("SELECT count(*) FROM inbound"),
            spawned=database.one("SELECT count(*) FROM spawned"),
            discarded=sum(count for name, _, count in totals if name == "discarded"),
            pruned=last.get("count", 0),
            queued=Counter({node: count for name, node, count in totals if name == "queued"}),
            waiting=Counter(dict(waiting)),
            errors=Counter({(kind, node): count for kind, node, count in errors}),
        )

    async def append(self, arrivals: Sequence[Arrival], states: NodeStates) -> list[list[int]]:
        """Commit new messages, which are safe from a power loss only after `file.sync`.

        Gives the ids of each arrival's members.
        """
        database = await self.file.database()
        writes, numbers = Writes(self.counts), []
        for frame, metadata, members, outcome in arrivals:
            is_own_member = len(members) == 1 and members[0].body == frame
            parent = None if is_own_member else writes.add_message(None, metadata, "", frame)
            ids = [
                writes.add_message(parent, metadata, each.context, each.body) for each in members
            ]
            for number, member in zip(ids, members, strict=True):
                if member.failure:
                    writes.add_error(number, None, member.failure)
                else:
                    writes.enqueue(number)
            if outcome:
                writes.add_effects(parent or ids[0], outcome)
            for number, member in zip(ids, members, strict=True):
                if member.outcome:
                    writes.add_effects(number, member.outcome)
            numbers.append(ids)
        for node, values in states.items():
            writes.set_state(node, values)
        writes.commit(database)
        return numbers

    async def next_inbound(self, most: int) -> list[Incoming]:
        """Spawned messages while there are any, then resubmitted ones, then new ones."""
        database = await self.file.database()
        queue = self._taken_from = self._first_queue
        rows = database.up_to(_BATCH_BYTES, _NEXT[queue], (most,))
        return list(map(Incoming._make, rows))

    async def record(self, outcomes: Sequence[Outcome], revision: str) -> None:
        """Take what `next_inbound` gave off its queue, and store all that came of it."""
        database = await self.file.database()
        writes = Writes(self.counts)
        queue = self._taken_from
        if queue == "reruns":
            outcomes = list(map(Reruns(database, writes).remainder, outcomes))
        setattr(writes, queue, -len(outcomes))
        taken = writes.rows[f"DELETE FROM {queue} WHERE message_id = ?"]
        routes = writes.rows["INSERT OR REPLACE INTO routes VALUES (?, ?, ?, ?)"]
        for outcome in outcomes:
            message_id = outcome.message_id
            taken.append((message_id,))
            routes.append((message_id, revision, " ".join(outcome.path), outcome.discarded_by))
            for output in outcome.outputs:
                writes.add_output(message_id, output, outcome.root or message_id, outcome.order_key)
            for failure in outcome.failures:
                writes.add_error(message_id, None, failure)
            if outcome.discarded_by:
                writes.discarded[outcome.discarded_by] += 1
            if outcome.log or outcome.changes:
                writes.add_effects(message_id, outcome, apart=False)
        writes.commit(database)

    async def record_aside(self, outcome: Outcome) -> None:
        """The log and changes of a script outside the graph."""
        database = await self.file.database()
        writes = Writes(self.counts)
        writes.add_effects(outcome.message_id, outcome)
        writes.commit(database)

    async def next_outbound(self, node: str, lanes: int = 1) -> list[Queued]:
        """The first outputs, but for those behind a held key or a resubmitted message."""
        statement = f"""{_QUEUED} outbound CROSS JOIN outputs ON id = output_id
            WHERE outbound.node = ?1 AND outbound.rank <= ?3 AND outbound.order_key NOT IN
                (SELECT held_key FROM errors WHERE node = ?1 AND held_key IS NOT NULL)
            ORDER BY outbound.rank, output_id LIMIT ?2"""
        database = await self.file.database()
        may_be_overtaking = self.counts.reruns or self.counts.spawned
        last = (may_be_overtaking and database.one(_FIRST_UNROUTED_RANK)) or _NO_BOUND
        rows = database.up_to(_BATCH_BYTES * lanes, statement, (node, BATCH_COUNT * lanes, last))
        return list(map(Queued._make, rows))

    async def awaits_rerun(self, node: str) -> bool:
        """Whether a resubmitted message may yet take a place before some that wait."""
        if not (self.counts.reruns or self.counts.spawned):
            return False
        statement = f"SELECT 1 FROM outbound WHERE node = ? AND rank > ({_FIRST_UNROUTED_RANK})"
        return bool((await self.file.database()).one(f"{statement} LIMIT 1", (node,)))

    async def waiting_ids(self, node: str, most: int, highest: int = _NO_BOUND) -> list[int]:
        statement = """SELECT output_id FROM outbound WHERE node = ? AND output_id <= ?
            ORDER BY rank, output_id LIMIT ?"""
        rows = (await self.file.database()).run(statement, (node, highest, most))
        return [each for (each,) in rows]

    async def of_other_keys(self, outputs: Sequence[int], key: int) -> list[int]:
        database, statement = await self.file.database(), "SELECT order_key FROM outputs WHERE id=?"
        return [each for each in outputs if database.one(statement, (each,)) != key]

    async def output(self, output_id: int) -> Queued:
        [row] = (await self.file.database()).run(f"{_QUEUED} outputs WHERE id = ?", (output_id,))
        return Queued._make(row)

    async def settle(
        self, settled: Sequence[Queued], delivery: Delivery, attempts: int, state: Mapping[str, Any]
    ) -> None:
        """Take outputs off their queue: delivered or, with a failure, into the error queue."""
        database = await self.file.database()
        writes, (response, failure, outcome, holds_key) = Writes(self.counts), delivery
        statement = """DELETE FROM outbound WHERE node = ? AND rank = ? AND output_id = ?;
            INSERT OR REPLACE INTO responses VALUES (?, ?, ?, ?, ?)"""
        for queued in settled:
            answer = (queued.id, writes.now, failure is None, attempts, response)
            writes.rows[statement].append((queued.node, queued.rank, queued.id, *answer))
            writes.waiting[queued.node] -= 1
            if failure:
                key = queued.order_key if holds_key else None
                owner = _adopt(writes, queued) if queued.context == APART else queued.message_id
                writes.add_error(owner, queued.id, failure, key)
                writes.queued[queued.node] -= 1
        if outcome:
            writes.add_effects(settled[0].message_id, outcome)
        if state:
            writes.set_state(settled[0].node, state)
        writes.commit(database)

    async def keep_response(self, queued: Queued, delivery: Delivery, attempts: int) -> None:
        """Of a try that is to be repeated."""
        database = await self.file.database()
        writes = Writes(self.counts)
        if delivery.response and attempts <= _MOST_RESPONSES_KEPT:
            row = (queued.id, writes.now, attempts, delivery.response)
            writes.rows["INSERT OR REPLACE INTO responses VALUES (?, ?, 0, ?, ?)"].append(row)
        if delivery.outcome:
            writes.add_effects(queued.message_id, delivery.outcome)
        writes.commit(database)

    async def held_outputs(self, node: str) -> list[int]:
        """The rejected outputs whose keys wait for them."""
        statement = "SELECT output_id FROM errors WHERE node = ? AND held_key IS NOT NULL"
        return [each for (each,) in (await self.file.database()).run(statement, (node,))]

    async def release(
        self, node: str, outputs: Sequence[int], state: Mapping[str, Any], *, resend: bool
    ) -> None:
        """Rejected outputs go back to their old places, or stay as errors that hold nothing."""
        database = await self.file.database()
        writes = Writes(self.counts)
        statement = """
            SELECT errors.id, kind, rank, order_key
            FROM errors JOIN outputs ON outputs.id = output_id
            WHERE output_id = ? AND errors.message_id NOT IN (SELECT message_id FROM reruns)"""
        for output in outputs:
            for error_id, kind, rank, key in database.run(statement, (output,)):
                if resend:
                    writes.remove_error(error_id, kind, node)
                    writes.queue_output(node, rank, output, key)
                else:
                    writes.rows["UPDATE errors SET held_key = NULL WHERE id = ?"].append(
                        (error_id,)
                    )
        writes.set_state(node, state)
        writes.commit(database)
        self.rewinds += 1

    async def set_state(self, node: str, values: Mapping[str, Any]) -> None:
        await self.append([], {node: values})

    async def state(self, node: str) -> dict[str, Any]:
        statement = "SELECT key, value FROM node_state WHERE node = ?"
        rows = (await self.file.database()).run(statement, (node,))
        return {key: json.loads(value) for key, value in rows}

    async def incoming(self, message_id: int) -> Incoming:
        statement = f"{_AS_EDITED} WHERE id = ?"
        [row] = (await self.file.database()).run(statement, (message_id,))
        return Incoming._make(row)

    async def cached(self, key: str) -> str | None:
        statement = "SELECT value FROM cache WHERE key = ?"
        value: str | None = (await self.file.database()).one(statement, (key,))
        return value

    async def cache_keys(self) -> list[str]:
        return [key for (key,) in (await self.file.database()).run("SELECT key FROM cache")]

    async def spawners(self) -> Counter[str]:
        """How many messages of each mapping have yet to go on from it."""
        statement = "SELECT node, count(*) FROM spawned GROUP BY node"
        return Counter(dict((await self.file.database()).run(statement)))

    async def oldest(self, node: str) -> float | None:
        """When the message at the head of a queue joined it. The source's queue is the inbound."""
        database = await self.file.database()
        if node == SOURCE:
            head = f"SELECT min(message_id) FROM {self._first_queue}"
            since: float | None = database.one(
                f"SELECT received_at FROM messages WHERE id = ({head})"
            )
        else:
            head = "SELECT output_id FROM outbound WHERE node = ? ORDER BY rank, output_id LIMIT 1"
            since = database.one(f"SELECT queued_at FROM outputs WHERE id = ({head})", (node,))
        return since

    @property
    def _first_queue(self) -> str:
        return next((name for name in _NEXT if getattr(self.counts, name)), "inbound")


def _adopt(writes: Writes, queued: Queued) -> int:
    """A failed hand-over from outside the graph becomes a message, so that it can be worked."""
    message_id = writes.add_message(queued.message_id or None, "{}", APART, queued.body)
    statement = "UPDATE outputs SET message_id = ? WHERE id = ?"
    writes.rows[statement].append((message_id, queued.id))
    return message_id
