"""Applies a channel's retention, without opening the file of an idle channel more than hourly."""

import math
import time

from quayline.documents.delivery import Retention, bytes_in
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.chore import Chore
from quayline.storage.pruning import CHUNK, prune_messages, prune_the_rest

_IDLE_SECONDS = 3600
_DAY = 86_400
_REST_PER_SECOND = 15
_SHORTEST_REST, _LONGEST_REST = 0.005, 0.5
_BUSY_SHARE = 0.1


class Pruner:
    def __init__(self, context: ChannelContext) -> None:
        self.chore = Chore(f"pruning channel {context.channel_id}", self._prune_some)
        self._context = context
        self._after: int | None = None
        self._seen: tuple[Retention, int, int] | None = None
        self._began = 0.0
        self._matched = 0
        """The number of the last arrival that pruning has made room for."""

    def consider(self) -> None:
        """Begin a pass, if anything has changed that could give it work."""
        counts, retention = self._context.queues.counts, self._context.plan.channel.retention
        unfinished = counts.unrouted + counts.waiting.total() + counts.errors.total()
        seen = (retention, counts.received, unfinished)
        is_due = seen != self._seen or time.monotonic() - self._began > _IDLE_SECONDS
        if is_due and self._after is None:
            self._seen, self._began, self._after = seen, time.monotonic(), 0
            self._matched = counts.received
            self.chore.start()
            self.chore.wake()

    async def _prune_some(self) -> bool:
        if self._after is None:
            return False
        queues, retention = self._context.queues, self._context.plan.channel.retention
        before, most = time.time() - retention.days * _DAY, retention.max_size
        is_too_large = most and await queues.file.used_bytes() > bytes_in(most)
        began = time.monotonic()
        async with queues.turn() as writes:
            until = math.inf if is_too_large else before
            after = await prune_messages(writes, queues.counts, until, self._after)
        if after is None:
            async with queues.turn() as writes:
                if await prune_the_rest(writes, queues.counts, before):
                    return True
        else:
            await self._give_way(min(after - self._after, CHUNK), time.monotonic() - began)
        self._after = after
        return self._after is not None

    async def _give_way(self, passed: int, seconds: float) -> None:
        """A backlog gets little of a busy worker's time, but arrivals never outrun pruning."""
        received = self._context.queues.counts.received
        self._matched = min(self._matched + passed, received)
        if self._matched < received:
            return
        glance, before = min(max(seconds, _SHORTEST_REST), _LONGEST_REST), time.process_time()
        await self.chore.nap(glance)
        if time.process_time() - before > glance * _BUSY_SHARE:
            await self.chore.nap(min(seconds * _REST_PER_SECOND, _LONGEST_REST))
