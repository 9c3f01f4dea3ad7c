"""The text round JSON and XML documents: its padding, its lines, and a stream of it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.base import Format
from quayline.formats.streams import Window
from quayline.limits import Limits

SPACE = " \t\r\n"
LEFTOVERS = "\x00\x0b\x1a\x1c\x1e\ufeff"
"""What C strings, MLLP, DOS, JSON sequences and joined files leave round a document."""
PADDING = SPACE + LEFTOVERS


def bounds_of(text: str) -> tuple[int, int]:
    """Where a document starts and ends. The spaces round it are its own, up to any leftover."""
    head = text[: len(text) - len(text.lstrip(PADDING))]
    last = max(len(head), len(text.rstrip(PADDING)))
    trailing = len(text) - last - len(text[last:].lstrip(SPACE))
    return len(head.rstrip(SPACE)), last + trailing


def place_of(text: str, at: int) -> str:
    return _describe(*_moved((1, 1), text[:at]))


def _describe(line: int, column: int) -> str:
    return f"line {line}, column {column}"


def _moved(place: tuple[int, int], text: str) -> tuple[int, int]:
    line, column = place
    last_break = max(text.rfind("\n"), text.rfind("\r"))
    if last_break < 0:
        return line, column + len(text)
    return line + text.count("\n") + text.count("\r") - text.count("\r\n"), len(text) - last_break


class Stream(Window):
    """A window that knows its place in the file."""

    def __init__(self, texts: Iterable[str], limits: Limits) -> None:
        super().__init__(texts, limits)
        self._place = 1, 1

    def take(self, size: int) -> str:
        text = super().take(size)
        self._place = _moved(self._place, text)
        return text

    def place(self, at: int) -> str:
        return _describe(*_moved(self._place, self.peek(0, at)))

    def broken(self, cause: str, at: int) -> ParseError:
        remedy = "ask the sender for the whole batch again"
        return ParseError(cause, place=self.place(at), remedy=remedy, data=self.peek(at))


def members_or_whole(
    message_format: Format[Any],
    chunks: Iterable[bytes],
    encoding: str,
    cut: Callable[[Stream], Iterator[str]],
) -> Iterator[bytes]:
    """The members that `cut` finds. If it fails before the first, the input comes back whole."""
    rest = iter(chunks)
    held: list[bytes] | None = []

    def recorded() -> Iterator[bytes]:
        for chunk in rest:
            if held is not None:
                held.append(chunk)
            yield chunk

    try:
        for member in cut(
            Stream(charsets.decode_stream(recorded(), encoding), message_format.limits)
        ):
            held = None
            data = charsets.encode(member, encoding)
            message_format.limits.check_size(len(data))
            yield data
    except ParseError:
        if held is None:
            raise
        yield from Format.split(message_format, chain(held, rest))
