"""A channel's listener on one node, which stays open while the channel moves between nodes."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from quayline.connectors.base import Metadata, Receipt, Source, SourceSettings
from quayline.errors import QuaylineError, UnavailableError
from quayline.formats import Format
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.chore import Chore
from quayline.runtime.inbox import ChannelInbox
from quayline.storage.queues import NodeStates

SECONDS_FOR_TAKEOVER = 20
_SECONDS_BETWEEN_TRIES = 0.05
_SECONDS_TO_FINISH = 10

PassOn = Callable[..., Awaitable[Any]]
"""Calls a method of the worker that holds the channel."""


class Switchboard(ChannelInbox):
    """The listener's inbox. It stores nothing itself, so its context's queues stay closed."""

    def __init__(self, context: ChannelContext, pass_on: PassOn) -> None:
        super().__init__(context)
        self.here: ChannelInbox | None = None
        """The channel's own inbox, while this node runs it."""
        self._pass_on = pass_on
        self._slots = set[int]()
        self._receiving = 0
        self._idle = asyncio.Event()

    @property
    def format(self) -> Format[Any]:
        return self.here.format if self.here else super().format

    def refuse(self, start: bytes, error: QuaylineError) -> Receipt:
        return self.here.refuse(start, error) if self.here else super().refuse(start, error)

    async def receive(
        self, frames: Sequence[bytes], metadata: Metadata, states: NodeStates | None = None
    ) -> list[Receipt]:
        if self.here:
            with self.taking() as inbox:
                return await inbox.receive(frames, metadata)
        # The holder keeps one stamp for each slot, by which it knows a repeat.
        slot = next(number for number in count() if number not in self._slots)
        stamp = os.urandom(8).hex()
        self._slots.add(slot)
        try:
            receipts: list[Receipt] = await self._patiently(
                lambda is_repeat: self._pass_on(
                    "receive", frames, dict(metadata), slot, stamp, is_repeat
                )
            )
        except UnavailableError as error:
            return [self.refuse(frame, error) for frame in frames]
        finally:
            self._slots.remove(slot)
        return receipts

    async def store_error(
        self, error: QuaylineError, metadata: Metadata, body: bytes = b""
    ) -> None:
        if self.here:
            await self.here.store_error(error, metadata, body)
        else:
            arguments = (error, dict(metadata), body)
            await self._patiently(lambda _: self._pass_on("store_error", *arguments))

    @contextmanager
    def taking(self) -> Iterator[ChannelInbox]:
        if self.here is None:
            raise UnavailableError(f"the channel {self.channel_id} is starting", remedy="try again")
        self._receiving += 1
        try:
            yield self.here
        finally:
            self._receiving -= 1
            if not self._receiving:
                self._idle.set()

    async def stop_taking(self) -> None:
        """New frames go to the next holder. Those under way get their answers, within reason."""
        self.here = None
        self._idle.clear()
        if self._receiving:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._idle.wait(), _SECONDS_TO_FINISH)

    async def _patiently(self, attempt: Callable[[bool], Awaitable[Any]]) -> Any:
        """The sender waits through a takeover: many would put a refused message aside."""
        clock, is_repeat = asyncio.get_running_loop().time, False
        deadline = clock() + SECONDS_FOR_TAKEOVER
        while True:
            try:
                return await attempt(is_repeat)
            except UnavailableError:
                if is_repeat and clock() > deadline:
                    raise
            is_repeat = True
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)


class Doorway:
    """It has the listener while another node runs the channel, and lends it while this one does."""

    def __init__(self, context: ChannelContext, pass_on: PassOn) -> None:
        self.context = context
        self.inbox = Switchboard(context, pass_on)
        self.opening = Chore(f"the listener of channel {context.channel_id}", self._open)
        self._settings: SourceSettings | None = None
        self._source: Source | None = None

    @property
    def is_ready(self) -> bool:
        return self._settings is None or self._source is not None

    async def keep_open(self, settings: SourceSettings | None) -> None:
        """A port that is taken on this node alone stops no deploy: it is tried until it is free."""
        await self.close_unless(settings)
        self._settings = settings
        try:
            await self._open()
        except QuaylineError as error:
            self.opening.start()
            self.opening.fault = error.cause

    async def close_unless(self, settings: SourceSettings | None) -> None:
        await self.opening.stop()
        if self._source is None or settings != self._settings:
            source, self._source, self._settings = self._source, None, None
            if source:
                await source.stop()

    async def lend(self, settings: SourceSettings) -> Source:
        await self.close_unless(settings)
        source, self._source, self._settings = self._source, None, None
        return source or await self._started(settings)

    def take_back(self, settings: SourceSettings, source: Source) -> None:
        self._settings, self._source = settings, source

    async def _open(self) -> bool:
        if self._settings and not self._source:
            self._source = await self._started(self._settings)
        return False

    async def _started(self, settings: SourceSettings) -> Source:
        source = settings.open(self.inbox)
        await source.start()
        return source
