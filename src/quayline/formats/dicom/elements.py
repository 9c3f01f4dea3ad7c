"""Data sets as PS3.5 section 7 encodes them. Each part keeps its own bytes, so that an edit
rewrites only one value and the lengths that enclose it."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from pydicom.valuerep import EXPLICIT_VR_LENGTH_32

from quayline.errors import NodeError

ITEM, ITEM_END, SEQUENCE_END = 0xFFFEE000, 0xFFFEE00D, 0xFFFEE0DD
UNDEFINED_LENGTH = 0xFFFFFFFF
LONG_VRS = frozenset(vr.value for vr in EXPLICIT_VR_LENGTH_32)

Bytes = bytes | memoryview


@dataclass(frozen=True, slots=True)
class Syntax:
    explicit: bool
    order: Literal["little", "big"] = "little"

    @property
    def prefix(self) -> str:
        """The byte order as `struct` writes it."""
        return "<" if self.order == "little" else ">"

    def header(self, tag: int, vr: str, length: int) -> bytes:
        """An item's header has no VR."""
        start = struct.pack(f"{self.prefix}HH", tag >> 16, tag & 0xFFFF)
        if not (self.explicit and vr):
            return start + length.to_bytes(4, self.order)
        if vr in LONG_VRS:
            return start + vr.encode() + b"\0\0" + length.to_bytes(4, self.order)
        if length > 0xFFFF:
            raise NodeError(f"the value is longer than the 65,534 bytes that {vr} holds")
        return start + vr.encode() + length.to_bytes(2, self.order)


IMPLICIT, EXPLICIT, BIG_ENDIAN = Syntax(False), Syntax(True), Syntax(True, "big")


@dataclass(slots=True, eq=False)
class Element:
    tag: int
    vr: str
    """As written, so empty in an implicit syntax."""
    syntax: Syntax
    header: bytes
    value: Bytes = b""
    items: "list[DataSet] | None" = None
    trailer: bytes = b""
    """The delimiter that ends a sequence of undefined length."""

    @property
    def inner_syntax(self) -> Syntax:
        """Whatever stands in an element of VR UN is implicit and little-endian (PS3.5 6.2.2)."""
        return IMPLICIT if self.vr == "UN" else self.syntax

    def with_value(self, value: bytes) -> "Element":
        header = self.syntax.header(self.tag, self.vr, len(value))
        return replace(self, header=header, value=value, items=None, trailer=b"")


@dataclass(slots=True, eq=False)
class DataSet:
    """The top level of a file, or an item of a sequence."""

    syntax: Syntax
    header: bytes = b""
    elements: dict[int, Element] = field(default_factory=dict)
    """By tag. Where a faulty writer repeats one, all but the last are kept under negative keys."""
    trailer: bytes = b""
    has_repeats: bool = False

    def current(self) -> Iterator[Element]:
        return (element for key, element in self.elements.items() if key >= 0)


def new_element(tag: int, vr: str, syntax: Syntax, content: bytes | list[DataSet]) -> Element:
    written = vr if syntax.explicit else ""
    if isinstance(content, bytes):
        return Element(tag, written, syntax, syntax.header(tag, vr, len(content)), content)
    header = syntax.header(tag, vr, sum(map(size_of, content)))
    return Element(tag, written, syntax, header, items=content)


def new_item(syntax: Syntax, elements: Iterable[Element] = ()) -> DataSet:
    by_tag = {each.tag: each for each in sorted(elements, key=lambda each: each.tag)}
    return DataSet(syntax, syntax.header(ITEM, "", sum(map(size_of, by_tag.values()))), by_tag)


def pieces(root: DataSet | Element) -> Iterator[Bytes]:
    """The encoding, in order. Nesting may go deeper than Python's stack does."""
    pending: list[DataSet | Element | bytes] = [root]
    while pending:
        part = pending.pop()
        if isinstance(part, bytes):
            yield part
            continue
        yield part.header
        if isinstance(part, DataSet):
            pending += [part.trailer, *reversed(part.elements.values())]
        elif part.items is None:
            yield part.value
        else:
            pending += [part.trailer, *reversed(part.items)]


def size_of(part: DataSet | Element | None) -> int:
    return sum(map(len, pieces(part))) if part else 0


def lengthen(part: DataSet | Element, change: int, syntax: Syntax) -> None:
    """Correct the length of a sequence or an item, unless a delimiter ends it."""
    if not part.trailer:
        length = int.from_bytes(part.header[-4:], syntax.order) + change
        part.header = part.header[:-4] + length.to_bytes(4, syntax.order)


def tag_text(tag: int) -> str:
    return f"{tag >> 16:04X},{tag & 0xFFFF:04X}"
