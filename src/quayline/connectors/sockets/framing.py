"""Marks messages off in a stream of bytes, and finds them again. No I/O."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from quayline.errors import InvalidError

_HEAD = 8192


@dataclass(frozen=True)
class Oversized:
    """A frame passed the limit. The rest of it is skipped."""

    start: bytes = field(repr=False)


class Framer(Protocol):
    """Reads one connection's stream."""

    is_lost: bool
    """The stream broke the framing, so that no further frame can be found."""

    @property
    def size(self) -> int:
        """How many bytes it holds."""

    @property
    def rest(self) -> bytes:
        """What has come since the last frame."""

    def feed(self, data: bytes, limit: int) -> list[bytes | Oversized]:
        """The frames that `data` completes."""


class Framing(Protocol):
    def wrap(self, body: bytes) -> bytes:
        """Raises `InvalidError` if no reader could find this body again."""

    def framer(self) -> Framer: ...


@dataclass(frozen=True)
class Markers:
    start: bytes
    end: bytes

    def wrap(self, body: bytes) -> bytes:
        if self.end[0] not in body:
            return b"".join([self.start, body, self.end])
        framed = b"".join([self.start, body.removesuffix(self.end), self.end])
        if _find(framed, self.end, len(self.start)) < len(framed) - len(self.end):
            remedy = f"remove the bytes {self.end.hex(' ').upper()}, or use another framing"
            raise InvalidError("the message holds the end marker", remedy=remedy)
        return framed

    def framer(self) -> Framer:
        return _MarkerFramer(self)


def _find(data: bytes | bytearray, marker: bytes, start: int) -> int:
    """A search for one byte is many times as fast as one for several."""
    first = data.find(marker[0], start)
    return first if first < 0 else data.find(marker, first)


def _copy(buffer: bytearray, start: int, end: int) -> bytes:
    """A slice of the buffer itself would be a second copy."""
    return bytes(memoryview(buffer)[start:end])


class _MarkerFramer:
    is_lost = False

    def __init__(self, markers: Markers) -> None:
        self._start, self._end = markers.start, markers.end
        self._buffer = bytearray()
        self._is_skipping = False

    @property
    def size(self) -> int:
        return len(self._buffer)

    @property
    def rest(self) -> bytes:
        return b"" if self._is_skipping else bytes(self._buffer).removeprefix(self._start)

    def feed(self, data: bytes, limit: int) -> list[bytes | Oversized]:
        """A frame is all that precedes an end marker, less what precedes its start marker.

        Without a start marker it still counts, so that its sender gets an answer.
        """
        buffer = self._buffer
        if (
            not (buffer or self._is_skipping)
            and len(data) <= limit
            and data.startswith(self._start)
        ):
            whole, marker, rest = data.partition(self._end)
            if marker and not rest and len(whole) >= len(self._start):  # as most reads are
                return [whole[len(self._start) :]]
        overlap = len(self._end) - 1
        searched = max(len(buffer) - overlap, 0)
        buffer += data
        frames: list[bytes | Oversized] = []
        while (end := _find(buffer, self._end, searched)) >= 0:
            start = self._body_start(end)
            if self._is_skipping:
                self._is_skipping = False
            elif end - start > limit:
                frames.append(Oversized(bytes(buffer[start : min(start + _HEAD, end)])))
            else:
                frames.append(_copy(buffer, start, end))
            del buffer[: end + len(self._end)]
            searched = 0
        if len(buffer) > limit and not self._is_skipping:
            start = self._body_start(_HEAD)
            if len(buffer) - start - overlap > limit + len(self._start):
                frames.append(Oversized(bytes(buffer[start : start + _HEAD])))
                self._is_skipping = True
        if self._is_skipping:
            del buffer[: max(len(buffer) - overlap, 0)]
        return frames

    def _body_start(self, before: int) -> int:
        at = self._buffer.find(self._start, 0, before)
        return at + len(self._start) if at >= 0 else 0


@dataclass(frozen=True)
class LengthPrefix:
    form: Literal["binary", "ascii", "bcd"]
    size: int
    counts_itself: bool = False

    def wrap(self, body: bytes) -> bytes:
        length = len(body) + self.size * self.counts_itself
        if length >= {"binary": 256, "ascii": 10, "bcd": 100}[self.form] ** self.size:
            cause = "the message is too long for its length prefix"
            raise InvalidError(cause, remedy="raise lengthBytes at both ends")
        if self.form == "binary":
            return length.to_bytes(self.size) + body
        if self.form == "ascii":
            return b"%0*d" % (self.size, length) + body
        return bytes.fromhex(f"{length:0{self.size * 2}}") + body

    def body_length(self, prefix: bytes) -> int | None:
        digits = prefix.hex().encode() if self.form == "bcd" else prefix.strip()
        if self.form != "binary" and not digits.isdigit():
            return None
        length = int.from_bytes(prefix) if self.form == "binary" else int(digits)
        if length and self.counts_itself:
            length -= self.size
        return length if length >= 0 else None

    def framer(self) -> Framer:
        return _LengthFramer(self)


class _LengthFramer:
    def __init__(self, prefix: LengthPrefix) -> None:
        self.is_lost = False
        self._prefix = prefix
        self._buffer = bytearray()
        self._to_skip = 0

    @property
    def size(self) -> int:
        return len(self._buffer)

    @property
    def rest(self) -> bytes:
        return bytes(self._buffer)

    def feed(self, data: bytes, limit: int) -> list[bytes | Oversized]:
        buffer, size = self._buffer, self._prefix.size
        buffer += data
        frames: list[bytes | Oversized] = []
        while True:
            skipped = min(self._to_skip, len(buffer))
            del buffer[:skipped]
            self._to_skip -= skipped
            if len(buffer) < size:
                return frames
            length = self._prefix.body_length(bytes(buffer[:size]))
            self.is_lost = length is None
            # Of an oversized frame, enough must have come to name it in the refusal.
            if length is None or len(buffer) < size + (length if length <= limit else 512):
                return frames
            body = _copy(buffer, size, size + (length if length <= limit else 512))
            frames.append(body if length <= limit else Oversized(body))
            self._to_skip = size + length
