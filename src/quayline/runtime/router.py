"""Takes a channel's inbound messages, in order, through its graph and into its queues."""

import asyncio
from itertools import takewhile
from typing import NamedTuple

from quayline.documents.nodes import SOURCE
from quayline.pipeline.failures import Failure
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.chore import Chore
from quayline.runtime.host import Host
from quayline.runtime.runners import Deaths, RunnerDiedError
from quayline.runtime.sharing import Sharing
from quayline.scripting.scope import Context

_SECONDS_BETWEEN_TRIPS = 0.015
_FULL_ENOUGH = 48
_LARGEST_BATCH = 512
"""It holds a polled page of the default size, or routing would fall behind such a source."""


class _Routed(NamedTuple):
    batch: list[Incoming]
    outcomes: list[Outcome]
    host: Host


class Router:
    def __init__(self, context: ChannelContext) -> None:
        self.chore = Chore(f"channel {context.channel_id}", self._route_batch)
        self._context = context
        self._queues = context.queues
        self._sharing = Sharing(context)
        self._deaths = Deaths()
        self._blamed: dict[int, Failure] = {}
        self._unrecorded: _Routed | None = None
        self._next_trip = 0.0
        self._batch_sizes = {False: _LARGEST_BATCH, True: _LARGEST_BATCH}
        """For inbound and for spawned messages."""

    async def stop(self) -> None:
        """A batch that takes too long is broken off with nothing stored, and will run again."""
        await self.chore.stop()
        self._forget_unrecorded()

    def _forget_unrecorded(self) -> None:
        if self._unrecorded:
            self._unrecorded.host.close()
            self._unrecorded = None

    @property
    def _has_work(self) -> bool:
        return bool(self._queues.counts.unrouted)

    async def _route_batch(self) -> bool:
        if not (self._has_work or self._unrecorded):
            return False
        await self._let_batch_gather()
        # After a full disk only the commit is tried again, so that scripts do not run twice.
        routed = self._unrecorded = self._unrecorded or await self._route()
        is_stored = await self._queues.record(routed.outcomes, self._context.plan.revision)
        self._forget_unrecorded()
        if is_stored and self._context.replies:
            self._pass_on_replies(routed)
        self._context.wake()
        return self._has_work

    async def _let_batch_gather(self) -> None:
        """A trip to a runner costs as much as several messages, so a quick feed makes fewer."""
        clock, counts = asyncio.get_running_loop().time, self._queues.counts
        is_trickle = counts.inbound == counts.unrouted < _FULL_ENOUGH
        if is_trickle and not self._context.replies and (left := self._next_trip - clock()) > 0:
            await asyncio.sleep(left)
        self._next_trip = clock() + _SECONDS_BETWEEN_TRIPS

    async def _route(self) -> _Routed:
        spawned, host = bool(self._queues.counts.spawned), self._context.host()
        batch = await self._queues.next_inbound(self._batch_sizes[spawned])
        try:
            outcomes = await self._run(batch, host) if batch else []
        except BaseException:
            host.close()
            raise
        # Where runners take few messages at a time, reading many more would be wasted.
        took_all = len(outcomes) == len(batch)
        size = self._batch_sizes[spawned] * 2 if took_all else len(outcomes) + 1
        self._batch_sizes[spawned] = min(size, _LARGEST_BATCH)
        return _Routed(batch, outcomes, host)

    async def _run(self, batch: list[Incoming], host: Host) -> list[Outcome]:
        if failure := self._blamed.pop(batch[0].id, None):
            path = list(dict.fromkeys([SOURCE, failure.facts.node]))
            return [Outcome(batch[0].id, path, failures=[failure])]
        if self._blamed:
            batch = list(takewhile(lambda incoming: incoming.id not in self._blamed, batch))
        try:
            return await self._sharing.run(batch, host)
        except RunnerDiedError as death:
            if self._deaths.blame_message(death):
                self._blamed[death.message_id] = death.failure
            return []

    def _pass_on_replies(self, routed: _Routed) -> None:
        replying = self._context.plan.replying_destinations
        for incoming, outcome in zip(routed.batch, routed.outcomes, strict=False):
            root = Context.of(incoming.context).root or incoming.id
            self._context.replies.note(root, outcome, replying)
