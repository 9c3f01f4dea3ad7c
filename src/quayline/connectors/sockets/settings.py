"""The settings that the connectors over TCP have in common."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval

from quayline.connections.tls import ClientTls
from quayline.connectors.base import (
    DestinationSettings,
    Host,
    Inbox,
    Port,
    Seconds,
    Services,
    Source,
)
from quayline.connectors.listening import ListenerSettings
from quayline.connectors.sockets.dialling import Conversation, Dialler, DiallingSource
from quayline.connectors.sockets.framing import Framing
from quayline.connectors.sockets.listener import Listener
from quayline.connectors.sockets.sending import Expectations, FrameSender
from quayline.errors import InvalidError

_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True, kw_only=True)
class SocketSourceSettings(ListenerSettings):
    PROTOCOL: ClassVar[str]

    host: Host = "127.0.0.1"
    """The address to listen on, where 0.0.0.0 lets other machines in. Or the one to connect to."""
    port: Port
    """The port to listen on, or to connect to."""
    mode: Literal["listen", "connect"] = "listen"
    """With connect, the sender is the TCP server, and the engine stays connected to it."""

    def __post_init__(self) -> None:
        if self.tls and self.mode == "connect":
            raise InvalidError("only a source that listens has TLS", place="tls", remedy="drop it")

    def addresses(self) -> list[str]:
        protocol = self.PROTOCOL + " over TLS" * bool(self.tls)
        if self.mode == "connect":
            return [f"receives {protocol} from {self.host}:{self.port}"]
        return [f"listens for {protocol} on {self.host}:{self.port}"]

    @property
    def listens(self) -> bool:
        return self.mode == "listen"

    async def test(self, services: Services, *, write: bool) -> None:
        if self.mode == "listen":
            return await super().test(services, write=write)
        return await self._dialler().test()

    def serving(self, inbox: Inbox, converse: Conversation) -> Source:
        if self.mode == "connect":
            return DiallingSource(self._dialler(), inbox, converse)
        return Listener(self.host, self.port, self.tls, inbox, converse)

    def _dialler(self) -> Dialler:
        return Dialler(self.host, self.port, _SECONDS_TO_CONNECT)


@dataclass(frozen=True, kw_only=True)
class FramedSourceSettings(SocketSourceSettings):
    ack_mode: Literal["auto", "original"] = "auto"
    """With auto, MSH-15 and MSH-16 choose the ACKs. With original, each message gets AA or AR."""


@dataclass(frozen=True, kw_only=True)
class SocketDestinationSettings(DestinationSettings):
    PROTOCOL: ClassVar[str]

    host: Host = "127.0.0.1"
    """The receiver's name or address."""
    port: Port
    """The receiver's port."""
    timeout_seconds: Seconds = 30
    """How long to wait for a connection, and then for each answer."""
    tls: ClientTls | None = None
    """Connect with TLS. An empty map trusts the system's authorities."""

    def addresses(self) -> list[str]:
        secured = f" over TLS{self.tls.caveat()}" if self.tls else ""
        return [f"sends by {self.PROTOCOL} to {self.host}:{self.port}{secured}"]

    def expiry_dates(self) -> list[datetime]:
        return list(self.tls.expiry_dates().values()) if self.tls else []

    async def test(self, services: Services, *, write: bool) -> None:
        await self.dialler().test()

    def dialler(self) -> Dialler:
        return Dialler(self.host, self.port, self.timeout_seconds, self.tls)


@dataclass(frozen=True, kw_only=True)
class FramedDestinationSettings(SocketDestinationSettings):
    ack: Literal["lenient", "strict"] = "lenient"
    """With strict, an ACK whose MSA-2 is blank does not count."""
    ack_mode: Literal["auto", "original"] = "auto"
    """With auto, MSH-15 and MSH-16 say which ACKs to wait for. With original, one is awaited."""
    application_ack_seconds: Annotated[float, Interval(ge=0, le=86_400)] = 5
    """After a commit ACK, how long to wait for the application ACK that MSH-16 asks for."""

    def sender(self, framing: Framing, *, awaits_reply: bool = True) -> FrameSender:
        expectations = Expectations(
            timeout_seconds=self.timeout_seconds,
            application_ack_seconds=self.application_ack_seconds,
            is_strict=self.ack == "strict",
            follows_header=self.ack_mode == "auto",
            awaits_reply=awaits_reply,
        )
        return FrameSender(self.dialler(), framing, expectations)
