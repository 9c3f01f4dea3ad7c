"""Text with no structure."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from quayline.formats.base import WHOLE
from quayline.formats.charsets import readable
from quayline.formats.offsets import OffsetMessage, compile_path
from quayline.formats.records import BLANK, LINE, split_records, stream_records
from quayline.formats.textual import TextFormat, TextMessage, TextOptions
from quayline.formats.tree import TreeNode, root

_ONE_BYTE_EACH = ("ascii", "strict")
_FOUR_BYTES_EACH = ("utf-32-le", "surrogatepass")


@dataclass(frozen=True, kw_only=True)
class PlainTextOptions(TextOptions):
    split_by: Literal["file", "line"] = "file"
    """Whether a file is one message, or each line that is not blank is."""


class PlainTextMessage(OffsetMessage, TextMessage):
    def __init__(self, message_format: "Text", text: str) -> None:
        self.format = message_format
        self._hold(text, _ONE_BYTE_EACH if text.isascii() else _FOUR_BYTES_EACH)

    @cached_property
    def units(self) -> bytearray:  # type: ignore[override]
        """Made on first use, so that text which only passes through is never copied."""
        return bytearray(self._text, *self._codec)

    def to_text(self) -> str:
        return self.units.decode(*self._codec) if "units" in vars(self) else self._text

    def tree(self) -> TreeNode:
        return root(self._line_nodes, is_sequence=True)

    def _line_nodes(self) -> list[TreeNode]:
        lines = re.finditer("[^\r\n]+", self.to_text())
        return [TreeNode("", f"{at.start()},{at.end()}", WHOLE, at[0], at[0]) for at in lines]

    def _hold(self, text: str, codec: tuple[str, str]) -> None:
        self._text, self._codec, self.filler = text, codec, " ".encode(*codec)
        vars(self).pop("units", None)

    def _make_room_for(self, node: str) -> None:
        if self._codec == _ONE_BYTE_EACH and not node.isascii():
            self._hold(self.to_text(), _FOUR_BYTES_EACH)

    def split_at(self, path: str | None) -> Iterator[bytes]:
        if path is not None:
            return super().split_at(path)
        by_line = Text(replace(self.format.options, split_by="line"), self.format.limits)
        return by_line.split([self.to_bytes()])

    def _to_node(self, units: bytearray) -> str:
        return readable(units.decode(*self._codec))

    def _to_units(self, node: str) -> bytes:
        return node.encode(*self._codec)


class Text(TextFormat[PlainTextOptions]):
    name = "text"
    extension = "txt"
    options_type = PlainTextOptions
    parses_lazily = True

    def parse_text(self, text: str) -> PlainTextMessage:
        return PlainTextMessage(self, text)

    def create(self) -> PlainTextMessage:
        return PlainTextMessage(self, "")

    def check_path(self, path: str) -> None:
        compile_path(path)

    def escape(self, value: str, before: str) -> str:
        return value

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        if self.options.split_by == "file":
            return super().split(chunks)
        return split_records(self, chunks, lambda _: self._lines)

    def _lines(self, texts: Iterable[str]) -> Iterator[str]:
        lines = stream_records(LINE, texts, self.limits)
        return (line + ending for line, ending in lines if line.strip(BLANK))
