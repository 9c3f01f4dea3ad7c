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
from quayline.storage.writes import Counts, Writes

BATCH_COUNT = 64
_BATCH_BYTES = 512 * 1024
_INCOMING = "SELECT id, metadata, context, body FROM"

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


class Queues:
    """Each method is one transaction, and raises `StorageError` if it stored nothing."""

    def __init__(self, path: Path) -> None:
        self.file = MessageFile(path)
        self.counts = Counts()

    async def load(self) -> None:
        database = await self.file.database()
        totals = database.run("SELECT name, node, count FROM totals")
        waiting = database.run("SELECT node, count(*) FROM outbound GROUP BY node")
        errors = database.run("SELECT kind, node, count(*) FROM errors GROUP BY kind, node")
        self.counts = Counts(
            received=database.one("SELECT max(id) FROM messages") or 0,
            last_output=database.one("SELECT max(id) FROM outputs") or 0,
            first_spawned=database.one("SELECT min(position) FROM spawned") or 0,
            inbound=database.one("SELECT count(*) FROM inbound"),
            spawned=database.one("SELECT count(*) FROM spawned"),
            discarded=sum(count for name, _, count in totals if name == "discarded"),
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
        """Spawned messages, while there are any."""
        if self.counts.spawned:
            statement = f"{_INCOMING} spawned JOIN messages ON id = message_id ORDER BY position"
        else:
            statement = f"{_INCOMING} inbound JOIN messages ON id = message_id ORDER BY message_id"
        rows = (await self.file.database()).up_to(_BATCH_BYTES, f"{statement} LIMIT ?", (most,))
        return list(map(Incoming._make, rows))

    async def record(self, outcomes: Sequence[Outcome], revision: str) -> None:
        """Take what `next_inbound` gave off its queue, and store all that came of it."""
        database = await self.file.database()
        writes = Writes(self.counts)
        queue = "spawned" if self.counts.spawned else "inbound"
        setattr(writes, queue, -len(outcomes))
        taken = writes.rows[f"DELETE FROM {queue} WHERE message_id = ?"]
        routes = writes.rows["INSERT OR REPLACE INTO routes VALUES (?, ?, ?, ?)"]
        for outcome in outcomes:
            message_id = outcome.message_id
            taken.append((message_id,))
            routes.append((message_id, revision, " ".join(outcome.path), outcome.discarded_by))
            for output in outcome.outputs:
                writes.add_output(message_id, output)
            for failure in outcome.failures:
                writes.add_error(message_id, None, failure)
            if outcome.discarded_by:
                writes.discarded[outcome.discarded_by] += 1
            if outcome.log or outcome.changes:
                writes.add_effects(message_id, outcome)
        writes.commit(database)

    async def record_aside(self, outcome: Outcome) -> None:
        """The log and changes of a script outside the graph."""
        database = await self.file.database()
        writes = Writes(self.counts)
        writes.add_effects(outcome.message_id, outcome)
        writes.commit(database)

    async def next_outbound(self, node: str) -> list[Queued]:
        statement = """
            SELECT id, message_id, queued_at, outputs.node, format, context, body
            FROM outbound JOIN outputs ON id = output_id
            WHERE outbound.node = ? ORDER BY output_id LIMIT ?"""
        rows = (await self.file.database()).up_to(_BATCH_BYTES, statement, (node, BATCH_COUNT))
        return list(map(Queued._make, rows))

    async def settle(
        self, queued: Queued, delivery: Delivery, attempts: int, state: Mapping[str, Any]
    ) -> None:
        """Take an output off its queue: delivered or, with a failure, into the error queue."""
        database = await self.file.database()
        writes, (response, failure, outcome) = Writes(self.counts), delivery
        statement = """DELETE FROM outbound WHERE node = ? AND output_id = ?;
            INSERT INTO responses VALUES (?, ?, ?, ?, ?)"""
        answer = (queued.id, writes.now, failure is None, attempts, response)
        writes.rows[statement].append((queued.node, queued.id, *answer))
        writes.waiting[queued.node] -= 1
        if failure:
            writes.add_error(queued.message_id, queued.id, failure)
            writes.queued[queued.node] -= 1
        if outcome:
            writes.add_effects(queued.message_id, outcome)
        writes.set_state(queued.node, state)
        writes.commit(database)

    async def requeue(self, node: str, outputs: Sequence[int], state: Mapping[str, Any]) -> None:
        """Move outputs from the error queue back to their old places, ahead of later ones."""
        database = await self.file.database()
        writes = Writes(self.counts)
        for output in outputs:
            if kind := database.one("SELECT kind FROM errors WHERE output_id = ?", (output,)):
                writes.rows["DELETE FROM errors WHERE output_id = ?"].append((output,))
                writes.errors[kind, node] -= 1
                writes.queue_output(node, output)
        writes.set_state(node, state)
        writes.commit(database)

    async def state(self, node: str) -> dict[str, Any]:
        statement = "SELECT key, value FROM node_state WHERE node = ?"
        rows = (await self.file.database()).run(statement, (node,))
        return {key: json.loads(value) for key, value in rows}

    async def incoming(self, message_id: int) -> Incoming:
        statement = f"{_INCOMING} messages WHERE id = ?"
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
            head = f"SELECT min(message_id) FROM {'spawned' if self.counts.spawned else 'inbound'}"
            since: float | None = database.one(
                f"SELECT received_at FROM messages WHERE id = ({head})"
            )
        else:
            head = "SELECT min(output_id) FROM outbound WHERE node = ?"
            since = database.one(f"SELECT queued_at FROM outputs WHERE id = ({head})", (node,))
        return since
