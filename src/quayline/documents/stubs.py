"""What a sample's run gets in place of the world outside the channel."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any

from annotated_types import Interval

from quayline.declarations import Checked, Declared
from quayline.documents.base import Json
from quayline.errors import InvalidError


def moment_of(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        remedy = "write it like 2026-03-14T10:15:00, with Z or an offset if you like"
        raise InvalidError("this is no time", remedy=remedy, data=text) from None


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer(Declared):
    """What a connection answers. A call takes the first that fits and is unused, else the last."""

    when: str = ""
    """Only for a call that holds this text: in its SQL, parameters, method and path, or body."""
    rows: tuple[Json, ...] = ()
    """A database's rows, each a map from column names."""
    sql_state: str | None = None
    """Has a database refuse the query."""
    status: Annotated[int, Interval(ge=100, le=599)] = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None
    """A web service's answer: text, or anything else to send as JSON."""
    away: bool = False
    """The connection has an outage."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Stubs(Declared):
    now: Annotated[str, Checked(moment_of)] = "2026-01-01T12:00:00"
    """The clock. With no offset it is local time."""
    metadata: dict[str, str] = field(default_factory=dict)
    """What the source knows of the message, such as FILE_NAME."""
    connections: dict[str, tuple[Answer, ...]] = field(default_factory=dict)
    variables: Json = field(default_factory=dict)
    """A text variable's text, or a table's rows."""
    script_variables: Json = field(default_factory=dict)
    channel_cache: Json | None = None
    """Values by key. null stands for a key that holds nothing."""
    shared_cache: Json = field(default_factory=dict)
    """By key, namespace/key, or global:namespace/key."""
    files: dict[str, str] = field(default_factory=dict)
    """The text of those that scripts read, by path."""
