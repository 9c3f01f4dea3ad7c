"""One channel's messages, queues and cache. One process at a time writes them."""

import json
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from quayline.documents.nodes import SOURCE
from quayline.pipeline.failures import Failure
from quayline.pipeline.intake import Member
from quayline.pipeline.outcomes import Incoming, Outcome, Output
from quayline.storage.database import MARKING, ChannelFile, Mark, Row, StorageError
from quayline.storage.inbound_tail import BATCH_BYTES
from quayline.storage.pruning import PRUNING
from quayline.storage.reruns import Reruns
from quayline.storage.writes import APART, Counts, Writes

BATCH_COUNT = 256
_MOST_RESPONSES_KEPT = 20
_INCOMING = "SELECT id, metadata, context, body FROM"
_AS_EDITED = "SELECT id, metadata, context, coalesce(edits.body, messages.body) AS body FROM"
_NEXT = {
    "spawned": f"{_INCOMING} spawned CROSS JOIN messages ON id = message_id"
    " ORDER BY position LIMIT ?",
    "reruns": f"""{_AS_EDITED} reruns CROSS JOIN messages ON id = reruns.message_id
        LEFT JOIN edits ON edits.message_id = id ORDER BY rank, reruns.message_id LIMIT ?""",
    "inbound": f"{_INCOMING} inbound CROSS JOIN messages ON id = message_id"
    " ORDER BY message_id LIMIT ?",
}
_QUEUED = """SELECT id, message_id, outputs.rank, outputs.order_key, queued_at, outputs.node,
    format, context, body FROM"""
# What was spawned by a resubmitted message also has a place further up the queues.
_FIRST_UNROUTED_RANK = """SELECT min(rank) FROM (
    SELECT min(rank) AS rank FROM reruns UNION ALL
    SELECT CAST(context ->> 'root' AS INTEGER) FROM messages
    WHERE id = (SELECT message_id FROM spawned ORDER BY position LIMIT 1)) AS ranks"""
_NO_BOUND = 2**62

NodeStates = Mapping[str, Mapping[str, Any]]


class Arrival(NamedTuple):
    """Unless it is its one member, a frame is kept only as its members' parent."""

    frame: bytes
    metadata: str
    members: Sequence[Member] | None = None
    """None if its source has split it off already."""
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


class Turn:
    """Within `async with`, the counts are right and nobody else numbers or moves anything."""

    def __init__(self, queues: "Queues") -> None:
        self._queues = queues

    async def __aenter__(self) -> Writes:
        queues = self._queues
        await queues.file.take_turn()
        if queues.file.is_lost:
            try:
                await queues.claim()
            except BaseException:
                queues.file.end_turn()
                raise
        return Writes(queues.file, queues.counts)

    async def __aexit__(self, *_: object) -> None:
        self._queues.file.end_turn()


class Queues:
    """Each method is one transaction, and raises `StorageError` if it may have stored nothing."""

    def __init__(self, file: ChannelFile) -> None:
        self.file = file
        self.counts = Counts()
        self.rewinds = 0
        """Rises when messages return to their old places, which outdates what was read ahead."""
        self.loads = 0
        """Rises when the counts are read anew. Whatever else was read before may be wrong too."""
        self.on_load: Callable[[], None] = lambda: None
        self._taken_from = ""

    def turn(self) -> Turn:
        return Turn(self)

    async def load(self) -> None:
        self.file.is_lost = True
        await self.recover()

    async def recover(self) -> None:
        """After a commit whose answer was lost, or a crash of the database, count afresh."""
        if self.file.is_lost:
            async with self.turn():
                pass

    async def claim(self) -> None:
        """The caller has the turn."""
        self.loads += 1
        self.rewinds += 1
        self._taken_from = ""
        try:
            await self.file.claim()
            self.counts = await _counted(self.file)
        except BaseException:
            self.file.is_lost = True
            raise
        self.on_load()

    async def read(self, statement: str, *parameters: Any, size: int = 0) -> list[Row]:
        async with self.turn():
            return await self.file.read(statement, parameters, size)

    async def one(self, statement: str, *parameters: Any) -> Any:
        async with self.turn() as writes:
            return await writes.one(statement, parameters)

    async def append(self, arrivals: Sequence[Arrival], states: NodeStates) -> list[list[int]]:
        """Commit new messages, which are safe from a power loss only after `file.sync`.

        Gives the ids of each arrival's members.
        """
        async with self.turn() as writes:
            numbers = [_add_arrival(writes, each) for each in arrivals]
            for node, values in states.items():
                writes.set_state(node, values)
            await writes.commit()
        return numbers

    async def next_inbound(self, most: int) -> list[Incoming]:
        """Spawned messages while there are any, then resubmitted ones, then new ones."""
        async with self.turn():
            queue = self._taken_from = self._first_queue
            if queue == "inbound" and len(tail := self.counts.inbound_tail) == self.counts.inbound:
                return tail.first(most)
            rows = await self.file.read(_NEXT[queue], (most,), BATCH_BYTES)
        return list(map(Incoming._make, rows))

    async def record(self, outcomes: Sequence[Outcome], revision: str) -> bool:
        """Take what `next_inbound` gave off its queue, and store all that came of it.

        False if there has been a load since: those that are still queued will be given again.
        """
        async with self.turn() as writes:
            if not (queue := self._taken_from):
                return False
            if queue == "reruns":
                reruns = Reruns(writes)
                outcomes = [await reruns.remainder(each) for each in outcomes]
            _add_routes(writes, queue, outcomes, revision)
            await writes.commit()
        return True

    async def record_aside(self, outcome: Outcome) -> None:
        """The log and changes of a script outside the graph."""
        async with self.turn() as writes:
            writes.add_effects(outcome.message_id, outcome)
            await writes.commit()

    async def next_outbound(
        self, node: str, lanes: int = 1, most: int = BATCH_COUNT
    ) -> list[Queued]:
        """The first outputs, `most` for each lane, but none behind a held key or a rerun."""
        statement = f"""{_QUEUED} outbound CROSS JOIN outputs ON id = output_id
            WHERE outbound.node = ?1 AND outbound.rank <= ?3 AND outbound.order_key NOT IN
                (SELECT held_key FROM errors WHERE node = ?1 AND held_key IS NOT NULL)
            ORDER BY outbound.rank, output_id LIMIT ?2"""
        async with self.turn() as writes:
            may_be_overtaking = self.counts.reruns or self.counts.spawned
            last = (may_be_overtaking and await writes.one(_FIRST_UNROUTED_RANK)) or _NO_BOUND
            wanted = (node, most * lanes, last)
            rows = await self.file.read(statement, wanted, BATCH_BYTES * lanes)
        return list(map(Queued._make, rows))

    async def awaits_rerun(self, node: str) -> bool:
        """Whether a resubmitted message may yet take a place before some that wait."""
        if not (self.counts.reruns or self.counts.spawned):
            return False
        statement = f"SELECT 1 FROM outbound WHERE node = ? AND rank > ({_FIRST_UNROUTED_RANK})"
        return bool(await self.one(f"{statement} LIMIT 1", node))

    async def waiting_ids(self, node: str, most: int, highest: int = _NO_BOUND) -> list[int]:
        statement = """SELECT output_id FROM outbound WHERE node = ? AND output_id <= ?
            ORDER BY rank, output_id LIMIT ?"""
        rows = await self.read(statement, node, highest, most)
        return [each for (each,) in rows]

    async def of_other_keys(self, outputs: Sequence[int], key: int) -> list[int]:
        statement = "SELECT order_key FROM outputs WHERE id=?"
        return [each for each in outputs if await self.one(statement, each) != key]

    async def output(self, output_id: int) -> Queued:
        return Queued._make(_only(await self.read(f"{_QUEUED} outputs WHERE id = ?", output_id)))

    async def settle(
        self,
        settled: Sequence[Queued],
        delivery: Delivery,
        attempts: int,
        state: Mapping[str, Any],
        loads: int,
        *,
        more_follow: bool = False,
    ) -> None:
        """Take outputs off their queue: delivered or, with a failure, into the error queue.

        `loads` is as it was before they were read. After a crash their ids could be others'.
        """
        now, counts = time.time(), self.counts
        if more_follow:  # the clock may have been set back, and recovery drops a mark that is early
            now = max(now, settled[0].queued_at)
        marks = [Mark(it.node, it.rank, it.id, now, attempts, delivery.response) for it in settled]
        if self.file.is_lost or delivery.failure or delivery.outcome or state:
            async with self.turn() as writes:
                self._require_current(loads)
                writes.rows[MARKING] += (each.row(accepted=not delivery.failure) for each in marks)
                _add_consequences(writes, settled, delivery, state)
                await writes.commit()
        else:
            self._require_current(loads)
            await self.file.mark(marks, more_follow=more_follow)
            counts.waiting[settled[0].node] -= len(settled)

    async def keep_response(self, queued: Queued, delivery: Delivery, attempts: int) -> None:
        """Of a try that is to be repeated."""
        async with self.turn() as writes:
            if delivery.response and attempts <= _MOST_RESPONSES_KEPT:
                row = (queued.id, writes.now, attempts, delivery.response)
                writes.rows["INSERT OR REPLACE INTO responses VALUES (?, ?, 0, ?, ?)"].append(row)
            if delivery.outcome:
                writes.add_effects(queued.message_id, delivery.outcome)
            await writes.commit()

    async def held_outputs(self, node: str) -> list[int]:
        """The rejected outputs whose keys wait for them."""
        statement = "SELECT output_id FROM errors WHERE node = ? AND held_key IS NOT NULL"
        return await self._glance(statement, node)

    async def release(
        self, node: str, outputs: Sequence[int], state: Mapping[str, Any], *, resend: bool
    ) -> None:
        """Rejected outputs go back to their old places, or stay as errors that hold nothing."""
        statement = """
            SELECT errors.id, kind, rank, order_key
            FROM errors JOIN outputs ON outputs.id = output_id WHERE output_id = ?
                AND NOT EXISTS (SELECT 1 FROM reruns WHERE reruns.message_id = errors.message_id)"""
        letting_go = "UPDATE errors SET held_key = NULL WHERE id = ?"
        async with self.turn() as writes:
            for output in outputs:
                for error_id, kind, rank, key in await writes.read(statement, (output,)):
                    if resend:
                        writes.remove_error(error_id, kind, node)
                        writes.queue_output(node, rank, output, key)
                    else:
                        writes.rows[letting_go].append((error_id,))
            writes.set_state(node, state)
            await writes.commit()
        self.rewinds += 1

    async def set_state(self, node: str, values: Mapping[str, Any]) -> None:
        await self.append([], {node: values})

    async def state(self, node: str) -> dict[str, Any]:
        async with self.turn():
            return await _state(self.file, node)

    async def incoming(self, message_id: int) -> Incoming:
        statement = f"{_AS_EDITED} messages LEFT JOIN edits ON edits.message_id = id WHERE id = ?"
        return Incoming._make(_only(await self.read(statement, message_id)))

    async def cached(self, key: str) -> str | None:
        statement = "SELECT value FROM cache WHERE key = ?"
        value: str | None = await self.one(statement, key)
        return value

    async def cache_keys(self) -> list[str]:
        return [key for (key,) in await self.read("SELECT key FROM cache")]

    async def spawners(self) -> Counter[str]:
        """How many messages of each mapping have yet to go on from it."""
        statement = "SELECT node, count(*) FROM spawned GROUP BY node"
        return Counter(dict(await self.read(statement)))

    async def oldest(self, node: str) -> float | None:
        """When the message at the head of a queue joined it. The source's queue is the inbound."""
        if node == SOURCE:
            head = f"SELECT min(message_id) FROM {self._first_queue}"
            since = await self._glance(f"SELECT received_at FROM messages WHERE id = ({head})")
        else:
            head = "SELECT output_id FROM outbound WHERE node = ? ORDER BY rank, output_id LIMIT 1"
            since = await self._glance(f"SELECT queued_at FROM outputs WHERE id = ({head})", node)
        return since[0] if since else None

    async def _glance(self, statement: str, *parameters: Any) -> list[Any]:
        async with self.turn():
            return [each for (each,) in await self.file.glance(statement, parameters)]

    @property
    def _first_queue(self) -> str:
        return next((name for name in _NEXT if getattr(self.counts, name)), "inbound")

    def _require_current(self, loads: int) -> None:
        if loads != self.loads:
            raise _outdated()


def _outdated() -> StorageError:
    return StorageError("the engine's database was away", remedy="try again")


def _only(rows: list[Row]) -> Row:
    """What was read a moment ago is missing only if the database has lost it in a crash."""
    if not rows:
        raise _outdated()
    return rows[0]


async def _state(file: ChannelFile, node: str) -> dict[str, Any]:
    rows = await file.read("SELECT key, value FROM node_state WHERE node = ?", (node,))
    return {key: json.loads(value) for key, value in rows}


async def _counted(file: ChannelFile) -> Counts:
    last = await _state(file, PRUNING)  # an id is never used again, even once it is pruned
    totals = await file.read("SELECT name, node, count FROM totals")
    waiting = await file.read("SELECT node, count(*) FROM outbound GROUP BY node")
    errors = await file.read("SELECT kind, node, count(*) FROM errors GROUP BY kind, node")
    [(message, output, position, reruns, inbound, spawned)] = await file.read(
        """SELECT (SELECT max(id) FROM messages), (SELECT max(id) FROM outputs),
        (SELECT min(position) FROM spawned), (SELECT count(*) FROM reruns),
        (SELECT count(*) FROM inbound), (SELECT count(*) FROM spawned)"""
    )
    return Counts(
        received=max(message or 0, last.get("message", 0)),
        last_output=max(output or 0, last.get("output", 0)),
        reruns=reruns,
        first_spawned=position or 0,
        inbound=inbound,
        spawned=spawned,
        discarded=sum(count for name, _, count in totals if name == "discarded"),
        pruned=last.get("count", 0),
        queued=Counter({node: count for name, node, count in totals if name == "queued"}),
        waiting=Counter(dict(waiting)),
        errors=Counter({(kind, node): count for kind, node, count in errors}),
    )


def _add_arrival(writes: Writes, arrival: Arrival) -> list[int]:
    frame, metadata, members, outcome = arrival
    if members is None:
        return [writes.add_inbound(None, metadata, "", frame)]
    is_own_member = len(members) == 1 and members[0].body == frame
    parent = None if is_own_member else writes.add_message(None, metadata, "", frame)
    ids = []
    for body, failure, context, _ in members:
        if failure:
            ids.append(writes.add_message(parent, metadata, context, body))
            writes.add_error(ids[-1], None, failure)
        else:
            ids.append(writes.add_inbound(parent, metadata, context, body))
    if outcome:
        writes.add_effects(parent or ids[0], outcome)
    for number, member in zip(ids, members, strict=True):
        if member.outcome:
            writes.add_effects(number, member.outcome)
    return ids


def _add_routes(writes: Writes, queue: str, outcomes: Sequence[Outcome], revision: str) -> None:
    setattr(writes, queue, -len(outcomes))
    taken = writes.rows[f"DELETE FROM {queue} WHERE message_id = ?"]
    verb = "INSERT OR REPLACE" if queue == "reruns" else "INSERT"
    routes = writes.rows[f"{verb} INTO routes VALUES (?, ?, ?, ?)"]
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


def _add_consequences(
    writes: Writes, settled: Sequence[Queued], delivery: Delivery, state: Mapping[str, Any]
) -> None:
    _, failure, outcome, holds_key = delivery
    for queued in settled:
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


def _adopt(writes: Writes, queued: Queued) -> int:
    """A failed hand-over from outside the graph becomes a message, so that it can be worked."""
    message_id = writes.add_message(queued.message_id or None, "{}", APART, queued.body)
    statement = "UPDATE outputs SET message_id = ? WHERE id = ?"
    writes.rows[statement].append((message_id, queued.id))
    return message_id
