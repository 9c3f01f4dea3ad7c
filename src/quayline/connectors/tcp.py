"""Messages over TCP, between start and end bytes or after their length."""

import re
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval

from quayline.connectors.base import Connector, Destination, Inbox, Services, Source
from quayline.connectors.sockets.framing import Framing, LengthPrefix, Markers
from quayline.connectors.sockets.receiving import FrameReceiver
from quayline.connectors.sockets.settings import FramedDestinationSettings, FramedSourceSettings
from quayline.declarations import Checked
from quayline.errors import InvalidError


def _bytes_of(text: str) -> bytes:
    try:
        return bytes.fromhex(re.sub(r"(?i)0x|\\x|,", " ", text))
    except ValueError:
        remedy = 'write two hexadecimal digits for each byte, in quotes, such as "1C 0D"'
        raise InvalidError("these are not bytes", remedy=remedy, data=text) from None


HexBytes = Annotated[str, Checked(_bytes_of)]


@dataclass(frozen=True, kw_only=True)
class _FramingSettings:
    start_bytes: HexBytes = ""
    """What precedes each message, in hexadecimal, such as "02"."""
    end_bytes: HexBytes = ""
    """What follows each message, in hexadecimal, such as "03"."""
    length_prefix: Literal["binary", "ascii", "bcd"] | None = None
    """In place of those bytes: how each message's length is written before it."""
    length_bytes: Annotated[int, Interval(ge=1, le=10)] | None = None
    """The size of the prefix. By default 4 for ascii, and otherwise 2."""
    length_includes_prefix: bool = False
    """Whether the length counts the prefix too."""

    def framing(self) -> Framing:
        start, end = _bytes_of(self.start_bytes), _bytes_of(self.end_bytes)
        if self.length_prefix and not (start or end):
            size = self.length_bytes or (4 if self.length_prefix == "ascii" else 2)
            return LengthPrefix(self.length_prefix, size, self.length_includes_prefix)
        if end and not (self.length_prefix or self.length_bytes or self.length_includes_prefix):
            return Markers(start, end)
        remedy = "give either endBytes, with any startBytes, or lengthPrefix"
        raise InvalidError("there must be one way to tell where a message ends", remedy=remedy)


@dataclass(frozen=True, kw_only=True)
class TcpSourceSettings(_FramingSettings, FramedSourceSettings):
    """Receives messages that are marked off by bytes, or by their length."""

    EXAMPLE: ClassVar = {"type": "tcp", "port": 5000, "startBytes": "02", "endBytes": "03"}
    PROTOCOL: ClassVar = "TCP"

    type: Literal["tcp"]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.framing()

    def open(self, inbox: Inbox) -> Source:
        receiver = FrameReceiver(inbox, self.framing(), self.ack_mode == "auto", is_mllp=False)
        return self.serving(inbox, receiver.converse)


@dataclass(frozen=True, kw_only=True)
class TcpDestinationSettings(_FramingSettings, FramedDestinationSettings):
    """Sends messages that are marked off by bytes, or by their length."""

    EXAMPLE: ClassVar = {
        "type": "tcp",
        "host": "switch.example.org",
        "port": 5000,
        "lengthPrefix": "binary",
    }
    PROTOCOL: ClassVar = "TCP"

    type: Literal["tcp"]
    await_reply: bool = True
    """With false, each message gets a connection, and is delivered once the receiver closes it."""

    def __post_init__(self) -> None:
        self.framing()

    def open(self, services: Services) -> Destination:
        return self.sender(self.framing(), awaits_reply=self.await_reply)


CONNECTOR = Connector(source=TcpSourceSettings, destination=TcpDestinationSettings)
