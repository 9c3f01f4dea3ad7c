"""What a connector gives the runtime, and gets from it.

Connectors classify, and the runtime decides: queues, retries, order and storage are not their job.
"""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Protocol

from annotated_types import Interval

from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError, QuaylineError
from quayline.expressions.tags import Escape, Template
from quayline.formats import Format


def _check_host(host: str) -> None:
    if not re.fullmatch(
        r"(?:[\w-]{1,63}\.?){1,20}+|[0-9a-fA-F.]*:[0-9a-fA-F.]*:[\w:.%]*", host, re.ASCII
    ):
        remedy = "give a name or an IP address alone, without a scheme or a port"
        raise InvalidError("this is not a host", remedy=remedy, data=host)


Host = Annotated[str, Checked(_check_host)]
Port = Annotated[int, Interval(ge=1, le=65_535)]
Seconds = Annotated[float, Interval(gt=0, le=86_400)]
Metadata = Mapping[str, str]


class Inbox(Protocol):
    """Where a source puts what it receives. Whatever has returned from here is synced to disk."""

    format: Format[Any]
    channel_id: str
    data_folder: Path

    async def receive(self, frames: Sequence[bytes], metadata: Metadata) -> list["Receipt"]:
        """Split, check and store what a peer sent, and say what to answer to each frame."""

    def refuse(self, start: bytes, error: QuaylineError) -> "Receipt":
        """The answer to a frame that cannot even be stored."""

    async def store(
        self, messages: Sequence[bytes], metadata: Metadata, bookmarks: Mapping[str, Any]
    ) -> None:
        """Store messages and, in the same transaction, how far the source has got.

        A bookmark of None is removed. Raises `UnavailableError` if nothing can be stored now.
        """

    async def store_error(self, error: QuaylineError, metadata: Metadata) -> None:
        """Put input that could not be read in the error queue."""

    async def bookmarks(self) -> dict[str, Any]: ...

    def report(self, fault: str | None) -> None:
        """Show what keeps the source from working, in words that never derive from content."""


@dataclass(frozen=True, slots=True)
class Receipt:
    accepted: bool
    reply: bytes | None
    """Empty if no answer is due. None if the format has none, so that the transport's applies."""


class Source(Protocol):
    async def start(self) -> None:
        """Raises `UnavailableError`, say for a taken port."""

    async def stop(self) -> None:
        """Take nothing new, but first finish with what is being stored."""


@dataclass(frozen=True, slots=True)
class Outgoing:
    body: bytes = field(repr=False)
    format: Format[Any]
    number: int
    """Unique in the channel, and the same for each attempt."""
    fill: Callable[[Template, Escape], Awaitable[str]]
    """Fills in node tags for this message."""


@dataclass(frozen=True, slots=True)
class Delivered:
    response: bytes = field(default=b"", repr=False)


@dataclass(frozen=True, slots=True)
class Transient:
    """Worth another try, so the queue holds."""

    cause: str
    """Shown in the status, so it never derives from content."""


@dataclass(frozen=True, slots=True)
class Rejected:
    """The peer will not take this message."""

    response: bytes = field(repr=False)
    ack_code: str | None = None
    error_code: str | None = None


Result = Delivered | Transient | Rejected


class Destination(Protocol):
    async def send(self, outgoing: Outgoing) -> Result:
        """Return only when the peer has the message safe, or it is clear that it may not.

        Raises `QuaylineError` for a message that this connector can never send.
        """

    async def close(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class ConnectorSettings(Declared):
    type: str

    def addresses(self) -> list[str]:
        """Where messages come from or go to, for the person who confirms a deploy."""
        return []

    def prepare(self, data_folder: Path) -> None:
        """Set-up that a deploy does but a restart must not, such as making a folder."""


@dataclass(frozen=True, kw_only=True)
class SourceSettings(ConnectorSettings):
    def open(self, inbox: Inbox) -> Source:
        raise NotImplementedError

    def can_run_beside(self, other: "SourceSettings") -> bool:
        """Whether a deploy may start this before it stops the other, so that failing is free."""
        return False


@dataclass(frozen=True, kw_only=True)
class DestinationSettings(ConnectorSettings):
    def open(self, data_folder: Path) -> Destination:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Connector:
    source: type[SourceSettings] | None = None
    destination: type[DestinationSettings] | None = None
