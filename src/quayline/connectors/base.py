"""What a connector gives the runtime, and gets from it.

Connectors classify, and the runtime decides: queues, retries, order and storage are not their job.
"""

import re
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Protocol

from annotated_types import Interval

from quayline.connections.base import DatabaseClient, WebServiceClient
from quayline.connections.base import Seconds as Seconds
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError, QuaylineError
from quayline.expressions.cron import compile_cron
from quayline.expressions.tags import Resolve, Tag
from quayline.formats import Format
from quayline.limits import Limits


def _check_host(host: str) -> None:
    if not re.fullmatch(
        r"(?:[\w-]{1,63}\.?){1,20}+|[0-9a-fA-F.]*:[0-9a-fA-F.]*:[\w:.%]*", host, re.ASCII
    ):
        remedy = "give a name or an IP address alone, without a scheme or a port"
        raise InvalidError("this is not a host", remedy=remedy, data=host)


Host = Annotated[str, Checked(_check_host)]
Port = Annotated[int, Interval(ge=1, le=65_535)]
Cron = Annotated[str, Checked(compile_cron, "cron")]
Metadata = Mapping[str, str]


class Services(Protocol):
    """What a channel's connectors can use. Its references stay within the channel's zone."""

    @property
    def channel_id(self) -> str: ...

    @property
    def data_folder(self) -> Path: ...

    @property
    def limits(self) -> Limits: ...

    def database(self, connection_id: str) -> DatabaseClient:
        """Ask each time: saving the connection replaces its client."""

    def web_service(self, connection_id: str) -> WebServiceClient: ...

    async def resolver(self, tags: Iterable[Tag]) -> Resolve:
        """For tags where there is no message, as in a source's path. A message's are empty."""

    async def hand_over(self, channel_id: str, messages: Sequence["Outgoing"]) -> None:
        """Returns once the other channel has synced them. A repeat is not stored twice."""


class Lot(NamedTuple):
    """The arguments of one `Inbox.store`."""

    messages: Sequence[bytes]
    metadata: Metadata
    bookmarks: Mapping[str, Any]


class Inbox(Protocol):
    """Where a source puts what it receives. Whatever has returned from here is synced to disk."""

    channel_id: str
    services: Services

    @property
    def format(self) -> Format[Any]: ...

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """A file's messages for `store`, each as soon as it is whole. Call it in a thread."""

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

    async def store_together(self, lots: Sequence[Lot]) -> None:
        """As `store` for each in turn, but with one sync for all."""

    async def store_error(
        self, error: QuaylineError, metadata: Metadata, body: bytes = b""
    ) -> None:
        """Put input that could not be read, or as much as came of it, in the error queue."""

    async def run_script(self, script: str) -> None:
        """Run JavaScript without a message, and store what it adds. Raises `UnavailableError`."""

    async def bookmarks(self) -> dict[str, Any]: ...

    async def due(self, cron: str, done: float | None) -> float:
        """When to poll next, which is in the past if a poll was missed. `done` was just made."""

    def report(self, fault: str | None) -> None:
        """Show what keeps the source from working, in words that never derive from content."""


@dataclass(slots=True)
class Receipt:
    accepted: bool
    reply: bytes | None
    """Empty if no answer is due. None if the format has none, so that the transport's applies."""
    status: int | None = None
    """The HTTP status, if `accepted` alone does not tell it."""
    content_type: str | None = None
    is_scripted: bool = False
    """Whether a script made the reply, which is then sent as it is."""


class Source(Protocol):
    async def start(self) -> None:
        """Raises `UnavailableError`, say for a taken port."""

    async def stop(self) -> None:
        """Take nothing new, but first finish with what is being stored."""


@dataclass(slots=True)
class Outgoing:
    body: bytes = field(repr=False)
    format: Format[Any]
    number: int
    """Unique in the channel, and the same for each attempt."""
    resolve: Resolve
    """Gives the value, for this message, of any tag in the connector's settings."""
    node: str = ""
    message_id: int = 0
    queued_at: float = 0


@dataclass(slots=True)
class Delivered:
    response: bytes = field(default=b"", repr=False)


@dataclass(frozen=True, slots=True)
class Transient:
    """Worth another try, so the queue holds."""

    cause: str
    """Shown in the status, so it never derives from content."""
    retry_after: float | None = None
    """The seconds that the peer asked us to wait."""


@dataclass(frozen=True, slots=True)
class Rejected:
    """The peer will not take this message."""

    response: bytes = field(repr=False)
    ack_code: str | None = None
    error_code: str | None = None
    """From a closed list, such as HL7's ERR-3 codes or DICOM's statuses. Assistants see it."""
    http_status: int | None = None
    sql_state: str | None = None
    error_field: str | None = None
    """The field that the peer objects to, if it is one of the standard's."""


Result = Delivered | Transient | Rejected


class Destination(Protocol):
    async def send(self, outgoing: Outgoing) -> Result:
        """Return only when the peer has the message safe, or it is clear that it may not.

        Raising `UnavailableError` is like giving `Transient`. Raises any other `QuaylineError` for
        a message that this connector can never send.
        """

    async def close(self) -> None: ...


class GroupDestination(Destination, Protocol):
    async def send_together(self, messages: Sequence[Outgoing]) -> Result:
        """For a peer that knows a repeat, so that one mark may serve several messages."""


@dataclass
class BatchError(Exception):
    """One message of a batch cannot be sent. Both numbers are those of an `Outgoing`."""

    error: QuaylineError
    blamed: int | None
    unwritten: int | None
    """All before this one are delivered."""


class BatchDestination(Destination, Protocol):
    async def send_batch(self, messages: AsyncIterator[Outgoing]) -> Result:
        """One or more, as a whole. After a crash the very same messages are offered again."""


@dataclass(frozen=True, kw_only=True)
class Batching(Declared):
    """Messages wait in the queue, and then leave together."""

    count: Annotated[int, Interval(ge=1, le=1_000_000)] | None = None
    """Send once this many are waiting."""
    cron: Cron | None = None
    """Send all that are waiting at these times."""

    def __post_init__(self) -> None:
        if self.count is None and self.cron is None:
            raise InvalidError("a batch would never leave", remedy="give it a count or a cron")


@dataclass(frozen=True, kw_only=True)
class ConnectorSettings(Declared):
    type: str

    def addresses(self) -> list[str]:
        """Where messages come from or go to, for the person who confirms a deploy."""
        return []

    def prepare(self, data_folder: Path) -> None:
        """Set-up that a deploy does but a restart must not, such as making a folder."""

    async def test(self, services: Services, *, write: bool) -> None:
        """Reach the peer without moving a message. Raises `AwayError`, which names its stage."""
        raise InvalidError("this connector has no connection to test")

    def expiry_dates(self) -> list[datetime]:
        """Of the certificates that the settings hold, for alerts."""
        return []


@dataclass(frozen=True, kw_only=True)
class SourceSettings(ConnectorSettings):
    @property
    def listens(self) -> bool:
        """Whether senders come to its `host`. A cluster then opens it on every node, and not on one
        alone, so it may store only through `receive` and `store_error`."""
        return False

    def open(self, inbox: Inbox) -> Source:
        raise NotImplementedError

    def can_run_beside(self, other: "SourceSettings") -> bool:
        """Whether a deploy may start this before it stops the other, so that failing is free."""
        return False


@dataclass(frozen=True, kw_only=True)
class DestinationSettings(ConnectorSettings):
    @property
    def batching(self) -> Batching | None:
        """If there is one, `open` gives a `BatchDestination`."""
        return None

    @property
    def uses_sources_connection(self) -> bool:
        """If so, a cluster opens the channel's listener only on the node that runs the channel."""
        return False

    def open(self, services: Services) -> Destination:
        """Called once for each lane, which sends one message at a time."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Connector:
    source: type[SourceSettings] | None = None
    destination: type[DestinationSettings] | None = None
