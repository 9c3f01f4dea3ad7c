"""Messages with no structure, whose nodes are ranges of characters or bytes, such as `0,10`."""

import re
from abc import abstractmethod

from quayline.errors import NodeError
from quayline.formats.base import WHOLE, Message
from quayline.formats.path_errors import path_needs

_RANGE = re.compile(r" *([0-9]{0,10}) *(,?) *([0-9]{0,10}) *")
_EXAMPLE = "0,10 for the first ten, or 10, for the rest"


def compile_path(path: str) -> tuple[int, int | None]:
    """The start, and the end unless the range runs to the end of the message."""
    if path == WHOLE:
        return 0, None
    found = _RANGE.match(path)
    assert found
    start, comma, end = found.groups()
    if not start:
        raise path_needs("a start offset, counted from 0", path, found.start(1), _EXAMPLE)
    if not comma:
        raise path_needs("a comma", path, found.start(2), _EXAMPLE)
    if found.end() < len(path):
        raise path_needs("an end offset and no more", path, found.end(), _EXAMPLE)
    if end and int(end) < int(start):
        raise path_needs("an end that is not before the start", path, found.start(3), _EXAMPLE)
    return int(start), int(end) if end else None


class OffsetMessage(Message):
    """Holds its content as units of one width, so that an edit copies no more than it must."""

    filler: bytes
    """One unit, which fills the gap before a range that is set past the end."""
    units: bytearray

    @abstractmethod
    def _to_node(self, units: bytearray) -> str: ...

    @abstractmethod
    def _to_units(self, node: str) -> bytes: ...

    def _make_room_for(self, node: str) -> None:
        """Widen the units, if they are too narrow for the node."""

    def get_all_nodes(self, path: str) -> list[str]:
        span = self._span(path)
        return [self._to_node(self.units[span])] if self._exists(span) else []

    def get_all_values(self, path: str) -> list[str]:
        return self.get_all_nodes(path)

    def get_count(self, path: str) -> int:
        return int(self._exists(self._span(path)))

    def set_node(self, path: str, node: str) -> None:
        self._make_room_for(node)
        self._replace(self._span(path), node)

    def set_value(self, path: str, value: str) -> None:
        self.set_node(path, value)

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        self.insert(path, node, after=True)

    def insert(self, path: str, node: str, *, after: bool) -> None:
        self._make_room_for(node)
        span = self._span(path)
        if not self._exists(span):
            raise NodeError("no node matches the path", remedy="check it with checkNodeExists")
        start, end, _ = span.indices(len(self.units))
        self._replace(slice(end, end) if after else slice(start, start), node)

    def remove(self, path: str, *, every: bool) -> None:
        del self.units[self._span(path)]

    def blank_out(self, path: str) -> None:
        """Nothing may shift, for other paths count from the start too."""
        span = self._span(path)
        size = 0 if span.stop is None else len(self.units[span]) // len(self.filler)
        self.units[span] = self.filler * size

    def _span(self, path: str) -> slice:
        start, end = compile_path(path)
        width = len(self.filler)
        return slice(start * width, None if end is None else end * width)

    def _exists(self, span: slice) -> bool:
        """A range exists if it holds something. The whole message and a bare position need not."""
        size = len(self.units)
        return bool(span.start < size or (span.start == size and span.stop in (None, size)))

    def _replace(self, span: slice, node: str) -> None:
        units, width = self._to_units(node), len(self.filler)
        start, end, _ = span.indices(len(self.units))
        gap = span.start - start
        self.format.limits.check_size((len(self.units) + gap + len(units) - end + start) // width)
        self.units[start:end] = self.filler * (gap // width) + units
