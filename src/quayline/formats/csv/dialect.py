"""RFC 4180's rows, cells and quotes, for any separator."""

import re
from functools import cache

from quayline.errors import ParseError
from quayline.formats.records import BLANK

SEPARATORS = ",;\t|"
"""Those that are recognised without being named."""

_INSIDE_QUOTES = '[^"]*+(?:""[^"]*+)*+'


class Dialect:
    def __init__(self, separator: str, trims: bool) -> None:
        self.separator = separator
        self.trims = trims
        self.rivals = re.compile(f"[{re.escape(SEPARATORS.replace(separator, ''))}]")
        mark, lead = re.escape(separator), " *+" if trims else ""
        # Loose enough to find where any row ends. `check_quotes` judges what it finds.
        loose = rf'(?:{lead}"{_INSIDE_QUOTES}"?)?+[^{mark}\r\n]*+'
        sound = rf'(?:{lead}"{_INSIDE_QUOTES}" *+|(?!{lead}")[^{mark}\r\n]*+)'
        row = rf'[^"\r\n]*+(?!")|{loose}(?:{mark}{loose})*+'
        self.record = re.compile(rf"({row})(\r\n|\r|\n|\Z)")
        self.sound_cell = re.compile(sound)
        self._sound_row = re.compile(f"{sound}(?:{mark}{sound})*+")
        self._cell = re.compile(f"({loose}){mark}?")
        self._blank = re.compile(rf'(?:""(?:{mark}"")++)?+[{mark}{BLANK}]*+')
        self._unsafe = re.compile(rf'[{mark}{re.escape(SEPARATORS)}"\r\n\x1a]|\A[ \ufeff]| \Z')

    def cells(self, row: str) -> list[str]:
        """The row's cells as they are written, so that joining them gives the row."""
        if '"' not in row:
            return row.split(self.separator)
        cells: list[str] = self._cell.findall(row + self.separator)
        return cells[:-1]

    def values(self, row: str) -> list[str]:
        return [self.unquote(cell) for cell in self.cells(row)]

    def unquote(self, cell: str) -> str:
        bare = cell.strip(" ") if self.trims else cell
        return bare.rstrip(" ")[1:-1].replace('""', '"') if bare.startswith('"') else bare

    def quote(self, value: str, *, always: bool = False) -> str:
        """Every usual separator is quoted, so that no value can change how the file is read."""
        return (
            '"' + value.replace('"', '""') + '"' if always or self._unsafe.search(value) else value
        )

    def is_blank(self, row: str) -> bool:
        """One lone pair of quotes marks a row that is empty on purpose."""
        return bool(self._blank.fullmatch(row))

    def check_quotes(self, row: str) -> None:
        if '"' in row and not self._sound_row.fullmatch(row):
            raise ParseError(
                "a quoted value is not closed, or text follows its closing quote",
                remedy="double each quote inside a value, or set formatOptions.separator",
                data=row,
            )


dialect_for = cache(Dialect)
