"""The `formatOptions` of CSV."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from quayline.declarations import Checked
from quayline.errors import InvalidError
from quayline.formats.table import TableOptions


def is_separator(text: str) -> bool:
    return len(text) == 1 and not text.isalnum() and text not in "\"' \r\n"


def _check_separator(text: str) -> None:
    if not is_separator(text):
        remedy = 'write one mark that is no quote or space, such as ";" or "\\t"'
        raise InvalidError("this cannot separate values", remedy=remedy, data=text)


@dataclass(frozen=True, kw_only=True)
class CsvOptions(TableOptions):
    separator: Annotated[str, Checked(_check_separator)] | None = None
    """The mark between values. By default the file's own comma, semicolon, tab or bar."""
    header: bool = True
    """Whether the first row names the columns."""
    skip_lines: Annotated[int, Interval(ge=0, le=1000)] | None = None
    """How many lines stand above the table, besides any `sep=` line. By default its title's."""
    trim_spaces: bool | None = None
    """Whether spaces round unquoted values are padding. By default they are if the header has a
    space after every separator."""
    guard_formulas: bool = True
    """Whether a value that a spreadsheet would run as a formula is written after an apostrophe."""
