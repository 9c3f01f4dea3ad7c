"""ISO 8583 card messages: the 1987 edition, with the fields that a channel defines differently."""

import re
from collections.abc import Iterator

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.base import Format
from quayline.formats.iso8583.definitions import Iso8583Options
from quayline.formats.iso8583.layout import (
    BITMAP,
    HEADER,
    MTI,
    Layout,
    is_hexadecimal_bitmap,
    layout_for,
)
from quayline.formats.iso8583.message import Iso8583Message, compile_path

_HEX_DUMP = re.compile(rb"\s*+(?:3[0-9]\s*+){4}[0-9A-Fa-f\s]++")


class Iso8583(Format[Iso8583Options]):
    name = "iso8583"
    extension = "bin"
    options_type = Iso8583Options
    parses_lazily = True

    def parse(self, data: bytes) -> Iso8583Message:
        """A layout fits only if its fields use up every byte, so a wrong one all but never does."""
        self.limits.check_size(len(data))
        try:
            return self._fitted(data)
        except ParseError:
            _check_is_not_wrapped(data)
            raise

    def _fitted(self, data: bytes) -> Iso8583Message:
        errors = []
        for layout in self._layouts(data):
            try:
                return Iso8583Message(self, layout, layout.read(data))
            except ParseError as error:
                errors.append(error)
        raise errors[0]

    def create(self) -> Iso8583Message:
        options = self.options
        bcd = options.digits == "bcd"
        bitmap = options.bitmap or ("binary" if bcd else "hex")
        layout = layout_for(options, bcd, bitmap, options.secondary_bitmap or "flagged")
        parts = {MTI: layout.fields[MTI].encode("0100"), BITMAP: layout.bitmaps_for({})}
        header = {HEADER: bytes(options.header_bytes)} if options.header_bytes else {}
        return Iso8583Message(self, layout, header | parts)

    def check_path(self, path: str) -> None:
        compile_path(path)

    def _layouts(self, data: bytes) -> Iterator[Layout]:
        """Those that the options leave open, the likeliest first."""
        options, start = self.options, self.options.header_bytes
        encoding = options.encoding or charsets.DEFAULT
        is_text = re.fullmatch("[0-9]{4}", data[start : start + 4].decode(encoding, "replace"))
        is_bcd = re.fullmatch("[0-29][0-9]{3}", data[start : start + 2].hex())
        bcd = options.digits == "bcd" if options.digits else not is_text
        if not (is_bcd if bcd else is_text):
            raise ParseError(
                "the message does not start with a type of four digits",
                place=f"offset {start}",
                remedy="check formatOptions.headerBytes, and set formatOptions.encoding for EBCDIC",
            )
        start += 2 if bcd else 4
        looks_hexadecimal = is_hexadecimal_bitmap(data[start : start + 16], encoding)
        bitmap = options.bitmap or ("hex" if looks_hexadecimal else "binary")
        secondary = options.secondary_bitmap
        for choice in [secondary] if secondary else ["flagged", "always"]:
            yield layout_for(options, bcd, bitmap, choice)


def _check_is_not_wrapped(data: bytes) -> None:
    """Name the usual causes for which a sound message fits no layout."""
    if _HEX_DUMP.fullmatch(data):
        cause, remedy = "this is a message written out in hexadecimal", "decode it into its bytes"
    elif len(data) > 4 and (
        int.from_bytes(data[:2]) == len(data) - 2 or data[:4] == b"%04d" % (len(data) - 4)
    ):
        cause = "the message seems to start with its own length"
        remedy = "have the connector take the length off, or count it in formatOptions.headerBytes"
    else:
        return
    raise ParseError(cause, place="offset 0", remedy=remedy) from None
