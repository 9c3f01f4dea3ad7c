"""Reads and writes the fields of a fixed-length record."""

import re
from itertools import accumulate
from typing import Self

from quayline.errors import NodeError, ParseError
from quayline.formats import charsets
from quayline.formats.fixed.options import FixedOptions
from quayline.formats.records import BLANK, LINE
from quayline.formats.table.columns import Columns
from quayline.formats.table.layout import Layout

_CHECK_FIELDS = "check formatOptions.fields, and set formatOptions.skipLines if this is a title"


class FixedLayout(Layout):
    def __init__(self, options: FixedOptions, head: str, newline: str) -> None:
        self.options = options
        self.head = head
        self.newline = newline
        self.fields = options.fields
        self.columns = Columns(field.name for field in self.fields)
        self.starts = [0, *accumulate(field.length for field in self.fields)]
        self.width = self.starts[-1]
        self.empty_row = " " * self.width
        self.encoding = options.encoding or charsets.DEFAULT
        run = rf"(?s)(.{{0,{self.width}}})()"
        self.record = LINE if options.line_breaks else re.compile(run)

    def is_blank(self, row: str) -> bool:
        """Spaces that fill a record exactly are a record whose fields are empty."""
        return not row or (row != self.empty_row and not row.strip(BLANK + "\r\n"))

    def check_row(self, row: str) -> None:
        units = self._measured(row)
        if len(units) == self.width or not self.fields:
            return
        if self.options.lengths_in is None and self._fits_only_as_bytes(row):
            cause = "the record has the right length in bytes, but not in characters"
            remedy = "set formatOptions.lengthsIn, or formatOptions.encoding"
        elif units[self.width :].strip(BLANK):
            cause, remedy = f"the record is longer than its {self.width} places", _CHECK_FIELDS
        elif len(units) < self.width and self._is_cut_short(len(units)):
            cause, remedy = f"the record stops short of its {self.width} places", _CHECK_FIELDS
        else:
            return
        raise ParseError(cause, remedy=remedy, data=row)

    def find(self, column: int | str) -> int | None:
        if isinstance(column, str):
            return self.columns.find(column)
        return column if column < len(self.fields) else None

    def with_column(self, column: int | str, rows: list[str]) -> tuple[Self, list[str]]:
        raise NodeError("no such field is defined", remedy="add it to formatOptions.fields")

    def cell(self, row: str, index: int) -> str:
        units = self._measured(row)[self.starts[index] : self.starts[index + 1]]
        return self._unmeasured(units.ljust(self.fields[index].length))

    def value_of(self, node: str, index: int) -> str:
        value = self.fields[index].unpadded(node)
        self.fields[index].check_class(value, _CHECK_FIELDS)
        return value

    def with_cell(self, row: str, index: int, text: str, *, is_value: bool) -> str:
        field, place = self.fields[index], f"field {self.fields[index].name}"
        check_one_line(text)
        field.check_class(text if is_value else field.unpadded(text), "give digits")
        missing = field.length - len(self._measured(text))
        if missing < 0:
            cause = f"the value is longer than the field's {field.length} places"
            raise NodeError(cause, place=place, remedy="shorten it first", data=text)
        units, start = self._measured(row), self.starts[index]
        cell = self._measured(field.padded(text, missing))
        changed = units[:start].ljust(start) + cell + units[self.starts[index + 1] :]
        # Only at its full length is a record that is blank, or not ASCII, sure to be read rightly.
        if not changed.strip(BLANK) or not changed.isascii() or self._is_cut_short(len(changed)):
            changed = changed.ljust(self.width)
        return self._unmeasured(changed if changed.strip(BLANK) else self.empty_row)

    def _is_cut_short(self, length: int) -> bool:
        """Editors drop a line's last spaces, but that never cuts into a value on the right."""
        if not self.options.line_breaks:
            return True
        return any(
            field.on_right and start < length < start + field.length
            for field, start in zip(self.fields, self.starts, strict=False)
        )

    def _fits_only_as_bytes(self, row: str) -> bool:
        return not row.isascii() and len(row.encode(self.encoding, "replace")) == self.width

    def _measured(self, text: str) -> str:
        """Text with one character for each thing that a length counts."""
        if not self._counts_bytes(text):
            return text
        return charsets.encode(text, self.encoding).decode("latin-1")

    def _unmeasured(self, units: str) -> str:
        if not self._counts_bytes(units):
            return units
        return units.encode("latin-1").decode(self.encoding, "surrogateescape")

    def _counts_bytes(self, text: str) -> bool:
        return self.options.lengths_in == "bytes" and not text.isascii()


def check_one_line(text: str) -> None:
    if "\r" in text or "\n" in text:
        raise NodeError("a field cannot hold a line break", remedy="replace it first", data=text)
