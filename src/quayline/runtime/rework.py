"""What people do to a live channel's stored messages: resubmit, discard and backfill."""

import asyncio
import json
import time
from collections.abc import Sequence
from typing import Any

from quayline.errors import InvalidError, suggest
from quayline.runtime.channel_context import ChannelContext, Item, Parcel
from quayline.runtime.chore import Chore
from quayline.runtime.inbox import ChannelInbox
from quayline.runtime.status import BackfillStatus
from quayline.scripting.scope import Context
from quayline.storage import reruns
from quayline.storage.writes import APART, HAND_OVER

_BACKFILL = "@backfill"
_CHUNK = 500
_MOST_COPIES_AHEAD = 1000
_TICK_SECONDS = 0.1

_UNREAD_FRAME = f"""
    SELECT coalesce(parent.body, own.body), own.metadata
    FROM messages AS own LEFT JOIN messages AS parent ON parent.id = own.parent_id
    WHERE own.id = ? AND own.context != '{APART}'
        AND NOT EXISTS (SELECT 1 FROM routes WHERE message_id = own.id)
        AND (SELECT count(*) FROM messages WHERE parent_id = own.parent_id) <= 1"""


class Rework:
    def __init__(self, context: ChannelContext, inbox: ChannelInbox) -> None:
        self.chore = Chore(f"the backfill of channel {context.channel_id}", self._copy_some)
        self._context = context
        self._queues = context.queues
        self._inbox = inbox
        self._job: dict[str, Any] = {}
        self._left = self._loads_seen = 0
        self._resolving = asyncio.Lock()

    async def load(self) -> None:
        loads, self._job = self._queues.loads, await self._queues.state(_BACKFILL)
        self._left = await self._queues.one("SELECT count(*) FROM backfill")
        self._loads_seen = loads

    @property
    def feeds(self) -> list[str]:
        """The destinations of the running backfill."""
        return self._job["to"] if self._left else []

    def status(self) -> BackfillStatus | None:
        if not self._left:
            return None
        return BackfillStatus(left=self._left, to=self._job["to"], per_second=self._job["rate"])

    async def resolve(self, action: str, ids: Sequence[int], edit: bytes | None, user: str) -> int:
        """Gives how many of them were in the error queue."""
        count = 0
        async with self._resolving:
            for start in range(0, len(ids), _CHUNK):
                count += await self._resolve(action, ids[start : start + _CHUNK], edit, user)
        return count

    async def backfill(self, ids: Sequence[int], to: list[str], rate: float) -> None:
        """With no ids, stops the one that is running."""
        destinations = self._context.plan.channel.destinations
        for node in set(to) - destinations.keys():
            cause = "the deployed revision has no such destination"
            raise InvalidError(cause, place="to", remedy=suggest(node, destinations), data=node)
        async with self._queues.turn() as writes:
            if ids and self._left:
                remedy = "wait, or cancel it"
                raise InvalidError("the channel has a backfill running", remedy=remedy)
            writes.rows["DELETE FROM backfill"].append(())
            writes.rows["INSERT INTO backfill VALUES (?)"] += [(each,) for each in ids]
            writes.set_state(_BACKFILL, {"to": to, "rate": rate})
            await writes.commit()
        self._job, self._left = {"to": to, "rate": rate}, len(ids)
        self.chore.hurry()
        await self._inbox.commits.add([], {})

    async def _resolve(self, action: str, ids: Sequence[int], edit: bytes | None, user: str) -> int:
        anew = await self._receive_again(ids, edit) if action == "resubmit" else []
        async with self._queues.turn() as writes:
            if action == "resubmit":
                done = await reruns.discard(writes, anew)
                done += await reruns.resubmit(writes, list({*ids} - {*anew}), edit)
                words = "Resubmitted" if edit is None else "Edited and resubmitted"
            else:
                done, words = await reruns.discard(writes, ids), "Discarded"
            for message_id in done:
                writes.add_note(message_id, f"{words} by {user}.")
            writes.set_state(HAND_OVER, dict.fromkeys(map(_queue_of, anew)))
            await writes.commit()
        self._queues.rewinds += 1
        await self._inbox.commits.add([], {})  # syncs it, and wakes the router
        return len(done)

    async def _receive_again(self, ids: Sequence[int], edit: bytes | None) -> list[int]:
        """What never got past the preprocessor has to go through it, and so arrives anew."""
        if self._context.plan.channel.source.preprocessor is None:
            return []
        received = []
        async with self._queues.turn() as writes:
            failed = await reruns.in_error(writes, ids)
        for message_id in failed:
            for frame, metadata in await self._queues.read(_UNREAD_FRAME, message_id):
                origin = json.loads(metadata) | {"RESUBMITTED_MESSAGE_ID": str(message_id)}
                # As a parcel it arrives once, even if a full disk has the person ask twice.
                body = frame if edit is None else edit
                parcel = Parcel(_queue_of(message_id), [Item("again", origin, body)])
                await self._inbox.accept(parcel)
                received.append(message_id)
        return received

    async def _copy_some(self) -> bool:
        if self._loads_seen != self._queues.loads:
            await self.load()
        if not self._left:
            return False
        began, counts, rate = time.monotonic(), self._queues.counts, self._job["rate"]
        # Copies that piled up during an outage would then leave faster than was asked.
        # A batch, though, leaves only once they have piled up.
        destinations = self._context.plan.channel.destinations
        one_by_one = [node for node in self._job["to"] if not destinations[node].connector.batching]
        ahead = counts.unrouted + max((counts.waiting[node] for node in one_by_one), default=0)
        count = 0
        if ahead < min(max(rate, 1), _MOST_COPIES_AHEAD):
            count = await self._copy(min(max(int(rate * _TICK_SECONDS), 1), _CHUNK))
            self._context.wake()
        await self.chore.nap(
            (count / rate if count else _TICK_SECONDS) - (time.monotonic() - began)
        )
        return True

    async def _copy(self, most: int) -> int:
        statement = """
            SELECT backfill.message_id, metadata, context,
                coalesce(edits.body, messages.body, x'') AS body
            FROM backfill LEFT JOIN messages ON id = backfill.message_id
            LEFT JOIN edits ON edits.message_id = id ORDER BY 1 LIMIT ?"""
        async with self._queues.turn() as writes:
            rows = await writes.read(statement, (most,), 4 * 1024 * 1024)
            for message_id, metadata, context, body in rows:
                writes.rows["DELETE FROM backfill WHERE message_id = ?"].append((message_id,))
                if metadata is not None:  # else it was pruned just before the backfill began
                    copied = Context.of(context)._replace(only=self._job["to"]).to_json()
                    writes.add_inbound(message_id, metadata, copied, body)
            await writes.commit()
        self._left -= len(rows)
        return len(rows)


def _queue_of(message_id: int) -> str:
    return f"{HAND_OVER}{message_id}"
