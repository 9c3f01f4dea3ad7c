"""Cuts a stream of text into pieces, holding no more than one piece at a time."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from quayline.limits import Limits

_LOOKAHEAD = 64
_TRUSTED_READS = 128
REACH = 1024
"""How far a pattern given to `Window.find` may span and look ahead."""


def preview(chunks: Iterable[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """A stream's start, of at least `size` bytes if it has them, and the chunks after that."""
    rest, held = iter(chunks), bytearray()
    while len(held) < size and (chunk := next(rest, None)) is not None:
        held += chunk
    return bytes(held), rest


def cut_after(boundary: re.Pattern[str], texts: Iterable[str], limits: Limits) -> Iterator[str]:
    """Cut after each match of `boundary`, which may span and look ahead 64 characters at most.

    The pieces, joined, are the whole text, wherever the chunks happen to end.
    """
    held: list[str] = []
    size, unsettled = 0, ""
    for text in chain(texts, [None]):
        window, start = unsettled + (text or ""), 0
        settled = len(window) if text is None else len(window) - _LOOKAHEAD
        for found in boundary.finditer(window):
            if found.start() >= settled:
                break
            limits.check_size(size + found.end() - start)
            yield "".join([*held, window[start : found.end()]])
            held, size, start = [], 0, found.end()
        if settled > start:
            held.append(window[start:settled])
            size, start = size + settled - start, settled
            limits.check_size(size)
        unsettled = window[start:]
    if held:
        yield "".join(held)


class Window:
    """The front of a stream, for formats whose boundaries depend on what came before.

    Positions count from the first character that has not been taken.
    """

    def __init__(self, texts: Iterable[str], limits: Limits) -> None:
        self.limits = limits
        self._texts = iter(texts)
        self._text = ""
        self._start = 0
        self._ended = False
        self._trust = 0

    def peek(self, at: int, size: int = REACH) -> str:
        self._hold(at + size)
        return self._text[self._start + at : self._start + at + size]

    def peek_on_trust(self, at: int, size: int) -> str:
        """Peek as far as the stream itself says to, while that stays in proportion to its length.

        Otherwise many false lengths in a row would each cost a copy of all that follows.
        """
        self._hold(at + size)
        self._trust -= min(size, len(self._text) - self._start - at)
        return self.peek(at, size if self._trust >= 0 else REACH)

    def find(self, pattern: re.Pattern[str], at: int) -> tuple[int, re.Match[str] | None]:
        """The next match and where it starts, or else where the stream ends."""
        while True:
            self._hold(at + 2 * REACH)
            size = len(self._text) - self._start
            settled = size if self._ended else size - REACH
            found = pattern.search(self._text, self._start + at)
            if found and found.start() - self._start < settled:
                return found.start() - self._start, found
            if self._ended:
                return size, None
            at = settled
            self.limits.check_size(at)

    def take(self, size: int) -> str:
        self.limits.check_size(size)
        self._start += size
        return self._text[self._start - size : self._start]

    def _hold(self, size: int) -> None:
        held = len(self._text) - self._start
        if held >= size or self._ended:
            return
        # Growing by a share of what is held keeps the copying linear, however small the chunks.
        wanted, texts = max(size, held + held // 4), [self._text[self._start :]]
        self._text, self._start = "", 0
        while held < wanted and not self._ended:
            text = next(self._texts, None)
            self._ended = text is None
            texts.append(text or "")
            held += len(texts[-1])
            self._trust += _TRUSTED_READS * len(texts[-1])
        self._text = "".join(texts)
