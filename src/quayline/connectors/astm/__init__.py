"""The ASTM E1381 (CLSI LIS1) link over TCP, which laboratory instruments speak."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval

from quayline.connections.base import AwayError, away
from quayline.connectors.astm.line import FRAME_BYTES, Line, frames_of
from quayline.connectors.astm.link import SENDER_SECONDS
from quayline.connectors.base import (
    Connector,
    Delivered,
    Inbox,
    Outgoing,
    Port,
    Result,
    Seconds,
    Services,
    Source,
    Transient,
)
from quayline.connectors.sockets.connection import Connection
from quayline.connectors.sockets.settings import SocketDestinationSettings, SocketSourceSettings
from quayline.errors import InvalidError

_SOURCES_LINES: dict[Line, str] = {}
"""Each open line of a source, oldest first, with its channel's id."""


@dataclass(frozen=True, kw_only=True)
class AstmSourceSettings(SocketSourceSettings):
    """Receives from laboratory instruments, and sends replies back over the same link."""

    EXAMPLE: ClassVar = {"type": "astm", "port": 5100}
    PROTOCOL: ClassVar = "ASTM"

    type: Literal["astm"]

    def open(self, inbox: Inbox) -> Source:
        async def converse(connection: Connection) -> None:
            line = Line(connection, inbox)
            _SOURCES_LINES[line] = inbox.channel_id
            try:
                await line.run()
            finally:
                del _SOURCES_LINES[line]

        return self.serving(inbox, converse)


@dataclass(frozen=True, kw_only=True)
class AstmDestinationSettings(SocketDestinationSettings):
    """Sends to a laboratory instrument or system."""

    EXAMPLE: ClassVar = {"type": "astm", "host": "analyser.example.org", "port": 5100}
    PROTOCOL: ClassVar = "ASTM"

    type: Literal["astm"]
    mode: Literal["connect", "source"] = "connect"
    """With source, it sends over the link that this channel's astm source has open."""
    port: Port | None = None  # type: ignore[assignment]
    """The receiver's port, unless the mode is source."""
    timeout_seconds: Seconds = SENDER_SECONDS
    """How long to wait for a connection, and then for the answer to each frame."""
    frame_bytes: Annotated[int, Interval(ge=1, le=63_993)] = FRAME_BYTES
    """The most text in one frame. Instruments that follow LIS01-A2 take up to 63,993."""

    def __post_init__(self) -> None:
        if self.mode == "connect" and self.port is None:
            raise InvalidError("this key is missing", place="port", remedy="add it")
        if self.mode == "source" and (self.port or self.tls):
            remedy = "leave out host, port and tls"
            raise InvalidError("this mode uses the source's connection", remedy=remedy)

    @property
    def uses_sources_connection(self) -> bool:
        return self.mode == "source"

    def addresses(self) -> list[str]:
        if self.mode == "source":
            return ["sends by ASTM to the instrument that is connected to the source"]
        return super().addresses()

    async def test(self, services: Services, *, write: bool) -> None:
        if self.mode == "source":
            raise InvalidError("this destination has no connection of its own to test")
        await super().test(services, write=write)

    def open(self, services: Services) -> "_Sender":
        return _Sender(self, services.channel_id)


class _Sender:
    def __init__(self, settings: AstmDestinationSettings, channel_id: str) -> None:
        self._settings = settings
        self._channel_id = channel_id
        self._dialler = settings.dialler()
        self._own: tuple[Line, asyncio.Task[None]] | None = None

    async def send(self, outgoing: Outgoing) -> Result:
        settings = self._settings
        frames = frames_of(outgoing.body, outgoing.format, settings.frame_bytes)
        try:
            line = self._sources_line() if settings.mode == "source" else await self._own_line()
        except AwayError as error:
            return Transient(error.cause)
        fault = await line.send(frames, settings.timeout_seconds)
        return Transient(fault) if fault else Delivered()

    async def close(self) -> None:
        if self._own:
            (line, task), self._own = self._own, None
            task.cancel()
            line.connection.transport.close()

    async def _own_line(self) -> Line:
        if self._own is None or self._own[0].connection.has_ended:
            await self.close()
            line = Line(await self._dialler.connect(), None)
            task = asyncio.create_task(line.run())
            task.add_done_callback(lambda _: line.connection.transport.close())
            self._own = line, task
        return self._own[0]

    def _sources_line(self) -> Line:
        """The newest, since an instrument that comes back may leave a dead connection behind."""
        lines = [
            line
            for line, channel_id in _SOURCES_LINES.items()
            if channel_id == self._channel_id and not line.connection.has_ended
        ]
        if not lines:
            cause = "no instrument is connected to this channel's astm source"
            raise away("connect", cause, "check the instrument")
        if len({line.connection.metadata["REMOTE_IP_ADDRESS"] for line in lines}) > 1:
            cause = "several machines are connected to this channel's astm source"
            raise away("connect", cause, "give each instrument a channel of its own")
        return lines[-1]


CONNECTOR = Connector(source=AstmSourceSettings, destination=AstmDestinationSettings)
