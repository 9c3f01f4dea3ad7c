"""What people do to a live channel's stored messages: resubmit, discard and backfill."""

import json
import time
from collections.abc import Sequence
from typing import Any

from quayline.errors import InvalidError, suggest
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.chore import Chore
from quayline.runtime.inbox import ChannelInbox
from quayline.runtime.status import BackfillStatus
from quayline.scripting.scope import Context
from quayline.storage import reruns
from quayline.storage.writes import Writes

_BACKFILL = "@backfill"
_CHUNK = 500
_MOST_COPIES_AHEAD = 1000
_TICK_SECONDS = 0.1

_UNREAD_FRAME = """
    SELECT coalesce(parent.body, own.body), own.metadata
    FROM messages AS own LEFT JOIN messages AS parent ON parent.id = own.parent_id
    WHERE own.id = ? AND own.id NOT IN (SELECT message_id FROM routes)
        AND (SELECT count(*) FROM messages WHERE parent_id = own.parent_id) <= 1"""


class Rework:
    def __init__(self, context: ChannelContext, inbox: ChannelInbox) -> None:
        self.chore = Chore(f"the backfill of channel {context.channel_id}", self._copy_some)
        self._context = context
        self._queues = context.queues
        self._inbox = inbox
        self._job: dict[str, Any] = {}
        self._left = 0

    async def load(self) -> None:
        self._job = await self._queues.state(_BACKFILL)
        self._left = (await self._queues.file.database()).one("SELECT count(*) FROM backfill")

    def status(self) -> BackfillStatus | None:
        if not self._left:
            return None
        return BackfillStatus(left=self._left, to=self._job["to"], per_second=self._job["rate"])

    async def resolve(self, action: str, ids: Sequence[int], edit: bytes | None, user: str) -> int:
        """Gives how many of them were in the error queue."""
        count = 0
        for start in range(0, len(ids), _CHUNK):
            some = list(ids[start : start + _CHUNK])
            received = await self._receive_again(some, edit) if action == "resubmit" else []
            database, writes = await self._queues.file.database(), Writes(self._queues.counts)
            done = reruns.discard(database, writes, received if action == "resubmit" else some)
            if action == "resubmit":
                done += reruns.resubmit(database, writes, list({*some} - {*received}), edit)
            words = (
                "Discarded"
                if action == "discard"
                else "Edited and resubmitted"
                if edit
                else "Resubmitted"
            )
            for message_id in done:
                writes.add_note(message_id, f"{words} by {user}.")
            writes.commit(database)
            count += len(done)
            await self._inbox.commits.add([], {})  # syncs it, and wakes the router
        return count

    async def backfill(self, ids: Sequence[int], to: list[str], rate: float) -> None:
        """With no ids, stops the one that is running."""
        if ids and self._left:
            raise InvalidError("the channel has a backfill running", remedy="wait, or cancel it")
        destinations = self._context.plan.channel.destinations
        for node in set(to) - destinations.keys():
            cause = "the deployed revision has no such destination"
            raise InvalidError(cause, place="to", remedy=suggest(node, destinations), data=node)
        database, writes = await self._queues.file.database(), Writes(self._queues.counts)
        writes.rows["DELETE FROM backfill WHERE ?"].append((True,))
        writes.rows["INSERT INTO backfill VALUES (?)"] += [(each,) for each in ids]
        writes.set_state(_BACKFILL, {"to": to, "rate": rate})
        writes.commit(database)
        self._job, self._left = {"to": to, "rate": rate}, len(ids)
        await self._inbox.commits.add([], {})
        self.chore.wake()

    async def _receive_again(self, ids: list[int], edit: bytes | None) -> list[int]:
        """What never got past the preprocessor has to go through it, and so arrives anew."""
        if self._context.plan.channel.source.preprocessor is None:
            return []
        received = []
        for message_id in reruns.in_error(await self._queues.file.database(), ids):
            database = await self._queues.file.database()
            for frame, metadata in database.run(_UNREAD_FRAME, (message_id,)):
                origin = json.loads(metadata) | {"RESUBMITTED_MESSAGE_ID": str(message_id)}
                await self._inbox.store([frame if edit is None else edit], origin, {})
                received.append(message_id)
        return received

    async def _copy_some(self) -> bool:
        if not self._left:
            return False
        began, counts, rate = time.monotonic(), self._queues.counts, self._job["rate"]
        # Copies that piled up during an outage would then leave faster than was asked.
        ahead = counts.unrouted + max(counts.waiting[node] for node in self._job["to"])
        count = 0
        if ahead < min(max(rate, 1), _MOST_COPIES_AHEAD):
            count = await self._copy(min(max(int(rate * _TICK_SECONDS), 1), _CHUNK))
            self._context.wake()
        await self.chore.nap(
            (count / rate if count else _TICK_SECONDS) - (time.monotonic() - began)
        )
        return True

    async def _copy(self, most: int) -> int:
        database, writes = await self._queues.file.database(), Writes(self._queues.counts)
        statement = """
            SELECT backfill.message_id, metadata, context, coalesce(edits.body, messages.body, x'')
            FROM backfill LEFT JOIN messages ON id = backfill.message_id
            LEFT JOIN edits ON edits.message_id = id ORDER BY 1 LIMIT ?"""
        rows = database.up_to(4 * 1024 * 1024, statement, (most,))
        for message_id, metadata, context, body in rows:
            writes.rows["DELETE FROM backfill WHERE message_id = ?"].append((message_id,))
            if metadata is not None:  # else it was pruned just before the backfill began
                copied = Context.of(context)._replace(only=self._job["to"]).to_json()
                writes.enqueue(writes.add_message(message_id, metadata, copied, body))
        writes.commit(database)
        self._left -= len(rows)
        return len(rows)
