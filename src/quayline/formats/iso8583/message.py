"""An ISO 8583 message, whose fields stay as the bytes they came in until an edit names one."""

import re
from dataclasses import replace
from typing import Any

from quayline.errors import InvalidError, NodeError
from quayline.formats.base import WHOLE, Format, Message, from_base64
from quayline.formats.iso8583.definitions import LAST_FIELD
from quayline.formats.iso8583.fields import Field
from quayline.formats.iso8583.layout import BITMAP, HEADER, MTI, Layout, Parts, layout_for
from quayline.formats.path_errors import path_needs
from quayline.formats.tree import TreeNode, root

_NUMBERS = {"header": HEADER, "mti": MTI} | {str(at): at for at in range(2, LAST_FIELD + 1)}
_START = re.compile("/?(?:0(?=[0-9]))*")


def compile_path(path: str) -> int | None:
    """None is the whole message."""
    if path == WHOLE:
        return None
    start = found.end() if (found := _START.match(path)) else 0
    if (number := _NUMBERS.get(path[start:].lower())) is None:
        raise path_needs(f"mti, header or a field from 2 to {LAST_FIELD}", path, start, "mti or 39")
    return number


class Iso8583Message(Message):
    def __init__(self, message_format: Format[Any], layout: Layout, parts: Parts) -> None:
        self.format = message_format
        self.layout = layout
        self.parts = parts

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return type(self), (self.format, self.layout, self.parts.copy())

    def get_all_nodes(self, path: str) -> list[str]:
        if (number := compile_path(path)) is None:
            return [self.format.to_sample(self.to_bytes())]
        return [self._field(number).node(self.parts[number])] if number in self.parts else []

    def get_all_values(self, path: str) -> list[str]:
        if (number := compile_path(path)) is None:
            return self.get_all_nodes(path)
        return [self._field(number).value(self.parts[number])] if number in self.parts else []

    def get_count(self, path: str) -> int:
        return int((number := compile_path(path)) is None or number in self.parts)

    def set_node(self, path: str, node: str) -> None:
        if (number := compile_path(path)) is None:
            vars(self).update(vars(self.format.parse(from_base64(node))))
            return
        if number == MTI and len(node) != 4:
            raise NodeError(
                "a message type has four digits", remedy="write it like 0200", data=node
            )
        is_new = number not in self.parts
        self.parts[number] = self._field(number).encode(node)
        if is_new:
            self.parts[BITMAP] = self.layout.bitmaps_for(self.parts)

    def set_value(self, path: str, value: str) -> None:
        self.set_node(path, value)

    def remove(self, path: str, *, every: bool) -> None:
        number = compile_path(path)
        if number is None or (number < BITMAP and number in self.parts):
            raise NodeError("only numbered fields can be removed", remedy="use message.discard()")
        if self.parts.pop(number, None) is not None:
            self.parts[BITMAP] = self.layout.bitmaps_for(self.parts)

    def to_bytes(self, encoding: str | None = None) -> bytes:
        parts = self._transcoded(encoding) if encoding else self.parts
        return b"".join(parts[number] for number in sorted(parts))

    def tree(self) -> TreeNode:
        named = ((path, at) for path, at in _NUMBERS.items() if at in self.parts)
        values = [(path, self._shown(at)) for path, at in named]
        nodes = [TreeNode(path, path, path, value, value) for path, value in values]
        return root(lambda: nodes, is_sequence=False)

    def _shown(self, number: int) -> str:
        try:
            return self._field(number).value(self.parts[number])
        except NodeError:
            return self.parts[number].hex()

    def _transcoded(self, encoding: str) -> Parts:
        options, *choices = self.layout.choices
        try:
            other = layout_for(replace(options, encoding=encoding), *choices)
        except InvalidError as error:
            raise NodeError(error.cause, remedy=error.remedy) from None
        bitmaps = self.parts[BITMAP]
        if other.hexadecimal:
            bitmaps = bitmaps.decode(self.layout.encoding).encode(encoding)
        fields = ((number, raw) for number, raw in self.parts.items() if number != BITMAP)
        return {at: self._field(at).transcode(raw, encoding) for at, raw in fields} | {
            BITMAP: bitmaps
        }

    def _field(self, number: int) -> Field:
        if number not in self.layout.fields:
            raise NodeError("the messages have no header", remedy="set formatOptions.headerBytes")
        return self.layout.fields[number]
