"""One CSV file's header, and the reading and writing of cells under it."""

from typing import Self

from quayline.errors import NodeError, ParseError
from quayline.formats.csv import formulas
from quayline.formats.csv.dialect import Dialect
from quayline.formats.csv.heading import SKIP_LINES, declared_separator
from quayline.formats.csv.options import CsvOptions
from quayline.formats.table.columns import Columns
from quayline.formats.table.layout import Layout


class CsvLayout(Layout):
    def __init__(
        self, options: CsvOptions, dialect: Dialect, head: tuple[str, str, str], newline: str
    ) -> None:
        """`head` is what stands above the header, the header, and its line ending."""
        self.options = options
        self.dialect = dialect
        self.above, self.header, self.header_ending = head
        self.head = "".join(head)
        self.newline = newline
        self.record = dialect.record
        self.is_ragged = not options.header
        cells = dialect.cells(self.header) if self.header else []
        self.columns = Columns(self.value_of(cell, 0) for cell in cells)
        self.width = len(cells)
        self.named = max((at + 1 for at, name in enumerate(self.columns.names) if name), default=0)
        self.empty_row = '""' + dialect.separator * (self.width - 1)

    def is_blank(self, row: str) -> bool:
        return self.dialect.is_blank(row)

    def check_row(self, row: str) -> None:
        dialect = self.dialect
        dialect.check_quotes(row)
        if not self.options.header:
            return
        if not self.width:
            remedy = "first set a value by its column's name, or set / to the header"
            raise ParseError("the message has no header yet", remedy=remedy)
        separators = row.count(dialect.separator)
        if separators >= self.width:
            values = dialect.values(row)
            if len(values) > self.width and any(map(str.strip, values[self.named :])):
                remedy = f"quote each value that holds the separator, or {SKIP_LINES}"
                raise ParseError("the row has more values than the header", remedy=remedy, data=row)
        elif not separators and self.named > 1 and row[0] != '"' and dialect.rivals.search(row):
            remedy = f"set formatOptions.separator, and {SKIP_LINES}"
            raise ParseError("the row has another separator than the header", remedy=remedy)

    def find(self, column: int | str) -> int | None:
        if isinstance(column, str):
            return self.columns.find(column)
        return column if column < self.width or not self.options.header else None

    def with_column(self, column: int | str, rows: list[str]) -> tuple[Self, list[str]]:
        if not self.options.header:
            raise NodeError("columns have no names without a header", remedy="use a number")
        if isinstance(column, str):
            names = [column]
        else:
            names = [f"column{at + 1}" for at in range(self.width, column + 1)]
        kept = self.dialect.cells(self.header) if self.header else []
        header = self.dialect.separator.join([*kept, *(self._encode(name) for name in names)])
        head = self.above, header, self.header_ending
        wider = type(self)(self.options, self.dialect, head, self.newline)
        return wider, [wider._padded(row) for row in rows]

    def cell(self, row: str, index: int) -> str | None:
        """A row that stops short of the header's columns has them empty."""
        cells = self.dialect.cells(row)
        if index >= len(cells):
            return "" if self.options.header else None
        return self._trimmed(cells[index])

    def cells(self, row: str) -> list[str]:
        cells = [self._trimmed(each) for each in self.dialect.cells(row)]
        return [*cells, *[""] * self.width][: self.width] if self.options.header else cells

    def _trimmed(self, cell: str) -> str:
        return cell.strip(" ") if self.dialect.trims else cell

    def value_of(self, node: str, index: int) -> str:
        text = self.dialect.unquote(node)
        return formulas.unguard(text) if self.options.guard_formulas else text

    def with_cell(self, row: str, index: int, text: str, *, is_value: bool) -> str:
        dialect = self.dialect
        cells = dialect.cells(row)
        cells += [""] * (index + 1 - len(cells))
        if row.rstrip(dialect.separator) == '""':
            cells[0] = ""
        old = cells[index].lstrip(" ") if dialect.trims else cells[index]
        if is_value:
            text = self._encode(text, quoted=old.startswith('"'))
        elif not dialect.sound_cell.fullmatch(text):
            text = dialect.quote(text, always=True)
        cells[index] = cells[index].removesuffix(old) + text
        changed = dialect.separator.join(cells)
        if dialect.is_blank(changed):
            return '""' + dialect.separator * (len(cells) - 1)
        return changed

    def member(self, row: str, ending: str) -> str:
        """One row is too little to judge a title or a separator by, so a member settles both."""
        declared, end = declared_separator(self.above)
        above = self.above if self.options.skip_lines else self.above[:end]
        judged_by = self.header if self.named > 1 else self.header + row
        if not (declared or self.options.separator) and self.dialect.rivals.search(judged_by):
            above = f"sep={self.dialect.separator}{self.newline}{above}"
        return above + self.header + self.header_ending + row + ending

    def _encode(self, value: str, *, quoted: bool = False) -> str:
        guarded = formulas.guard(value) if self.options.guard_formulas else value
        return self.dialect.quote(guarded, always=quoted)

    def _padded(self, row: str) -> str:
        return row + self.dialect.separator * (self.width - len(self.dialect.cells(row)))
