"""What a table's format must know of one file: where its rows start, and how cells are written."""

import re
from abc import ABC, abstractmethod
from typing import Self

from quayline.formats.table.columns import Columns

LINE_ENDING = re.compile(r"\r\n|\r|\n")


class Layout(ABC):
    """How one file's rows are written. It never changes: adding a column gives a new one."""

    head: str
    """All that stands above the first row."""
    columns: Columns
    record: re.Pattern[str]
    newline: str
    empty_row: str
    is_ragged = False
    """Whether one row can have a column that another lacks."""

    @abstractmethod
    def is_blank(self, row: str) -> bool: ...

    @abstractmethod
    def check_row(self, row: str) -> None:
        """Raises `ParseError` if the row's cells could be misread."""

    @abstractmethod
    def find(self, column: int | str) -> int | None:
        """A column's index, if the table has it."""

    @abstractmethod
    def with_column(self, column: int | str, rows: list[str]) -> tuple[Self, list[str]]:
        """The table with a column that it lacks."""

    @abstractmethod
    def cell(self, row: str, index: int) -> str | None: ...

    @abstractmethod
    def value_of(self, node: str, index: int) -> str: ...

    @abstractmethod
    def with_cell(self, row: str, index: int, text: str, *, is_value: bool) -> str: ...

    def cells(self, row: str) -> list[str]:
        return [self.cell(row, at) or "" for at in range(len(self.columns.names))]

    def member(self, row: str, ending: str) -> str:
        """One row as a message of its own."""
        return self.head + row + ending


def newline_of(text: str) -> str:
    """The text's own line ending, or that of RFC 4180."""
    found = LINE_ENDING.search(text)
    return found[0] if found else "\r\n"


def line_at(text: str, offset: int) -> str:
    return f"line {len(LINE_ENDING.findall(text, 0, offset)) + 1}"
