"""The `formatOptions` of fixed-length records, and how a field pads its value."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval, Len

from quayline.declarations import Declared
from quayline.errors import InvalidError, NodeError
from quayline.formats.charsets import is_wide
from quayline.formats.table import TableOptions
from quayline.formats.table.columns import folded

_NUMBER = re.compile(r"(?:[-+]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++))?")


@dataclass(frozen=True, kw_only=True)
class FixedField(Declared):
    name: Annotated[str, Len(1)]
    """What paths call it."""
    length: Annotated[int, Interval(ge=1, le=1_000_000)]
    """How much of the record it takes."""
    type: Literal["text", "number"] = "text"
    """What it may hold. A number may have a sign and a decimal mark."""
    align: Literal["left", "right"] | None = None
    """The side where its value stands. By default left for text, right for a number."""
    pad: Annotated[str, Len(1, 1)] = " "
    """What fills the rest, and is no part of the value."""

    def __post_init__(self) -> None:
        if not (self.pad.isascii() and self.pad.isprintable()):
            raise InvalidError("the pad is no printable ASCII character", remedy='use " " or "0"')
        if self.pad.isdigit() and not self.on_right:
            cause = "digits after a value cannot be told from it"
            raise InvalidError(cause, remedy="set align to right, or pad with spaces")

    @property
    def on_right(self) -> bool:
        return (self.align or ("right" if self.type == "number" else "left")) == "right"

    def padded(self, value: str, missing: int) -> str:
        """No value is all spaces, so that it stays distinct from zero."""
        padding = (self.pad if value else " ") * missing
        if not self.on_right:
            return value + padding
        sign = self._sign_before_zeros(value)
        return sign + padding + value.removeprefix(sign)

    def unpadded(self, node: str) -> str:
        if self.type == "number" or not node.strip(" "):
            node = node.strip(" ")
        sign = self._sign_before_zeros(node)
        value = node.removeprefix(sign).lstrip(self.pad) if self.on_right else node.rstrip(self.pad)
        lost_its_zero = self.pad == "0" and node.removeprefix(sign)[:1] == "0" and value[:1] in ".,"
        return sign + "0" * lost_its_zero + value

    def check_class(self, value: str, remedy: str) -> None:
        if self.type == "number" and not _NUMBER.fullmatch(value):
            place = f"field {self.name}"
            raise NodeError("the value is not a number", place=place, remedy=remedy, data=value)

    def _sign_before_zeros(self, text: str) -> str:
        return text[0] if self.pad == "0" and text.startswith(("-", "+")) else ""


@dataclass(frozen=True, kw_only=True)
class FixedOptions(TableOptions):
    fields: tuple[FixedField, ...] = ()
    """A record's fields, from left to right."""
    skip_lines: Annotated[int, Interval(ge=0, le=1000)] = 0
    """How many lines of title and header stand above the records."""
    lengths_in: Literal["characters", "bytes"] | None = None
    """What a length counts. By default characters; a line that only fits as bytes is an error."""
    line_breaks: bool = True
    """Whether each record is a line. If not, one follows straight on another."""

    def __post_init__(self) -> None:
        if len({folded(field.name) for field in self.fields}) < len(self.fields):
            raise InvalidError("two fields have the same name", remedy="rename one")
        if not self.line_breaks and (not self.fields or self.lengths_in == "bytes"):
            cause = "records without line breaks need fields that are measured in characters"
            raise InvalidError(cause, remedy="list the fields, and leave lengthsIn out")
        if self.lengths_in == "bytes" and self.encoding and is_wide(self.encoding):
            raise InvalidError("this encoding is measured in characters", remedy="drop lengthsIn")
