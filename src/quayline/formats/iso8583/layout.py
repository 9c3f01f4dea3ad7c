"""One way of laying a message out: its header, type, bitmaps and fields."""

import re
from functools import lru_cache

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.iso8583.definitions import (
    LAST_FIELD,
    STANDARD_FIELDS,
    FieldDefinition,
    Iso8583Options,
)
from quayline.formats.iso8583.fields import CHECK_FIELDS, Field

HEADER, MTI, BITMAP = -1, 0, 1
"""Numbered so that sorting puts a message's parts in their order."""

Parts = dict[int, bytes]

_SECONDARY = 1 << (LAST_FIELD - 1)
_HEXADECIMAL = re.compile("[0-9A-Fa-f]{16}")


class Layout:
    def __init__(self, options: Iso8583Options, bcd: bool, bitmap: str, secondary: str) -> None:
        self.choices = options, bcd, bitmap, secondary
        self.encoding = options.encoding or charsets.DEFAULT
        self.hexadecimal = bitmap == "hex"
        self.always_secondary = secondary == "always"
        lengths = options.lengths or ("bcd" if bcd else "text")

        def settled(name: str, definition: FieldDefinition) -> Field:
            varies, packed = bool(definition.length_digits), definition.packed
            if packed is None and definition.type == "b":
                packed = varies or not self.hexadecimal
            elif packed is None:
                packed = bcd and definition.type in ("n", "z")
            padding = options.bcd_padding if varies else "leading0"
            return Field(name, definition, packed, lengths, padding, self.encoding)

        definitions = STANDARD_FIELDS | {each.number: each for each in options.fields}
        self.fields = {at: settled(f"field {at}", each) for at, each in definitions.items()}
        self.fields[MTI] = settled(
            "the message type", FieldDefinition(number=0, type="n", length=4)
        )
        if size := options.header_bytes:
            header = FieldDefinition(number=HEADER, type="b", length=size, packed=True)
            self.fields[HEADER] = settled("the header", header)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return layout_for, self.choices

    def read(self, data: bytes) -> Parts:
        parts, at = {}, 0
        for number in (HEADER, MTI) if HEADER in self.fields else (MTI,):
            end = self.fields[number].end_of(data, at)
            parts[number], at = data[at:end], end
        bits, end = self._read_bitmaps(data, at)
        parts[BITMAP], at = data[at:end], end
        for found in re.finditer("1", f"{bits & ~_SECONDARY:0{LAST_FIELD}b}"):
            end = self.fields[found.end()].end_of(data, at)
            parts[found.end()], at = data[at:end], end
        if at < len(data):
            cause = f"{len(data) - at} bytes follow the last field"
            raise ParseError(cause, place=f"offset {at}", remedy=CHECK_FIELDS)
        return parts

    def bitmaps_for(self, parts: Parts) -> bytes:
        bits = sum(1 << (LAST_FIELD - number) for number in parts if number > BITMAP)
        if bits % (1 << 64) and not self.always_secondary:
            bits |= _SECONDARY
        old = self._read_bitmaps(parts[BITMAP], 0)[0] if BITMAP in parts else 0
        # A sender that sends a secondary bitmap which it does not need may expect one back.
        if self.always_secondary or not old % (1 << 64):
            bits |= old & _SECONDARY
        raw = bits.to_bytes(16)[: 16 if self.always_secondary or bits & _SECONDARY else 8]
        return raw.hex().upper().encode(self.encoding) if self.hexadecimal else raw

    def _read_bitmaps(self, data: bytes, at: int) -> tuple[int, int]:
        """All 128 bits, and where the bitmaps end."""
        primary, at = self._read_bitmap(data, at)
        has_secondary = primary >> 63 or self.always_secondary
        secondary, at = self._read_bitmap(data, at) if has_secondary else (0, at)
        return primary << 64 | secondary, at

    def _read_bitmap(self, data: bytes, at: int) -> tuple[int, int]:
        end = at + (16 if self.hexadecimal else 8)
        if end > len(data):
            raise ParseError("the message ends inside a bitmap", place=f"offset {at}")
        if not self.hexadecimal:
            return int.from_bytes(data[at:end]), end
        if not is_hexadecimal_bitmap(data[at:end], self.encoding):
            remedy = "check formatOptions.bitmap and formatOptions.secondaryBitmap"
            raise ParseError("the bitmap is not hexadecimal", place=f"offset {at}", remedy=remedy)
        return int(data[at:end].decode(self.encoding), 16), end


def is_hexadecimal_bitmap(data: bytes, encoding: str) -> bool:
    return bool(_HEXADECIMAL.fullmatch(data.decode(encoding, "replace")))


@lru_cache(maxsize=256)
def layout_for(options: Iso8583Options, bcd: bool, bitmap: str, secondary: str) -> Layout:
    return Layout(options, bcd, bitmap, secondary)
