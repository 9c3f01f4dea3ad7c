"""Runs an ASTM link on a connection: stores what comes in, and sends what is queued."""

import asyncio
import logging
import re
from collections import deque
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, NamedTuple

from quayline.connectors.astm.assembly import Assembly
from quayline.connectors.astm.frames import framed
from quayline.connectors.astm.link import (
    SENDER_SECONDS,
    Event,
    Link,
    Received,
    Sent,
    TooLarge,
    Unfinished,
)
from quayline.connectors.base import Inbox
from quayline.connectors.sockets.connection import Connection
from quayline.connectors.sockets.receiving import is_unstored
from quayline.errors import InvalidError, ParseError, UnavailableError
from quayline.formats import Format
from quayline.limits import MIB

log = logging.getLogger(__name__)

FRAME_BYTES = 240
_MOST_UNSENT = 1000
_CLOSED = "the connection ended before the message was acknowledged"


def frames_of(body: bytes, message_format: Format[Any], size: int = FRAME_BYTES) -> list[bytes]:
    texts = [body]
    if message_format.name == "astm":
        texts = [record + b"\r" for record in re.findall(rb"[^\r\n]+", body)]
    if frames := framed(texts, size):
        return frames
    raise InvalidError("ASTM cannot carry an empty message")


class _Transfer(NamedTuple):
    frames: list[bytes]
    seconds: float
    fault: asyncio.Future[str | None]


class Line:
    """Without an inbox it only sends."""

    def __init__(self, connection: Connection, inbox: Inbox | None) -> None:
        self.connection = connection
        self._inbox = inbox
        assembly = Assembly(has_records=inbox.format.name == "astm") if inbox else None
        self._link = Link(assembly, MIB)
        self._queued: deque[_Transfer] = deque()
        self._current: _Transfer | None = None

    def send(
        self, frames: list[bytes], seconds: float = SENDER_SECONDS
    ) -> asyncio.Future[str | None]:
        """Gives why it failed, or None. Only for as long as `run` runs."""
        self._queued.append(_Transfer(frames, seconds, asyncio.get_running_loop().create_future()))
        self.connection.interrupt()
        return self._queued[-1].fault

    async def run(self) -> None:
        try:
            with suppress(OSError):
                while await self._turn():
                    pass
            for event in self._link.close():
                await self._handle(event)
        finally:
            self.connection.stop_reading()
            for transfer in filter(None, [self._current, *self._queued]):
                if not transfer.fault.done():
                    transfer.fault.set_result(_CLOSED)

    async def _turn(self) -> bool:
        """Whether the connection is still open."""
        link, connection = self._link, self.connection
        await connection.drain()
        if self._inbox:
            link.limit = self._inbox.format.limits.message_bytes
        while event := self._next_event():
            await self._handle(event)
        connection.write(link.take_output())
        await connection.room_for(link.size)
        connection.on_data = partial(self._answer_at_once, link.deadline or inf)
        try:
            data = await connection.read(link.deadline)
        except TimeoutError:
            return True
        finally:
            connection.on_data = None
        link.feed(data)
        return bool(data)

    def _answer_at_once(self, wakes_at: float, data: bytes) -> None:
        """Most frames need only their answer, which costs less than waking `run` for each."""
        link, connection = self._link, self.connection
        link.feed(data)
        if not (has_event := link.advance(connection.clock())):
            connection.write(link.take_output())
        must_wait = connection.is_congested or not connection.pace.may_hold(link.size)
        if has_event or must_wait or (link.deadline or inf) < wakes_at:
            connection.on_data = None
            connection.interrupt()

    def _next_event(self) -> Event | None:
        while self._queued and not self._current and not self.connection.has_ended:
            if not (transfer := self._queued.popleft()).fault.cancelled():
                self._current = transfer
                self._link.send(transfer.frames, transfer.seconds)
        return self._link.next_event(self.connection.clock())

    async def _handle(self, event: Event) -> None:
        match event, self._inbox:
            case Sent(fault, is_silent), _ if self._current:
                transfer, self._current = self._current, None
                self.connection.write(self._link.take_output())
                if is_silent:  # a late ACK must not be taken for another frame's
                    self.connection.stop_reading()
                if not transfer.fault.done():
                    transfer.fault.set_result(fault)
            case Received(text), inbox if inbox:
                with self.connection.pace:
                    await self._store(text, inbox)
            case TooLarge(), inbox if inbox:
                inbox.refuse(b"", inbox.format.limits.too_large())
            case Unfinished(text), inbox if inbox:
                remedy = "discard it if the instrument has sent it again, or else resubmit it"
                error = ParseError("the transfer ended before the message did", remedy=remedy)
                with suppress(UnavailableError):
                    await inbox.store_error(error, self.connection.metadata, text)

    async def _store(self, text: bytes, inbox: Inbox) -> None:
        """NAK only asks for the frame again, so what is stored gets ACK even if it is an error."""
        [receipt] = await inbox.receive([text], self.connection.metadata)
        is_stored = not is_unstored(receipt)
        self._link.answer(is_stored=is_stored, now=self.connection.clock())
        if not (is_stored and receipt.reply):
            return None

        def note(fault: str | None) -> None:
            if fault:
                log.warning("channel %s could not send a reply: %s", inbox.channel_id, fault)

        if len(self._queued) >= _MOST_UNSENT:
            return note("the instrument keeps sending, and takes no replies")
        try:
            sending = self.send(frames_of(receipt.reply, inbox.format))
            sending.add_done_callback(lambda done: note(done.result()))
        except InvalidError as error:
            note(error.cause)
