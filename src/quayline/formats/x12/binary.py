"""BIN and BDS segments, whose last element holds as many bytes as the one before it says."""

import re
from collections.abc import Iterator

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.delimited.interchange.syntax import WRAP, wrappable
from quayline.formats.delimited.layout import BREAKS, Endings, Scan, without_breaks

DATA_ELEMENTS = {"BIN": 2, "BDS": 3}


def byte_length(data: str, encoding: str) -> int:
    return len(data) if charsets.is_wide(encoding) else len(charsets.encode(data, encoding))


class BinarySegments:
    """Finds them, under one set of delimiters."""

    def __init__(self, field: str, endings: Endings) -> None:
        self._endings = endings
        separator, ends = re.escape(field), re.escape(endings.characters)
        spell, wrap = ("(?i:{})".format, "") if endings.by_line else (wrappable, WRAP)
        plain, filtered = (spell(tag) + wrap + separator for tag in DATA_ELEMENTS)
        self._next = re.compile(f"[{ends}][{endings.padding}]*+(?={plain}|{filtered})")
        self._head = re.compile(
            f"(?:{plain}|{filtered}[^{separator}{ends}]{{0,80}}{separator})"
            f"{wrap}((?:[0-9]{wrap}){{1,15}}){separator}"
        )
        self._end = re.compile(f"{wrap}[{ends}]")

    def stated_length(self, text: str) -> int:
        head = self._head.match(text)
        return int(without_breaks(head[1])) if head else 0

    def read(self, text: str, at: int, encoding: str) -> tuple[int, str] | None:
        """Where the segment at `at` ends and how it reads, if a terminator follows its data."""
        if not (head := self._head.match(text, at)):
            return None
        start, length = head.end(), int(without_breaks(head[1]))
        for end, data in _readings(text, start, length, encoding):
            if self._end.match(text, end):
                return end, without_breaks(head[0]) + data
        return None

    def scan(self, text: str, encoding: str) -> Scan:
        scan, at = Scan(text, self._endings), 0
        while found := self._next.search(scan.source, at):
            scan.read(at, found.end())
            if not (segment := self.read(scan.source, found.end(), encoding)):
                raise ParseError(
                    "the binary data is not as long as its segment says",
                    place=f"segment {len(scan.texts) + 1}",
                    remedy="correct the length, and transfer the file with its line endings kept",
                    data=scan.source[found.end() : found.end() + 40],
                )
            at, reading = segment
            scan.add(scan.source[found.end() : at], reading)
        return scan.read(at)


def _readings(text: str, start: int, length: int, encoding: str) -> Iterator[tuple[int, str]]:
    """The data with its line breaks and then, for a wrapped file, without them."""
    data = _first_bytes(text[start : start + length], length, encoding)
    if data is not None:
        yield start + len(data), data
    wrapped = text[start : start + 2 * length]
    data = _first_bytes(without_breaks(wrapped)[:length], length, encoding)
    if data is not None:
        end = len(data)
        missing = end - len(without_breaks(wrapped[:end]))
        while missing:
            end, missing = (
                end + missing,
                sum(wrapped.count(each, end, end + missing) for each in BREAKS),
            )
        yield start + end, data


def _first_bytes(text: str, length: int, encoding: str) -> str | None:
    if text.isascii() or charsets.is_wide(encoding):
        return text if len(text) == length else None
    try:
        data = text.encode(encoding, "surrogateescape")[:length]
        return data.decode(encoding, "surrogateescape") if len(data) == length else None
    except UnicodeError:
        return None
