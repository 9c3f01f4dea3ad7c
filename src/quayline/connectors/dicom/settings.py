"""What a user says about DICOM peers."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval

from quayline.connections.threads import in_thread
from quayline.connections.tls import ClientTls
from quayline.connectors.base import (
    Destination,
    DestinationSettings,
    Host,
    Inbox,
    Port,
    Seconds,
    Services,
    Source,
)
from quayline.connectors.listening import ListenerSettings
from quayline.declarations import Checked
from quayline.errors import InvalidError


def _check_title(title: str) -> None:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", title.strip()):  # PS3.5, table 6.2-1
        remedy = "use 1 to 16 ASCII characters, without a backslash"
        raise InvalidError("this is not an AE title", remedy=remedy, data=title)


_Title = Annotated[str, Checked(_check_title)]


@dataclass(frozen=True, kw_only=True)
class DicomSourceSettings(ListenerSettings):
    """Takes C-STORE of any storage class in any transfer syntax, and answers C-ECHO."""

    EXAMPLE: ClassVar = {"type": "dicom", "port": 11112, "aeTitle": "QUAYLINE"}

    type: Literal["dicom"]
    ae_title: _Title | None = None
    """The title that senders must call. By default any will do."""
    calling_ae_titles: tuple[_Title, ...] = ()
    """The senders that are let in. By default all are."""
    max_associations: Annotated[int, Interval(ge=1, le=256)] = 32
    """Further senders are told to try again later."""
    timeout_seconds: Seconds = 60
    """How long a sender may be silent."""

    def addresses(self) -> list[str]:
        return [f"listens for DICOM on {self.host}:{self.port}{'' if self.tls else ' without TLS'}"]

    async def test(self, services: Services, *, write: bool) -> None:
        from quayline.connections import ports

        if self.tls:
            await in_thread(self.tls.context)
        await ports.test(self.host, self.port, services.data_folder)

    def open(self, inbox: Inbox) -> Source:
        from quayline.connectors.dicom.listener import DicomListener

        return DicomListener(self, inbox)


@dataclass(frozen=True, kw_only=True)
class DicomDestinationSettings(DestinationSettings):
    """Sends each message by C-STORE, in the transfer syntax that it has."""

    EXAMPLE: ClassVar = {
        "type": "dicom",
        "host": "pacs.example.org",
        "port": 104,
        "calledAeTitle": "PACS",
    }

    type: Literal["dicom"]
    host: Host = "127.0.0.1"
    """The receiver's name or address."""
    port: Port
    """The receiver's port."""
    called_ae_title: _Title = "ANY-SCP"
    """The receiver's title."""
    calling_ae_title: _Title = "QUAYLINE"
    """The title by which the receiver knows us."""
    tls: ClientTls | None = None
    """Use TLS. An empty object verifies the receiver by the system's authorities."""
    timeout_seconds: Seconds = 60
    """How long to wait for a connection, and then for each answer."""

    def addresses(self) -> list[str]:
        caveat = self.tls.caveat() if self.tls else " without TLS"
        return [f"sends by DICOM to {self.called_ae_title} at {self.host}:{self.port}{caveat}"]

    def expiry_dates(self) -> list[datetime]:
        return list(self.tls.expiry_dates().values()) if self.tls else []

    async def test(self, services: Services, *, write: bool) -> None:
        def echo() -> None:
            from quayline.connectors.dicom.caller import Caller

            Caller(self).echo()

        await in_thread(echo)

    def open(self, services: Services) -> Destination:
        from quayline.connectors.dicom.sender import DicomSender

        return DicomSender(self, services.limits)
