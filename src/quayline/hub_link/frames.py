"""The frames of a link. Each end ignores the keys and types that it does not know."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from annotated_types import Interval, MaxLen
from pydantic import StringConstraints, TypeAdapter
from pydantic_core import from_json

from quayline.declarations import Declared
from quayline.limits import MIB

PROTOCOL = "quayline.link.1"
"""It changes only when an older end could misread a frame."""
LINK_PATH = "/link"
ENROL_PATH = "/link/enrol"
LARGEST_FRAME = 8 * MIB
SECONDS_BETWEEN_BEATS = 5
SECONDS_OF_SILENCE = 15
MOST_CALLS_AT_ONCE = 32
MOST_TROUBLES = 10
LONGEST_TROUBLE = 300

F = TypeVar("F", bound="Lenient")
Count = Annotated[int, Interval(ge=0, lt=2**53)]
Name = Annotated[str, StringConstraints(pattern=r"^[\w.@+-]+$", max_length=128)]
Text = Annotated[str, MaxLen(200_000)]
Level = Literal["read", "manage", "full"]
ZoneRight = Literal["view", "manage", "edit"]


class Parting(IntEnum):
    """Why an end closed the link, as a close code for private use (RFC 6455, 7.4.2)."""

    UNKNOWN = 4001
    TAKEN = 4002
    OTHER_PROTOCOL = 4003
    MISBEHAVED = 4004
    CUT_OFF = 4010
    LEFT = 4011


class Lenient(Declared):
    __pydantic_config__: ClassVar[dict[str, Any]] = Declared.__pydantic_config__ | {
        "extra": "ignore"
    }


@dataclass(frozen=True, kw_only=True)
class Frame(Lenient):
    type: str
    id: Count | None = None
    """Pairs an answer with its request."""
    body: Any = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Welcome(Lenient):
    """The Hub's first frame."""

    engine_id: Name
    secret: Name | None = field(default=None, repr=False)
    """Only in answer to an enrolment code."""


@dataclass(frozen=True, kw_only=True)
class Request(Lenient):
    """A call of a tool, with what the Hub allows its caller. The engine may allow less."""

    user: Annotated[str, StringConstraints(pattern=r"^[^\s\p{C}]+$", max_length=128)]
    token_id: Name
    client: Annotated[str, MaxLen(64)]
    access: Level
    right: ZoneRight
    administrator: bool
    tool: Name
    arguments: dict[str, Any] = field(repr=False)
    confirmed: Name | None = None


@dataclass(frozen=True, kw_only=True)
class Answer(Lenient):
    """A result, or a refusal's code and text, or a question with what to do if none can be put."""

    result: dict[str, Any] | None = field(default=None, repr=False)
    code: Name | None = None
    text: Text = field(default="", repr=False)
    question: Text | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Trouble(Lenient):
    about: Name
    """The id of a channel or another object, or engine."""
    text: Annotated[str, MaxLen(LONGEST_TROUBLE)]


@dataclass(frozen=True, kw_only=True)
class Report(Lenient):
    """How an engine is doing, within the zones that its site shows the Hub. It holds no content."""

    version: Name
    access: Level
    """The most that the site allows."""
    all_zones: bool = False
    zones: Annotated[tuple[Name, ...], MaxLen(100)] = ()
    mcp_enabled: bool = True
    content_switch: bool = False
    channels: Count = 0
    started: Count = 0
    waiting: Count = 0
    """In the inbound and outbound queues."""
    oldest_seconds: Count = 0
    errors: Count = 0
    trouble_count: Count = 0
    troubles: Annotated[tuple[Trouble, ...], MaxLen(MOST_TROUBLES)] = ()


BEAT, WELCOME, REQUEST, ANSWER, REPORT = "beat", "welcome", "request", "answer", "report"


def encode(frame_type: str, body: Lenient | None = None, frame_id: int | None = None) -> bytes:
    """Raises `ValueError`, whose text may quote the body."""
    plain = body and _adapter(type(body)).dump_python(body, by_alias=True)
    return _adapter(Frame).dump_json(Frame(type=frame_type, id=frame_id, body=plain))


def decode(data: bytes | str) -> Frame | None:
    try:
        return read(Frame, from_json(data, allow_inf_nan=False, cache_strings=False))
    except ValueError:
        return None


def read(declared: type[F], body: Any) -> F | None:
    """What is wrong is not told, since that would quote content."""
    try:
        found: F = _adapter(declared).validate_python(body)
    except ValueError:
        return None
    return found


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
