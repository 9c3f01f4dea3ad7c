"""Applies a channel's retention, without opening the file of an idle channel more than hourly."""

import time

from quayline.documents.delivery import Retention, bytes_in
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.chore import Chore
from quayline.storage.pruning import Policy, prune_messages, prune_the_rest

_IDLE_SECONDS = 3600
_DAY = 86_400


class Pruner:
    def __init__(self, context: ChannelContext) -> None:
        self.chore = Chore(f"pruning channel {context.channel_id}", self._prune_some)
        self._context = context
        self._after: int | None = None
        self._seen: tuple[Retention, int, int] | None = None
        self._began = 0.0

    def consider(self) -> None:
        """Begin a pass, if anything has changed that could give it work."""
        counts, retention = self._context.queues.counts, self._context.plan.channel.retention
        unfinished = counts.unrouted + counts.waiting.total() + counts.errors.total()
        seen = (retention, counts.received, unfinished)
        is_due = seen != self._seen or time.monotonic() - self._began > _IDLE_SECONDS
        if is_due and self._after is None:
            self._seen, self._began, self._after = seen, time.monotonic(), 0
            self.chore.start()
            self.chore.wake()

    async def _prune_some(self) -> bool:
        if self._after is None:
            return False
        queues, retention = self._context.queues, self._context.plan.channel.retention
        most_bytes = bytes_in(retention.max_size) if retention.max_size else None
        policy = Policy(time.time() - retention.days * _DAY, most_bytes)
        database = await queues.file.database()
        after = prune_messages(database, queues.counts, policy, self._after)
        if after is not None or not prune_the_rest(database, queues.counts, policy):
            self._after = after
        return self._after is not None
