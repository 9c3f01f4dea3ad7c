"""Finds MLLP's frames in a stream of bytes. No I/O."""

from dataclasses import dataclass, field

START = b"\x0b"
END = b"\x1c\r"
# MLLP release 2's own answers, for formats that have none.
COMMIT_ACK = b"\x06"
COMMIT_NAK = b"\x15"

_HEAD = 8192


@dataclass(frozen=True)
class Oversized:
    """A frame passed the limit. The rest of it is skipped."""

    start: bytes = field(repr=False)


def framed(body: bytes) -> bytes:
    return START + body + END


class Framer:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._skipping = False

    def feed(self, data: bytes, limit: int) -> list[bytes | Oversized]:
        """The frames that `data` completes.

        A frame is all that precedes an end marker, less what precedes its start byte. Without a
        start byte it still counts, so that its sender gets an answer and nothing is dropped.
        """
        buffer = self._buffer
        searched = max(len(buffer) - 1, 0)
        buffer += data
        frames: list[bytes | Oversized] = []
        while (end := buffer.find(END, searched)) >= 0:
            start = buffer.find(START, 0, end) + 1
            if self._skipping:
                self._skipping = False
            elif end - start > limit:
                frames.append(Oversized(bytes(buffer[start : start + _HEAD])))
            else:
                frames.append(bytes(buffer[start:end]))
            del buffer[: end + len(END)]
            searched = 0
        if len(buffer) > limit + len(START + END) and not self._skipping:
            frames.append(Oversized(bytes(buffer[:_HEAD])))
            self._skipping = True
        if self._skipping:
            del buffer[:-1]
        return frames
