"""The `formatOptions` of ISO 8583, and the field definitions of its 1987 edition."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Interval

from quayline.declarations import Declared
from quayline.errors import InvalidError
from quayline.formats.textual import TextOptions

LAST_FIELD = 128


@dataclass(frozen=True, kw_only=True)
class FieldDefinition(Declared):
    number: Annotated[int, Interval(ge=2, le=LAST_FIELD)]
    """The field's place in the bitmap."""
    type: Literal["n", "x+n", "z", "a", "an", "ns", "ans", "b"]
    """What it may hold, in the standard's notation."""
    length: Annotated[int, Interval(ge=1, le=999_999)]
    """Its length, or its greatest if that varies: in digits if it is packed, else in bytes."""
    length_digits: Annotated[int, Interval(ge=0, le=6)] = 0
    """How many digits of length come first: 2 for LLVAR, 3 for LLLVAR, 0 if it is fixed."""
    packed: bool | None = None
    """Whether digits are BCD, or binary data is raw and not hexadecimal. By default as the rest."""

    def __post_init__(self) -> None:
        if self.length_digits and self.length >= 10**self.length_digits:
            raise InvalidError("the length has too many digits", remedy="raise lengthDigits")
        if self.packed and self.type not in ("n", "z", "b"):
            raise InvalidError("only types n, z and b can be packed", remedy="leave packed out")


@dataclass(frozen=True, kw_only=True)
class Iso8583Options(TextOptions):
    fields: tuple[FieldDefinition, ...] = ()
    """The fields that differ from ISO 8583:1987."""
    header_bytes: Annotated[int, Interval(ge=0, le=999)] = 0
    """The length of any header, such as a TPDU, before the message type."""
    digits: Literal["text", "bcd"] | None = None
    """How the message type and numeric fields are written. By default as the message type is."""
    lengths: Literal["text", "bcd", "binary"] | None = None
    """How the length of a variable field is written. By default as digits are."""
    bcd_padding: Literal["leading0", "trailing0", "trailingF"] = "leading0"
    """What fills out a variable field with an odd number of packed digits."""
    bitmap: Literal["hex", "binary"] | None = None
    """How the bitmaps are written. By default in whichever way fits the message."""
    secondary_bitmap: Literal["flagged", "always"] | None = None
    """Whether it comes only when bit 1 says so. By default it does, unless only `always` fits."""

    def __post_init__(self) -> None:
        if len({field.number for field in self.fields}) < len(self.fields):
            raise InvalidError("a field is defined twice", remedy="remove one definition")
        if self.encoding and len("00".encode(self.encoding)) != 2:
            remedy = "use a set with one byte for a digit, such as iso-8859-1 or cp500"
            raise InvalidError("ISO 8583 cannot be in this encoding", remedy=remedy)


# Each dot is one digit of length. Binary lengths are in bytes. Field 55 is text in the standard,
# which reserves it, but networks fill it with binary chip data.
_EDITION_1987 = """
    2:n..19 3:n6 4-6:n12 7:n10 8-10:n8 11-12:n6 13-18:n4 19-24:n3 25-26:n2 27:n1 28-31:x+n9
    32-33:n..11 34:ns..28 35:z..37 36:z...104 37:an12 38:an6 39:an2 40:an3 41:ans8 42:ans15
    43:ans40 44:ans..25 45:ans..76 46-48:ans...999 49-51:an3 52:b8 53:n16 54:an...120 55:b...999
    56-63:ans...999 64-65:b8 66:n1 67:n2 68-70:n3 71-72:n4 73:n6 74-81:n10 82-85:n12 86-89:n16
    90:n42 91:an1 92:an2 93:an5 94:an7 95:an42 96:b8 97:x+n17 98:ans25 99-100:n..11 101:ans..17
    102-103:ans..28 104:ans...100 105-127:ans...999 128:b8
"""
_ENTRIES: list[Any] = re.findall(r"(\d+)-?(\d*):([a-z+]+)(\.*)(\d+)", _EDITION_1987)

STANDARD_FIELDS = {
    number: FieldDefinition(number=number, type=kind, length=int(length), length_digits=len(dots))
    for first, last, kind, dots, length in _ENTRIES
    for number in range(int(first), int(last or first) + 1)
}
