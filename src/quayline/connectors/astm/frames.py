"""Writes ASTM E1381 (CLSI LIS1) frames, and finds them and the control characters in a stream."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from quayline.errors import InvalidError

STX, ETX, EOT, ENQ, ACK, NAK, ETB = b"\x02", b"\x03", b"\x04", b"\x05", b"\x06", b"\x15", b"\x17"

_RESTRICTED = re.compile(rb"[\x01-\x06\n\x10-\x17]")  # section 6.6
_SIGNIFICANT = re.compile(rb"[\x02\x04\x05\x06\x15]")
_END_OF_TEXT = re.compile(rb"[\x02-\x05\x17]")


class Frame(NamedTuple):
    number: int | None
    """None if the frame is defective."""
    text: bytes
    is_final: bool
    """It ends with ETX, and not with ETB."""


def framed(texts: Sequence[bytes], size: int) -> list[bytes]:
    """A transfer's frames. Each text starts a frame, and goes on in more if it passes `size`."""
    if any(map(_RESTRICTED.search, texts)):
        remedy = "remove line feeds and the bytes 01 to 06 and 10 to 17, or escape them"
        raise InvalidError("the message holds a character that ASTM reserves", remedy=remedy)
    frames: list[bytes] = []
    for text in texts:
        for at in range(0, len(text), size):
            end = ETB if at + size < len(text) else ETX
            summed = b"%d%b%b" % ((len(frames) + 1) % 8, text[at : at + size], end)
            frames.append(STX + summed + _checksum(summed) + b"\r\n")
    return frames


def _checksum(summed: bytes) -> bytes:
    return b"%02X" % (sum(summed) % 256)


class Scanner:
    """A frame counts from its checksum on, since some instruments leave out the CR or the LF."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._searched = 1

    @property
    def size(self) -> int:
        return len(self._buffer)

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next(self, limit: int) -> Frame | bytes | None:
        """A frame, a control character, or None until more is fed. All else is noise."""
        buffer = self._buffer
        while found := _SIGNIFICANT.search(buffer):
            del buffer[: found.start()]
            if not buffer.startswith(STX):
                return self._take(1)
            end = _END_OF_TEXT.search(buffer, self._searched)
            self._searched = end.start() if end else len(buffer)
            if end is None:
                # Its text is over the limit for a message, so the link will refuse it as such.
                return Frame(None, self._take(len(buffer)), False) if len(buffer) > limit else None
            if end[0] in (ETX, ETB):
                return self._frame(end.end()) if len(buffer) >= end.end() + 2 else None
            self._take(end.start())  # its sender gave it up half-way
        buffer.clear()
        return None

    def _frame(self, end: int) -> Frame:
        whole = self._take(end + 2)
        is_sound = whole[1] in b"01234567" and whole[end:].upper() == _checksum(whole[1:end])
        number = int(whole[1:2]) if is_sound else None
        return Frame(number, whole[2 : end - 1], whole[end - 1 : end] == ETX)

    def _take(self, size: int) -> bytes:
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        self._searched = 1
        return taken
