"""Shares a batch among runners, when a backlog waits for one that only computes.

All but the first share run ahead of their turn. So they may not touch a cache or call outside, and
stop at the first message that tries. They then leave no trace, and can be thrown away.
"""

import asyncio
import math
import time
from collections.abc import Sequence
from typing import NoReturn

from quayline.errors import UnavailableError
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.records import Records
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.host import Host

_HEAVY_SECONDS, _HEAVY_TRIPS, _BACKLOG = 0.002, 5, 32
"""Another runner costs memory, so it takes such messages, this often in a row, and this many."""
_SECONDS_PER_SHARE = 0.03
"""Well within a runner's time for a batch: what follows an unfinished share is wasted."""
_SECONDS_FOR_LATER_SHARES = 5


class _OutOfTurn:
    is_waiting = False

    def __init__(self, host: Host) -> None:
        self.variable, self.check_channel = host.variable, host.check_channel

    def __getattr__(self, question: str) -> NoReturn:
        raise UnavailableError("earlier messages must run first")


class Sharing:
    def __init__(self, context: ChannelContext) -> None:
        self._context = context
        self._heavy_trips = 0
        self._seconds_each = 0.0

    async def run(self, batch: Sequence[Incoming], host: Host) -> list[Outcome]:
        """The outcomes of some of the first messages. Raises as `Host.run` does."""
        first, *later = map(Records, self._shares(batch))
        ahead = [
            asyncio.create_task(host.run("run_batch", share, answering=_OutOfTurn(host)))
            for share in later
        ]
        try:
            outcomes = await self._run_first(first, host)
            if ahead:
                await asyncio.wait(ahead, timeout=_SECONDS_FOR_LATER_SHARES)
        finally:
            # A share that failed fails again in its turn, where that is dealt with.
            results: list[list[Outcome]] = [
                [] if task.cancel() or task.exception() else task.result() for task in ahead
            ]
        for number, more in enumerate(results, 1):
            if len(outcomes) < number * len(first) or outcomes[-1].spawned:
                break
            outcomes += more
        return outcomes

    def _shares(self, batch: Sequence[Incoming]) -> list[Sequence[Incoming]]:
        context = self._context
        if self._heavy_trips < _HEAVY_TRIPS or context.queues.counts.unrouted < _BACKLOG:
            return [batch]
        if (runners := context.resources.runners.free_for(context.plan)) < 2:
            return [batch]
        size = math.ceil(min(len(batch) / runners, _SECONDS_PER_SHARE / self._seconds_each))
        return [batch[at : at + size] for at in range(0, len(batch), size)][:runners]

    async def _run_first(self, share: Sequence[Incoming], host: Host) -> list[Outcome]:
        began, earlier, self._heavy_trips = time.monotonic(), self._heavy_trips, 0
        outcomes: list[Outcome] = await host.run("run_batch", share)
        self._seconds_each = (time.monotonic() - began) / len(outcomes)
        if self._seconds_each >= _HEAVY_SECONDS and not (host.needs_order or outcomes[-1].spawned):
            self._heavy_trips = earlier + 1
        return outcomes
