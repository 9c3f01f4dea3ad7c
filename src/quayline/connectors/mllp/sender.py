"""The MLLP destination: sends one message, and waits for the answer that is its own."""

import asyncio
from dataclasses import dataclass
from typing import ClassVar, Literal, cast

from quayline import system
from quayline.connectors.base import (
    Delivered,
    DestinationSettings,
    Host,
    Outgoing,
    Port,
    Rejected,
    Result,
    Seconds,
    Services,
    Transient,
)
from quayline.connectors.mllp.framing import COMMIT_ACK, COMMIT_NAK, END, Framer, framed
from quayline.errors import InvalidError
from quayline.formats import charsets
from quayline.formats.hl7 import acks


@dataclass(frozen=True, kw_only=True)
class MllpDestinationSettings(DestinationSettings):
    """Sends over one MLLP connection, which it keeps open."""

    EXAMPLE: ClassVar = {"type": "mllp", "host": "lab.example.org", "port": 6662}

    type: Literal["mllp"]
    host: Host = "127.0.0.1"
    """The receiver's name or address."""
    port: Port
    """The receiver's port."""
    timeout_seconds: Seconds = 30
    """How long to wait for a connection, and then for each answer."""
    ack: Literal["lenient", "strict"] = "lenient"
    """With strict, an ACK whose MSA-2 is blank does not count."""

    def addresses(self) -> list[str]:
        return [f"sends by MLLP to {self.host}:{self.port}"]

    def open(self, services: Services) -> "MllpSender":
        return MllpSender(self)


class MllpSender:
    def __init__(self, settings: MllpDestinationSettings) -> None:
        self._settings = settings
        self._connection: _Connection | None = None

    async def send(self, outgoing: Outgoing) -> Result:
        if END in outgoing.body:
            remedy = "remove the bytes 1C 0D, or use another connector"
            raise InvalidError("the message holds MLLP's end marker", remedy=remedy)
        if self._connection is None or self._connection.transport.is_closing():
            try:
                self._connection = await self._connect()
            except TimeoutError:
                return Transient("cannot connect: timed out")
            except OSError as error:
                return Transient(f"cannot connect: {system.describe(error)}")
        return await self._connection.exchange(outgoing)

    async def close(self) -> None:
        if self._connection:
            self._connection.transport.abort()

    async def _connect(self) -> "_Connection":
        settings, loop = self._settings, asyncio.get_running_loop()
        async with asyncio.timeout(settings.timeout_seconds):
            transport, connection = await loop.create_connection(
                lambda: _Connection(settings), settings.host, settings.port
            )
        # With nobody listening on a local port, TCP can connect a socket to itself.
        if transport.get_extra_info("sockname") == transport.get_extra_info("peername"):
            transport.abort()
            raise ConnectionRefusedError
        system.keep_alive(transport.get_extra_info("socket"))
        return connection


class _Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, settings: MllpDestinationSettings) -> None:
        self._settings = settings
        self._framer = Framer()
        self._answer: asyncio.Future[Result] | None = None
        self._control_id: str | None = None
        self._carrier = "latin-1"
        self._reply_limit = 0
        self._silence = ""

    async def exchange(self, outgoing: Outgoing) -> Result:
        loop = asyncio.get_running_loop()
        self._answer = loop.create_future()
        self._carrier = charsets.carrier(getattr(outgoing.format.options, "encoding", None))
        self._reply_limit = outgoing.format.limits.message_bytes
        self._silence = "no answer came in time"
        self._control_id = None
        self.transport.write(framed(outgoing.body))
        if outgoing.format.name == "hl7":
            start = outgoing.body[:8192].decode(self._carrier, "replace")
            self._control_id = acks.awaited_control_id(start)
            if self._control_id is None:
                self._end_without_answer()
        timer = loop.call_later(self._settings.timeout_seconds, self._time_out)
        try:
            return await self._answer
        finally:
            timer.cancel()

    def _end_without_answer(self) -> None:
        """An ACK gets no ACK. A peer that closes in turn has read it, and cannot answer late."""
        self._silence = ""
        self.transport.write_eof()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        for frame in self._framer.feed(data, self._reply_limit):
            if self._silence and isinstance(frame, bytes) and (result := self._judge(frame)):
                self._settle(result)

    def connection_lost(self, error: Exception | None) -> None:
        if self._silence or error:
            self._settle(Transient("the receiver closed the connection without answering"))
        else:
            self._settle(Delivered())

    def _time_out(self) -> None:
        """A late answer must not be taken for the next message's, so the connection ends."""
        unsent = self.transport.get_write_buffer_size()
        if self._silence or unsent:
            self._settle(Transient(self._silence or "the receiver is not reading"))
        else:
            self._settle(Delivered())
        self.transport.abort()

    def _judge(self, reply: bytes) -> Result | None:
        ack = acks.read_ack(reply.decode(self._carrier, "replace"))
        if ack is None:
            if reply == COMMIT_NAK:
                return Transient("the receiver could not store the message")
            if reply == COMMIT_ACK or self._control_id is None:
                return Delivered(reply)
            self._silence = "the receiver's reply was not an ACK"
        elif not self._is_ours(ack):
            self._silence = "the receiver's ACK did not name this message in MSA-2"
        elif ack.code in acks.ACCEPTING:
            return Delivered(reply)
        elif ack.code in acks.REJECTING:
            return Rejected(reply, ack.code, ack.error_code)
        else:
            self._silence = "the receiver's ACK had an unknown code in MSA-1"
        return None

    def _is_ours(self, ack: acks.Ack) -> bool:
        if self._control_id in (None, ack.control_id):
            return True
        return not ack.control_id and self._settings.ack == "lenient"

    def _settle(self, result: Result) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(result)
