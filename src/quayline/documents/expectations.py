"""What a sample expects of its channel."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import MaxLen

from quayline.declarations import Checked, Declared
from quayline.documents.base import Json
from quayline.errors import InvalidError
from quayline.formats import FORMATS

FormatName = Annotated[str, Checked(FORMATS.__getitem__, "format")]


def _check_values(values: Json) -> None:
    def is_plain(value: Any) -> bool:
        return not isinstance(value, dict | list)

    for number, value in enumerate(values.values(), 1):
        if not all(map(is_plain, value if isinstance(value, list) else [value])):
            remedy = "write text, in quotes if it starts with { or [, or a list of texts"
            raise InvalidError(f"value number {number} is no node's value", remedy=remedy)


@dataclass(frozen=True, kw_only=True, repr=False)
class ExpectedMessage(Declared):
    values: Annotated[Json, Checked(_check_values)] = field(default_factory=dict)
    """By node path: the first match's value, a list for all matches, or null for no value."""
    output: str | None = None
    """The whole approved message."""
    ignore: Annotated[tuple[str, ...], MaxLen(1000)] = ()
    """Node paths in which the output may differ."""
    format: FormatName | None = None
    """How to read it. By default as the message's own format."""

    def __post_init__(self) -> None:
        if self.ignore and self.output is None:
            remedy = "add the output, or leave ignore out"
            raise InvalidError(
                "there is no output to ignore paths in", place="ignore", remedy=remedy
            )


@dataclass(frozen=True, kw_only=True, repr=False)
class ExpectedMessages(ExpectedMessage):
    """One message, unless `messages` lists them."""

    messages: tuple[ExpectedMessage, ...] | None = None
    """Each of several, in order, or [] for none."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.messages is not None and (self.values or self.output is not None or self.format):
            remedy = "move the other keys into its items"
            raise InvalidError("this key stands alone", place="messages", remedy=remedy)


@dataclass(frozen=True, kw_only=True, repr=False)
class ExpectedFailure(Declared):
    node: str | None = None
    kind: str | None = None
    """Such as script, flagged, noMatch, value, lookup or parse."""
    text: str | None = None
    """A part of the error's text."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Expect(Declared):
    destinations: dict[str, ExpectedMessages] | None = None
    """All that the sample reaches, by node id. {} stands for any one message."""
    discarded: bool = False
    """It reaches no destination, and does not fail."""
    fails: ExpectedFailure | bool = False
    """true, or where and how. Without this, any failure fails the sample."""
    reply: ExpectedMessages | None = None
    """What a script gives the sender."""
    connections: dict[str, ExpectedMessages] = field(default_factory=dict)
    """The calls that nodes make, by connection. Each is read as a JSON message."""
    channels: dict[str, ExpectedMessages] = field(default_factory=dict)
    """What scripts send to other channels."""

    def __post_init__(self) -> None:
        if self.discarded and (self.fails or self.destinations):
            cause = "a discarded sample neither fails nor reaches a destination"
            raise InvalidError(cause, place="discarded", remedy="leave one of them out")
        if self.destinations is None and not any(vars(self).values()):
            raise InvalidError(
                "this expects nothing", remedy="add destinations, discarded or fails"
            )
