"""The path syntax of tables: `name`, `3`, `[2]/name` and `[2]`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from quayline.formats.base import WHOLE
from quayline.formats.path_errors import path_needs

LAST_COLUMN = 16_384

_ROW = re.compile(r"\[([0-9]{0,10})(\]?)(/?)")
_NUMBER = re.compile(r"[-+]?[0-9]+")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)("?)')
_MISPLACED = re.compile(r"\A[/\[]|\[[0-9]*\]?\Z")
_EXAMPLE = 'name, 3, [2]/name or "an odd name"'


@dataclass(frozen=True, slots=True)
class Path:
    row: int | None = None
    """Counted from 0, as is a column's number. None is every row."""
    column: int | str | None = None
    """None is the whole row."""


@lru_cache(maxsize=8192)
def compile_path(text: str) -> Path | None:
    """None is the whole message."""
    if text == WHOLE:
        return None
    start = int(text.startswith("/"))
    found = _ROW.match(text, start)
    if not found:
        return Path(None, _column(text, start))
    digits, closed, slash = found.groups()
    if (digits and not int(digits)) or not (digits or closed):
        raise path_needs("a row number, counted from 1", text, found.start(1), _EXAMPLE)
    if not closed:
        raise path_needs("a closing ]", text, found.start(2), _EXAMPLE)
    if not slash and found.end() < len(text):
        raise path_needs("a slash", text, found.end(), _EXAMPLE)
    return Path(int(digits) - 1 if digits else None, _column(text, found.end()) if slash else None)


def _column(text: str, start: int) -> int | str:
    name = text[start:].strip()
    if quoted := _QUOTED.match(text, start):
        if not quoted[2] or quoted.end() < len(text):
            raise path_needs("to end with the closing quote", text, quoted.end(), _EXAMPLE)
        name = quoted[1].replace('""', '"').strip()
    elif _NUMBER.fullmatch(name):
        if len(name) > 5 or not name.isdigit() or not 1 <= int(name) <= LAST_COLUMN:
            raise path_needs(f"a column from 1 to {LAST_COLUMN:,}", text, start, _EXAMPLE)
        return int(name) - 1
    elif misplaced := _MISPLACED.search(text[start:]):
        raise path_needs("a column's name alone", text, start + misplaced.start(), _EXAMPLE)
    if not name:
        raise path_needs("a column's name or number", text, start, _EXAMPLE)
    return name
