"""What the formats made of rows and columns share."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from quayline.errors import LimitError, ParseError
from quayline.formats.records import Cutter, split_records, stream_records
from quayline.formats.table.layout import Layout, line_at
from quayline.formats.table.message import TableMessage
from quayline.formats.table.paths import compile_path
from quayline.formats.textual import TextFormat, TextOptions

_LONGEST_REPEATED_HEAD = 60_000
"""Less than the start of the text that a split studies, in any character set."""


@dataclass(frozen=True, kw_only=True)
class TableOptions(TextOptions):
    split_by: Literal["file", "row"] = "file"
    """Whether a file is one message, or each row is, under its own copy of the header."""


TableOptionsT = TypeVar("TableOptionsT", bound=TableOptions)


class TableFormat(TextFormat[TableOptionsT]):
    @abstractmethod
    def layout_of(self, text: str) -> Layout:
        """Raises `ParseError`. The start of a long text is enough."""

    def parse_text(self, text: str) -> TableMessage:
        layout = self.layout_of(text)
        rows, bounds = [], []
        for found in layout.record.finditer(text, len(layout.head)):
            if not layout.is_blank(row := found[1]):
                try:
                    layout.check_row(row)
                except ParseError as error:
                    raise error.within(line_at(text, found.start())) from None
                rows.append(row)
                bounds.append(found.start())
        bounds.append(len(text))
        tails = [text[bounds[at] + len(row) : bounds[at + 1]] for at, row in enumerate(rows)]
        return TableMessage(self, layout, rows, [text[len(layout.head) : bounds[0]], *tails])

    def check_path(self, path: str) -> None:
        compile_path(path)

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        if self.options.split_by == "file":
            return super().split(chunks)
        return split_records(self, chunks, self._plan)

    def _plan(self, start: str) -> Cutter:
        layout = self.layout_of(start)
        if len(layout.head) > _LONGEST_REPEATED_HEAD:
            cause = f"the title and header are longer than {_LONGEST_REPEATED_HEAD:,} characters"
            raise LimitError(cause, place="line 1", remedy="shorten them, or do not split by row")
        return partial(self._members, layout)

    def _members(self, layout: Layout, texts: Iterable[str]) -> Iterator[str]:
        records = stream_records(layout.record, _after(len(layout.head), texts), self.limits)
        return (layout.member(row, ending) for row, ending in records if not layout.is_blank(row))


def _after(count: int, texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield text[count:]
        count = max(0, count - len(text))
