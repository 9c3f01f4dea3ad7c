"""Keeps a tag's value inside its cell of a CSV template."""

import re
from functools import lru_cache

from quayline.errors import NodeError
from quayline.formats.csv import formulas
from quayline.formats.csv.dialect import SEPARATORS, dialect_for
from quayline.formats.csv.heading import declared_separator
from quayline.formats.csv.options import CsvOptions


def escape(value: str, before: str, options: CsvOptions) -> str:
    separators, cell = _cell_so_far(before, options.separator)
    if options.guard_formulas and not cell.strip(' "'):
        value = formulas.guard(value)
    if cell.lstrip(" ").startswith('"') and cell.count('"') % 2:
        return value.replace('"', '""')
    if not cell:
        return dialect_for(separators[0], False).quote(value)
    if any(mark in value for mark in f'{separators}"\r\n'):
        cause = "the value needs quotes, but the template has already begun its cell"
        raise NodeError(cause, remedy='put the whole cell in quotes, as "Dr {name}"')
    return value


@lru_cache(maxsize=1024)
def _cell_so_far(before: str, separator: str | None) -> tuple[str, str]:
    """The separators that the template may be using, and its last cell up to the tag."""
    separators = separator or declared_separator(before)[0]
    if not separators:
        unquoted = re.sub('"[^"]*+"?', "", before)
        lines = (line for line in unquoted.splitlines() if set(line) & set(SEPARATORS))
        first = next(lines, SEPARATORS)
        separators = "".join(mark for mark in SEPARATORS if mark in first)
    ends = rf"{re.escape(separators)}\r\n"
    whole_cells = re.match(rf'(?:(?: *+"(?:[^"]|"")*+"?)?+[^{ends}]*+[{ends}])*+', before)
    return separators, before[whole_cells.end() if whole_cells else 0 :]
