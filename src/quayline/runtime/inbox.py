"""Takes what a source receives, and answers only once it is synced to disk."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from http import HTTPStatus
from itertools import chain, islice
from typing import Any

from quayline.connectors.base import Lot, Metadata, Receipt, Services
from quayline.documents.nodes import SOURCE
from quayline.errors import InvalidError, LimitError, QuaylineError, UnavailableError
from quayline.formats import Format
from quayline.pipeline.failures import Failure
from quayline.pipeline.intake import Intake, Member, failed, joined, receipt_for, take_in
from quayline.runtime.channel_context import LARGEST_PARCEL, ChannelContext, Item, Parcel
from quayline.runtime.group_commit import GroupCommit, Waiters
from quayline.runtime.host import Host
from quayline.runtime.runners import Deaths, RunnerDiedError
from quayline.runtime.schedule import run_alone
from quayline.runtime.timetable import POLLING, Timetable
from quayline.storage.queues import Arrival, NodeStates
from quayline.storage.writes import HAND_OVER

log = logging.getLogger(__name__)

_LARGEST_PARSED_HERE = 2 * 1024 * 1024
_NO_REPLY = b""
_STAMPS_KEPT = 2 * LARGEST_PARCEL
"""More than a parcel's, since resubmitted messages can go ahead of its repeat."""


class ChannelInbox:
    def __init__(self, context: ChannelContext) -> None:
        self.services: Services = context
        self.channel_id = context.channel_id
        self.source_fault: str | None = None
        self.refused = 0
        self.commits = GroupCommit(context)
        self._context = context
        self._accepting: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def format(self) -> Format[Any]:
        return self._context.plan.format

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        if self._context.plan.channel.source.preprocessor is not None:
            return Format.split(self.format, chunks)  # it must see the bytes whole
        return _members(self.format, iter(chunks))

    async def receive(
        self, frames: Sequence[bytes], metadata: Metadata, states: NodeStates | None = None
    ) -> list[Receipt]:
        """`states` are stored in the same transaction."""
        source = self._context.plan.channel.source
        waiters: Waiters | None = [] if source.reply == "pipeline" else None
        try:
            intakes = await self._take(
                frames, metadata, states or {}, replying=True, waiters=waiters
            )
            if waiters:
                return await self._await_replies(intakes, waiters, source.reply_timeout_seconds)
        except UnavailableError as error:
            return [self.refuse(frame, error) for frame in frames]
        finally:
            for waiter in (each for some in waiters or () for each in some):
                waiter.cancel()
        return [self._as_configured(intake.receipt) for intake in intakes]

    def refuse(self, start: bytes, error: QuaylineError) -> Receipt:
        self.refused += 1
        if error.cause != self.commits.fault:
            log.warning("channel %s refused a message: %s", self.channel_id, error)
        too_large = isinstance(error, LimitError)
        status = (
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE if too_large else HTTPStatus.SERVICE_UNAVAILABLE
        )
        return self._as_configured(Receipt(False, self.format.acknowledge(start, error), status))

    async def store(
        self, messages: Sequence[bytes], metadata: Metadata, bookmarks: Mapping[str, Any]
    ) -> None:
        await self.store_together([Lot(messages, metadata, bookmarks)])

    async def store_together(self, lots: Sequence[Lot]) -> None:
        arrivals, marks = list[Arrival](), dict[str, Any]()
        for messages, metadata, bookmarks in lots:
            marks |= bookmarks
            if messages and self._context.plan.channel.source.preprocessor is not None:
                await self._take(messages, metadata, {SOURCE: marks})
                marks = {}
            else:
                described = _as_json(*metadata.items())
                arrivals += [Arrival(body, described) for body in messages]
        if arrivals or marks:
            await self.commits.add(arrivals, {SOURCE: marks})

    async def store_error(
        self, error: QuaylineError, metadata: Metadata, body: bytes = b""
    ) -> None:
        unread = Member(body, Failure.of(error, SOURCE))
        await self.commits.add([Arrival(body, json.dumps(metadata), [unread])], {})

    async def accept(self, parcel: Parcel) -> None:
        """From another channel."""
        # A sender that was restarted repeats a parcel that may still be in the preprocessor.
        async with self._accepting[parcel.queue]:
            await self.commits.drain()
            stamps = (await self._context.queues.state(HAND_OVER)).get(parcel.queue, [])
            fresh = [item for item in parcel.items if item.stamp not in stamps]

            def remembering(items: list[Item]) -> NodeStates:
                stamps.extend(item.stamp for item in items)
                return {HAND_OVER: {parcel.queue: stamps[-_STAMPS_KEPT:]}}

            if not fresh:  # their commit may have held although its sync failed
                await self.commits.add([], {})
            elif self._is_parsed_here([item.body for item in fresh]):
                arrivals = [
                    Arrival(body, json.dumps(metadata), take_in(self.format, body).members)
                    for _, metadata, body in fresh
                ]
                await self.commits.add(arrivals, remembering(fresh))
            else:
                for item in fresh:
                    await self._take([item.body], item.metadata, remembering([item]))

    async def receive_once(
        self, frames: Sequence[bytes], metadata: Metadata, slot: str, stamp: str, is_repeat: bool
    ) -> list[Receipt]:
        """From another node of a cluster, which asks again if our answer does not reach it."""
        async with self._accepting[slot]:
            if is_repeat:
                await self.commits.drain()
            if not is_repeat or await self._context.queues.state(slot) != {"stamp": stamp}:
                return await self.receive(frames, metadata, {slot: {"stamp": stamp}})
            await self.commits.add([], {})  # its commit may have held although its sync failed
        source = self._context.plan.channel.source
        if source.preprocessor is not None or source.reply not in ("auto", "none"):
            # A script that ran again could give an answer that is not about what is stored.
            return [self._as_configured(self._unanswered(frame)) for frame in frames]
        with self._context.host() as host:
            intakes = await self._take_in_runner(host, frames, "{}", replying=True)
        return [self._as_configured(intake.receipt) for intake in intakes]

    async def run_script(self, script: str) -> None:
        if fault := await run_alone(self._context, self._context.plan, SOURCE, script):
            raise InvalidError(f"the source's script failed: {fault}")

    async def bookmarks(self) -> dict[str, Any]:
        return await self._context.queues.state(SOURCE)

    async def due(self, cron: str, done: float | None) -> float:
        return await Timetable(self._context.queues).due((POLLING, cron), done)

    def report(self, fault: str | None) -> None:
        if fault and fault != self.source_fault:
            log.warning("the source of channel %s is waiting: %s", self.channel_id, fault)
        self.source_fault = fault

    def _as_configured(self, receipt: Receipt) -> Receipt:
        silent = self._context.plan.channel.source.reply == "none"
        return replace(receipt, reply=_NO_REPLY) if silent else receipt

    def _unanswered(self, body: bytes) -> Receipt:
        late = UnavailableError("the message is stored, but no response was ready in time")
        return Receipt(False, self.format.acknowledge(body, late), HTTPStatus.GATEWAY_TIMEOUT)

    def _is_parsed_here(self, frames: Sequence[bytes]) -> bool:
        """Scripts, heavy parsing, and parsers that could crash stay away from the sockets."""
        plan = self._context.plan
        source = plan.channel.source
        is_light = plan.format.parses_lazily and max(map(len, frames)) <= _LARGEST_PARSED_HERE
        return is_light and source.preprocessor is None and source.reply_script is None

    async def _take(
        self,
        frames: Sequence[bytes],
        metadata: Metadata,
        states: NodeStates,
        *,
        replying: bool = False,
        waiters: Waiters | None = None,
    ) -> list[Intake]:
        described, host = _as_json(*metadata.items()), None
        try:
            if self._is_parsed_here(frames):
                intakes = [take_in(self.format, frame) for frame in frames]
            else:
                host = self._context.host()
                intakes = await self._take_in_runner(host, frames, described, replying)
            arrivals = [
                Arrival(frame, described, intake.members, intake.outcome)
                for frame, intake in zip(frames, intakes, strict=True)
            ]
            await self.commits.add(arrivals, states, waiters)
        except asyncio.CancelledError:
            if host:  # its cache writes may yet be stored, and no script must read before that
                await self.commits.drain()
            raise
        finally:
            if host:
                host.close()
        return intakes

    async def _take_in_runner(
        self, host: Host, frames: Sequence[bytes], metadata: str, replying: bool
    ) -> list[Intake]:
        left, intakes, deaths = dict(enumerate(frames, 1)), dict[int, Intake](), Deaths()
        while left:
            try:
                intakes |= await host.run("take_in", left, metadata, replying)
                left = {}
            except RunnerDiedError as death:
                if deaths.blame_message(death):
                    number = death.message_id
                    intakes[number] = failed(self.format, left.pop(number), death.failure)
        return [intakes[number] for number in sorted(intakes)]

    async def _await_replies(
        self, intakes: list[Intake], waiters: Waiters, seconds: float
    ) -> list[Receipt]:
        def receipt(member: Member, waiter: asyncio.Future[Any]) -> Receipt:
            if waiter.done():
                return receipt_for(self.format, member.body, *waiter.result())
            return self._unanswered(member.body)

        if awaited := [each for some in waiters for each in some]:
            await asyncio.wait(awaited, timeout=seconds)
        return [
            intake.receipt
            if all(member.failure for member in intake.members)
            else joined(list(map(receipt, intake.members, some)))
            for intake, some in zip(intakes, waiters, strict=True)
        ]


def _members(message_format: Format[Any], chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Most files are one plain message, which is quicker to recognise than to split."""
    first = list(islice(chunks, 2))
    is_plain = len(first) == 1 and message_format.is_plain(first[0])
    yield from first if is_plain else message_format.split(chain(first, chunks))


@lru_cache(maxsize=256)
def _as_json(*items: tuple[str, str]) -> str:
    return json.dumps(dict(items))
