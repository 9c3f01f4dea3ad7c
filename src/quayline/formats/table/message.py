"""A table whose rows stay as the text they came in, until an edit names one."""

from collections.abc import Iterator, Sequence
from typing import Any

from quayline.errors import NodeError, ParseError
from quayline.formats.charsets import readable
from quayline.formats.table import parts
from quayline.formats.table.layout import LINE_ENDING, Layout
from quayline.formats.table.paths import Path, compile_path
from quayline.formats.textual import TextFormat, TextMessage
from quayline.formats.tree import TreeNode, root

_MOST_NEW_ROWS = 10_000


class TableMessage(TextMessage):
    def __init__(
        self, message_format: TextFormat[Any], layout: Layout, rows: list[str], gaps: list[str]
    ) -> None:
        self.format = message_format
        self.layout = layout
        self.rows = rows
        self.gaps = gaps
        """The line endings and blank rows before each row, then those after the last."""

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return type(self), (self.format, self.layout, self.rows.copy(), self.gaps.copy())

    def to_text(self) -> str:
        return "".join([self.layout.head, *map(str.__add__, self.gaps, [*self.rows, ""])])

    def get_all_nodes(self, path: str) -> list[str]:
        return list(self._read(path, as_values=False))

    def get_all_values(self, path: str) -> list[str]:
        return list(self._read(path, as_values=True))

    def get_node(self, path: str) -> str:
        return next(self._read(path, as_values=False, most=1), "")

    def get_value(self, path: str) -> str:
        return next(self._read(path, as_values=True, most=1), "")

    def get_count(self, path: str) -> int:
        compiled = compile_path(path)
        if not compiled:
            return 1
        rows = self._rows_of(compiled)
        if compiled.column is None:
            return len(rows)
        if self.layout.is_ragged:
            return sum(1 for _ in self._cells(compiled.column, rows))
        return 0 if self.layout.find(compiled.column) is None else len(rows)

    def set_value(self, path: str, value: str) -> None:
        compiled = compile_path(path)
        if not compiled or compiled.column is None:
            cause = "plain text cannot stand for a whole row or message"
            raise NodeError(cause, remedy="name a column, or use setNode")
        self._set_cell(compiled.row or 0, compiled.column, value, is_value=True)

    def set_node(self, path: str, node: str) -> None:
        compiled = compile_path(path)
        if not compiled:
            vars(self).update(vars(self.format.parse_text(node)))
        elif compiled.column is None:
            self._set_row(compiled.row or 0, self._as_row(node))
        else:
            self._set_cell(compiled.row or 0, compiled.column, node, is_value=False)

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        if compile_path(path):
            raise NodeError("only / takes children, which are rows", remedy="use setNode")
        self._insert_row(len(self.rows), self._as_row(node))

    def insert(self, path: str, node: str, *, after: bool) -> None:
        compiled = compile_path(path)
        if not compiled or compiled.column is not None:
            raise NodeError("only rows have siblings that can move", remedy="name a row, as [2]")
        if not (found := self._rows_of(compiled)):
            raise NodeError("no node matches the path", remedy="check it with checkNodeExists")
        self._insert_row(found[0] + after, self._as_row(node))

    def remove(self, path: str, *, every: bool) -> None:
        """Drop rows, but only empty cells, so that no column shifts."""
        compiled = compile_path(path) or Path()
        found = self._rows_of(compiled)[: None if every else 1]
        if compiled.column is not None:
            for at, index, _ in self._cells(compiled.column, found):
                self.rows[at] = self.layout.with_cell(self.rows[at], index, "", is_value=True)
        elif found:
            following = self.gaps[found.start + 1 : found.stop + 1]
            self.gaps[found.start] += "".join(LINE_ENDING.sub("", gap, 1) for gap in following)
            del self.rows[found.start : found.stop], self.gaps[found.start + 1 : found.stop + 1]

    def each_path(self, path: str) -> list[str]:
        compiled = compile_path(path)
        return parts.paths_to(self._matching(compiled), compiled.column) if compiled else [path]

    def tree(self) -> TreeNode:
        return root(lambda: parts.row_nodes(self.layout, self.rows), is_sequence=True)

    def split_at(self, path: str | None) -> Iterator[bytes]:
        if not (compiled := Path() if path is None else compile_path(path)):
            return iter([self.to_bytes()])
        chosen = self._matching(compiled)
        return self._each_encoded(parts.members(self.layout, self.rows, self.gaps, chosen))

    def _matching(self, path: Path) -> Sequence[int]:
        rows = self._rows_of(path)
        return rows if path.column is None else [at for at, _, _ in self._cells(path.column, rows)]

    def _rows_of(self, path: Path) -> range:
        rows = range(len(self.rows))
        return rows if path.row is None else rows[path.row : path.row + 1]

    def _cells(self, column: int | str, rows: Sequence[int]) -> Iterator[tuple[int, int, str]]:
        """The row's index, the column's index and the node, for each row that has the column."""
        if (index := self.layout.find(column)) is not None:
            for at in rows:
                if (node := self.layout.cell(self.rows[at], index)) is not None:
                    yield at, index, node

    def _read(self, path: str, *, as_values: bool, most: int | None = None) -> Iterator[str]:
        compiled = compile_path(path)
        if not compiled:
            yield readable(self.to_text())
            return
        rows = self._rows_of(compiled)[:most]
        if compiled.column is None:
            yield from (readable(self.rows[at]) for at in rows)
            return
        for at, index, node in self._cells(compiled.column, rows):
            try:
                yield readable(self.layout.value_of(node, index) if as_values else node)
            except NodeError as error:
                raise error.within(f"row {at + 1}") from None

    def _set_cell(self, at: int, column: int | str, text: str, *, is_value: bool) -> None:
        self._check_reach(at)
        layout, rows = self.layout, self.rows
        if (index := layout.find(column)) is None:
            layout, rows = layout.with_column(column, rows)
            index = layout.find(column)
            assert index is not None
        old = rows[at] if at < len(rows) else layout.empty_row
        row = layout.with_cell(old, index, text, is_value=is_value)
        self.layout, self.rows = layout, rows
        self._set_row(at, row)

    def _set_row(self, at: int, row: str) -> None:
        self._check_reach(at)
        while len(self.rows) <= at:
            self._insert_row(len(self.rows), self.layout.empty_row)
        self.rows[at] = row

    def _check_reach(self, at: int) -> None:
        if at - len(self.rows) >= _MOST_NEW_ROWS:
            cause = f"the row is more than {_MOST_NEW_ROWS:,} past the last one"
            raise NodeError(cause, remedy="add the rows in order")

    def _insert_row(self, at: int, row: str) -> None:
        """A file that lacks a last line ending goes on lacking it."""
        newline, above = self.layout.newline, self.gaps[at] or self.layout.head * (at == 0)
        if newline and (at or above) and not above.endswith(("\r", "\n")):
            self.gaps[at] += newline
            newline = ""
        self.rows.insert(at, row)
        self.gaps.insert(at + 1, newline)

    def _as_row(self, node: str) -> str:
        found = self.layout.record.match(node)
        if not found or found.end() < len(node):
            raise NodeError("the text holds more than one row", remedy="add one row at a time")
        if self.layout.is_blank(found[1]):
            return self.layout.empty_row
        try:
            self.layout.check_row(found[1])
        except ParseError as error:
            raise NodeError(error.cause, remedy=error.remedy, data=error.data) from None
        return found[1]
