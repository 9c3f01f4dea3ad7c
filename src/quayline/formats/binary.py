"""Bytes that pass through unread. As text they are Base64."""

import base64

from quayline.formats.base import Format, FormatOptions, from_base64
from quayline.formats.offsets import OffsetMessage, compile_path
from quayline.formats.tree import TreeNode, root

_BLOCK = 48


class BinaryMessage(OffsetMessage):
    filler = b"\0"

    def __init__(self, message_format: "Binary", data: bytes) -> None:
        self.format = message_format
        self.units = bytearray(data)

    def to_bytes(self, encoding: str | None = None) -> bytes:
        return bytes(self.units)

    def tree(self) -> TreeNode:
        return root(self._blocks, is_sequence=False)

    def _blocks(self) -> list[TreeNode]:
        paths = (f"{at},{at + _BLOCK}" for at in range(0, len(self.units), _BLOCK))
        blocks = ((path, self.get_node(path)) for path in paths)
        return [TreeNode(path, path, path, node, node) for path, node in blocks]

    def _to_node(self, units: bytearray) -> str:
        return base64.b64encode(units).decode()

    def _to_units(self, node: str) -> bytes:
        return from_base64(node)


class Binary(Format[FormatOptions]):
    name = "binary"
    extension = "bin"
    options_type = FormatOptions
    parses_lazily = True

    def parse(self, data: bytes) -> BinaryMessage:
        self.limits.check_size(len(data))
        return BinaryMessage(self, data)

    def create(self) -> BinaryMessage:
        return BinaryMessage(self, b"")

    def check_path(self, path: str) -> None:
        compile_path(path)
