"""Finds each message in a stream of ASTM records, framed or not."""

import re
from collections.abc import Iterator

from quayline.formats.astm.frames import STX
from quayline.formats.astm.syntax import HEADER
from quayline.formats.delimited.layout import CLOSING, PADDING
from quayline.formats.streams import Window

_NOT_PADDING = re.compile(f"[^{PADDING}]")
_OPENING = "[ \t\x05\x06\x0b\ufeff\xef\xbb\xbf]{0,40}"
# Each pattern ends where the next member starts.
_FRAMED_END = re.compile(f"\x04[{CLOSING}]{{0,256}}|(?=(?:\x05\x06?)?\x02[0-7]?{HEADER})")
_PLAIN_END = re.compile(
    f"[\r\n][ \t]{{0,40}}[Ll](?:[^\\w\\s][^\r\n\x1c]{{0,40}})?[\r\n\x1c][{CLOSING}]{{0,256}}"
    f"|[\r\n](?={_OPENING}(?:\x02|{HEADER}))"
)
_WHOLE_MESSAGE = re.compile("[\r\n][Ll](?!\\w)")


def messages(window: Window) -> Iterator[str]:
    """All of the stream. Text between two messages is a member of its own."""
    while window.peek(0, 1):
        start, _ = window.find(_NOT_PADDING, 0)
        if window.peek(start, 1) == STX:
            yield window.take(_framed_end(window, start))
        else:
            at, found = window.find(_PLAIN_END, start)
            yield window.take(at + len(found[0]) if found else at)


def _framed_end(window: Window, start: int) -> int:
    while True:
        at, found = window.find(_FRAMED_END, start + 1)
        if not found or found[0] or not _is_sent_again(window, start, at):
            return at + len(found[0]) if found else at
        start = at


def _is_sent_again(window: Window, start: int, at: int) -> bool:
    """Whether the header's frame at `at` repeats the one just before it, as it does after a NAK."""
    before = window.peek(start, at - start)
    if before.count(STX) > 1 or window.peek(at, 2) != before[:2]:
        return False
    return "\x15" in before or not _WHOLE_MESSAGE.search(before)
