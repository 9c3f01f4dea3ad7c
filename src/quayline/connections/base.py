"""What is asked of a connection, and how it fails. These cross processes, so they are light."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol, TypeVar

from annotated_types import Interval

from quayline.content import Secret
from quayline.errors import QuaylineError, UnavailableError

T = TypeVar("T")

Seconds = Annotated[float, Interval(gt=0, le=86_400)]
Stage = Literal[
    "settings", "resolve", "connect", "tls", "hostKey", "signIn", "folder", "write", "request"
]
"""How far a call got before it failed."""


class AwayError(UnavailableError):
    """The peer cannot serve anyone now, so the queue holds and the call is tried again."""

    stage: Stage = "request"
    retry_after: float | None = None
    """The seconds that the peer asked us to wait."""


class RefusedError(QuaylineError):
    """The peer will not do this for this message."""

    stage: Stage = "request"
    text: str = ""
    """The peer's own words, which are content."""
    response: bytes = b""
    """A web service's whole answer, of which `text` is the start."""
    sql_state: str | None = None
    http_status: int | None = None

    def describe(self, *, with_data: bool) -> str:
        words = f": {self.text}" if with_data and self.text else ""
        return super().describe(with_data=with_data) + words


def away(stage: Stage, cause: str, remedy: str) -> AwayError:
    error = AwayError(cause, remedy=remedy)
    error.stage = stage
    return error


def required(secret: Secret | None, key: str) -> str:
    """A saved secret is cleared when its address changes, so any may be missing."""
    if secret is None:
        raise away("settings", f"no {key} is saved", f"save it again with its {key}")
    return secret.expose()


@dataclass(frozen=True, repr=False)
class Query:
    """SQL with a bound parameter between each two pieces."""

    pieces: Sequence[str]
    parameters: Sequence[Any] = ()
    most_rows: int | None = None
    """For a plain SELECT without a limit of its own. Any other gives all its rows."""
    repeats: Sequence[Sequence[Any]] = ()
    """It runs again with each of these, whose values are as in `Rows`. The results are dropped."""


@dataclass(frozen=True, repr=False)
class Rows:
    rows: list[dict[str, Any]]
    """Each value is None, a bool, an int, a float, bytes or text. Dates are ISO 8601 text."""
    changed: int = 0


@dataclass(frozen=True, kw_only=True, repr=False)
class Request:
    method: str = "GET"
    path: str = ""
    """Goes after the connection's URL. It is already percent-encoded, and may hold a query."""
    parameters: Sequence[tuple[str, str]] = ()
    """More of the query, as plain text."""
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    timeout_seconds: float | None = None


@dataclass(frozen=True, repr=False)
class Response:
    status: int
    headers: Mapping[str, str]
    """Their names are in lower case."""
    body: bytes
    charset: str | None = None

    @property
    def text(self) -> str:
        return self.body.decode(self.charset or "utf-8", "surrogateescape")

    def require_success(self) -> None:
        if not 200 <= self.status < 300:
            refusal = RefusedError(
                f"the web service answered with HTTP {self.status}",
                remedy="check the request against the service's documentation",
            )
            refusal.http_status, refusal.text = self.status, self.text[:4000]
            raise refusal


class DatabaseClient(Protocol):
    async def run(self, *queries: Query) -> Rows:
        """Runs them in one transaction, and gives the result of the last.

        Raises `AwayError`, `RefusedError` or `LimitError`.
        """

    async def run_into(self, read: Callable[[Rows], T], *queries: Query) -> T:
        """As `read(await run(*queries))`, but it reads during the commit, which may yet fail."""

    async def test(self) -> None:
        """Connects and signs in afresh, and changes nothing. Raises what a call would."""

    async def close(self) -> None: ...


class WebServiceClient(Protocol):
    async def send(self, request: Request) -> Response:
        """Any final answer comes back, even a 404. One worth a retry raises `AwayError`.

        Also raises `RefusedError`, `InvalidError` or `LimitError`.
        """

    async def test(self) -> None:
        """Connects and signs in afresh, and changes nothing. Raises what a call would."""

    async def close(self) -> None: ...
