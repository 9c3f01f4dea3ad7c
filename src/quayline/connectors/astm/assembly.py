"""Joins the texts of accepted frames into messages. Frames and records need not line up."""

import re

from quayline.connectors.astm.frames import Frame

_TERMINATOR = re.compile(rb"(?:\A|(?<=\r))\n?[Ll](?:[^\w\s][^\r]*+)?\r\n?")
_HEADER = re.compile(rb"[Hh][^\w\s]")


class Assembly:
    """With `has_records` a message ends with its L record (E1394), and otherwise at ETX."""

    def __init__(self, *, has_records: bool) -> None:
        self.text = bytearray()
        self._has_records = has_records
        self._record_start = 0

    @property
    def is_between_records(self) -> bool:
        return self._has_records and self._record_start == len(self.text)

    def is_restarted_by(self, frame: Frame) -> bool:
        return self.is_between_records and bool(_HEADER.match(frame.text))

    def completed_by(self, frame: Frame) -> bytes:
        """The whole messages that adding this frame would give, if any."""
        piece = self._piece(frame)
        if not self._has_records:
            return bytes(self.text) + piece if frame.is_final else b""
        if b"\r" not in piece:
            return b""
        tail = bytes(self.text[self._record_start :]) + piece
        ends = [found.end() for found in _TERMINATOR.finditer(tail)]
        return bytes(self.text[: self._record_start]) + tail[: ends[-1]] if ends else b""

    def add(self, frame: Frame, *, less: int = 0) -> None:
        """`less` is the size of what it completed, which has been stored."""
        piece = self._piece(frame)
        self.text += piece
        if b"\r" in piece:
            self._record_start = self.text.rfind(b"\r") + 1 + piece.endswith(b"\r\n")
        del self.text[:less]
        self._record_start = max(self._record_start - less, 0)

    def take(self) -> bytes:
        text, self.text, self._record_start = bytes(self.text), bytearray(), 0
        return text

    def _piece(self, frame: Frame) -> bytes:
        """Some instruments let ETX alone end a record."""
        is_open = not frame.text.endswith((b"\r", b"\r\n")) and (
            frame.text or not self.is_between_records
        )
        return (
            frame.text + b"\r" if self._has_records and frame.is_final and is_open else frame.text
        )
