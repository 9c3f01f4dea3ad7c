"""Splits a file of lines or rows into one message for each, while it streams."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.base import Format
from quayline.formats.streams import preview
from quayline.formats.textual import TextFormat
from quayline.limits import KIB, Limits

LINE = re.compile(r"([^\r\n]*+)(\r\n|\r|\n|\Z)")
"""A pattern for records has two groups: the record, and its line ending."""
BLANK = " \t\x1a"
"""Spaces, tabs, and the mark with which DOS programs end a file."""

Record = tuple[str, str]
Cutter = Callable[[Iterable[str]], Iterator[str]]

_PREVIEW_BYTES = 256 * KIB


def split_records(
    message_format: TextFormat[Any], chunks: Iterable[bytes], plan: Callable[[str], Cutter]
) -> Iterator[bytes]:
    """`plan` sees the start of the text, and returns what cuts all of the text into members.

    A file whose start makes no sense comes back whole, so that parsing it names the cause.
    """
    start, rest = preview(chunks, _PREVIEW_BYTES)
    encoding = message_format.encoding_of("")
    bare = start.removeprefix(codecs.BOM_UTF8)
    try:
        if not charsets.is_wide(encoding):
            charsets.decode(start[:2], encoding)  # refuses UTF-16
        cut = plan(next(_texts([bare[:_PREVIEW_BYTES]], encoding)))
    except ParseError:
        yield from Format.split(message_format, chain([start], rest))
        return
    for member in cut(_texts(chain([bare], rest), encoding)):
        data = charsets.encode(member, encoding)
        message_format.limits.check_size(len(data))
        yield data


def stream_records(
    pattern: re.Pattern[str], texts: Iterable[str], limits: Limits
) -> Iterator[Record]:
    """Each record with its line ending, wherever the chunks happen to end."""
    held: list[str] = []
    size = unfinished = 0
    for text in texts:
        held.append(text)
        size += len(text)
        # Waiting for twice the text keeps the rescans of one long record linear.
        if size <= 2 * unfinished and size <= limits.message_bytes:
            continue
        window = "".join(held)
        for found in pattern.finditer(window):
            if found.end() == len(window):
                held = [found[0]]
                break
            yield found[1], found[2]
        size = unfinished = len(held[0])
        limits.check_size(size)
    yield from ((found[1], found[2]) for found in pattern.finditer("".join(held)) if found[0])


def _texts(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    texts = charsets.decode_stream(chunks, encoding)
    yield next(texts, "").removeprefix(charsets.BOM)
    yield from texts
