"""Stores a channel's arrivals. One commit and one sync serve all that came during the last."""

import asyncio
import logging
from typing import Any, NamedTuple

from quayline.errors import UnavailableError
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.replies import Answer
from quayline.storage.queues import Arrival, NodeStates

log = logging.getLogger(__name__)

_SECONDS_TO_GATHER = 0.002

Waiters = list[list[asyncio.Future[Answer]]]
"""For each arrival, its members' replies."""


class _Request(NamedTuple):
    arrivals: list[Arrival]
    states: NodeStates
    waiters: Waiters | None
    synced: asyncio.Future[None]


class GroupCommit:
    def __init__(self, context: ChannelContext) -> None:
        self.fault: str | None = None
        self._context = context
        self._requests: list[_Request] = []
        self._expected = 0
        self._gathered: asyncio.Future[None] | None = None
        self._writer: asyncio.Task[None] | None = None

    def add(
        self, arrivals: list[Arrival], states: NodeStates, waiters: Waiters | None = None
    ) -> asyncio.Future[None]:
        """`waiters` is filled in before the router can see the messages."""
        loop = asyncio.get_running_loop()
        self._requests.append(_Request(arrivals, states, waiters, loop.create_future()))
        if self._gathered and len(self._requests) >= self._expected:
            self._end_gathering()
        if self._writer is None:
            self._writer = loop.create_task(self._write_all())
        return self._requests[-1].synced

    async def drain(self) -> None:
        """Wait for all that has been added so far."""
        if self._writer:
            await asyncio.wait([last := self.add([], {})])
            last.exception()

    async def _write_all(self) -> None:
        while self._requests:
            requests, self._requests = self._requests, []
            error = await self._write(requests)
            for *_, synced in requests:
                if not synced.done():
                    synced.set_exception(error) if error else synced.set_result(None)
            self._context.wake()
            if self._requests or len(requests) > 1:
                await self._gather(len(requests) + len(self._requests))
        self._writer = None

    async def _gather(self, count: int) -> None:
        """Those who were just answered are about to send again. Without this wait, busy senders
        fall into two groups that take turns, and pay for two syncs where one would do."""
        loop = asyncio.get_running_loop()
        self._expected, self._gathered = count, loop.create_future()
        alarm = loop.call_later(_SECONDS_TO_GATHER, self._end_gathering)
        await self._gathered
        alarm.cancel()

    def _end_gathering(self) -> None:
        gathered, self._gathered = self._gathered, None
        if gathered and not gathered.done():
            gathered.set_result(None)

    async def _write(self, requests: list[_Request]) -> Exception | None:
        error, queues, name = None, self._context.queues, self._context.channel_id
        states: dict[str, dict[str, Any]] = {}
        for request in requests:
            for node, values in request.states.items():
                states.setdefault(node, {}).update(values)
        try:
            ids = await queues.append([each for some in requests for each in some.arrivals], states)
            self._expect_replies(requests, ids)
            await queues.file.sync()
        except UnavailableError as unavailable:
            error = unavailable
        except Exception:
            log.exception("channel %s failed to store", name)
            error = UnavailableError("the engine cannot store messages; see its log")
        if error and not self.fault:
            log.error("channel %s refuses messages: %s", name, error)
        self.fault = error.cause if error else None
        return error

    def _expect_replies(self, requests: list[_Request], ids: list[list[int]]) -> None:
        at = 0
        for arrivals, _, waiters, synced in requests:
            if waiters is not None and not synced.done():
                for arrival, numbers in zip(arrivals, ids[at:], strict=False):
                    waiters.append([self._context.replies.expect(number) for number in numbers])
                    for member, waiter in zip(arrival.members or (), waiters[-1], strict=True):
                        if member.failure:
                            waiter.set_result((None, member.failure))
            at += len(arrivals)
