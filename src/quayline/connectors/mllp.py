"""MLLP, the framing that carries HL7 over TCP."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from quayline.connectors.base import Connector, Destination, Inbox, Services, Source
from quayline.connectors.sockets.framing import Markers
from quayline.connectors.sockets.receiving import FrameReceiver
from quayline.connectors.sockets.settings import FramedDestinationSettings, FramedSourceSettings

MLLP = Markers(b"\x0b", b"\x1c\r")


@dataclass(frozen=True, kw_only=True)
class MllpSourceSettings(FramedSourceSettings):
    """Listens for MLLP connections."""

    EXAMPLE: ClassVar = {"type": "mllp", "port": 6661}
    PROTOCOL: ClassVar = "MLLP"

    type: Literal["mllp"]

    def open(self, inbox: Inbox) -> Source:
        receiver = FrameReceiver(inbox, MLLP, self.ack_mode == "auto", is_mllp=True)
        return self.serving(inbox, receiver.converse)


@dataclass(frozen=True, kw_only=True)
class MllpDestinationSettings(FramedDestinationSettings):
    """Sends over one MLLP connection, which it keeps open."""

    EXAMPLE: ClassVar = {"type": "mllp", "host": "lab.example.org", "port": 6662}
    PROTOCOL: ClassVar = "MLLP"

    type: Literal["mllp"]

    def open(self, services: Services) -> Destination:
        return self.sender(MLLP)


CONNECTOR = Connector(source=MllpSourceSettings, destination=MllpDestinationSettings)
