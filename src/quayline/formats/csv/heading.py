"""Works out a file's separator and where its header is, or says why that cannot be told."""

import re
from dataclasses import dataclass
from itertools import islice

from quayline.errors import ParseError
from quayline.formats.csv.dialect import SEPARATORS, Dialect, dialect_for
from quayline.formats.csv.options import CsvOptions, is_separator
from quayline.formats.records import LINE
from quayline.formats.table.layout import line_at

SKIP_LINES = "set formatOptions.skipLines to the number of lines above the header"

_SEPARATOR_LINE = re.compile(r'(?i:("?)sep=(.)\1)[,;\t ]*+(?:\r\n|\r|\n|\Z)')
_ROWS_STUDIED = 30


@dataclass(frozen=True, slots=True)
class _Row:
    start: int
    end: int
    text: str
    values: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for value in self.values if value.strip())


@dataclass(frozen=True, slots=True)
class _Reading:
    """The start of a file as one separator divides it."""

    dialect: Dialect
    titles: list[_Row]
    rows: list[_Row]
    """From the header on."""

    def rank(self) -> tuple[bool, bool, int, int]:
        """Divides two rows running; divides one; does so soonest; divides the most rows alike."""
        widths = [len(row.values) for row in self.rows]
        if not widths or widths[0] == 1:
            return False, False, 0, 0
        return min(widths[1:2], default=1) > 1, True, -self.rows[0].start, widths.count(widths[0])


def declared_separator(text: str) -> tuple[str | None, int]:
    """What a `sep=` line names, and where that line ends."""
    found = _SEPARATOR_LINE.match(text)
    return (found[2], found.end()) if found and is_separator(found[2]) else (None, 0)


def find_table(text: str, options: CsvOptions) -> tuple[Dialect, int]:
    """The dialect, and the offset of the header or, if there is none, of the rows."""
    if text.startswith("```"):
        raise ParseError("the text is in a Markdown code fence", place="line 1", remedy="remove it")
    declared, start = declared_separator(text)
    for line in islice(LINE.finditer(text, start), options.skip_lines or 0):
        start = line.end()
    named = options.separator or declared
    candidates = named or [mark for mark in SEPARATORS if mark in text]
    finds_title = options.header and options.skip_lines is None
    readings = [_read(text, start, mark, finds_title) for mark in candidates or ","]
    best = _best(text, readings) or _read(text, start, named or ",", False)
    if not options.header:
        return dialect_for(best.dialect.separator, bool(options.trim_spaces)), start
    if not best.rows:
        remedy = "send the column names, or set formatOptions.header to false"
        raise ParseError("the file is empty, with no header", place="line 1", remedy=remedy)
    header, separator = best.rows[0], best.dialect.separator
    if finds_title and not (_titles_are_clear(best, bool(named)) and _header_is_clear(best)):
        cause = "this line could be the header, or a title above it"
        first = (best.titles or best.rows)[0]
        remedy = f"{SKIP_LINES} (0 if none), and check formatOptions.separator"
        raise ParseError(cause, place=line_at(text, first.start), remedy=remedy, data=first.text)
    trims = _is_spaced(best) if options.trim_spaces is None else options.trim_spaces
    return dialect_for(separator, trims), header.start


def _read(text: str, start: int, separator: str, finds_title: bool) -> _Reading:
    dialect = dialect_for(separator, True)
    records = (
        found for found in dialect.record.finditer(text, start) if not dialect.is_blank(found[1])
    )
    rows = [
        _Row(*found.span(), found[1], dialect.values(found[1]))
        for found in islice(records, _ROWS_STUDIED)
    ]
    at = 0
    # A title fills one cell. So does the header of one column beside an unnamed index.
    if finds_title and rows and (len(rows[0].values) != 2 or rows[0].values[0]):
        at = next((at for at, row in enumerate(rows) if row.filled > 1), 0)
    return _Reading(dialect, rows[:at], rows[at:])


def _best(text: str, readings: list[_Reading]) -> _Reading | None:
    """None if no separator divides the first row."""
    best, *others = sorted(readings, key=_Reading.rank, reverse=True)
    rank = best.rank()
    if not any(rank):
        return None
    if others and others[0].rank() == rank:
        marks = " or ".join(repr(each.dialect.separator) for each in (best, others[0]))
        place, remedy = line_at(text, best.rows[0].start), "set formatOptions.separator"
        raise ParseError(f"the separator could be {marks}", place=place, remedy=remedy)
    return best


def _titles_are_clear(reading: _Reading, is_named: bool) -> bool:
    """The other reading is a table of one column, some of whose values hold the separator."""
    titles, (header, *rows) = reading.titles, reading.rows
    if all(title.text.startswith("#") for title in titles):
        return True
    numbers = sum(1 for value in header.values if _is_number(value))
    is_padded = len(titles[0].values) > 1
    # One column's values may well hold semicolons, bars, or a comma and a space.
    surely_divided = is_named or (reading.dialect.separator in ",\t" and not _is_spaced(reading))
    if titles[-1].end < header.start:
        goes_on = bool(rows) and len(rows[0].values) > 1
        return numbers < header.filled and (is_padded or surely_divided or goes_on)
    if is_padded:
        return header.filled > 2 and 2 * numbers < header.filled
    return header.filled > 2 and not numbers and surely_divided


def _header_is_clear(reading: _Reading) -> bool:
    """It is not if it leaves unnamed a column that a row of nothing but names goes on to fill."""
    header, *rows = reading.rows
    unnamed = [at for at, name in enumerate(header.values) if at and not name.strip()]
    return not unnamed or not any(
        row.filled > header.filled
        and all(value.strip() and not _is_number(value) for value in row.values[: row.filled])
        and unnamed[0] < row.filled
        for row in rows
    )


def _is_spaced(reading: _Reading) -> bool:
    later = [cell for cell in reading.dialect.cells(reading.rows[0].text)[1:] if cell.strip()]
    return bool(later) and all(cell.startswith(" ") for cell in later)


def _is_number(value: str) -> bool:
    return value.lstrip(" +-")[:1].isdigit()
