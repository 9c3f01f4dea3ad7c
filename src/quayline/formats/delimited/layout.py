"""Finds segments among line breaks and padding, and writes them back in the same style."""

import copy
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from typing import Self

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.delimited.message import DelimitedMessage
from quayline.formats.delimited.segments import Segment, Segments
from quayline.formats.delimited.syntax import Syntax
from quayline.limits import Limits

BREAKS = "\r\n"
BLANKS = " \t" + BREAKS
# What a transport leaves behind: fill, link controls, MLLP's end and DOS's end of file.
CLOSING = BLANKS + "\x00\x04\x06\x15\x1a\x1c"
# The same, with what comes before a message: ENQ, MLLP's start, a byte order mark (decoded or not).
PADDING = CLOSING + "\x05\x0b\ufeff\xef\xbb\xbf"

_BREAK = re.compile("\r\n?|\n")


def without_breaks(text: str) -> str:
    return text.replace("\n", "").replace("\r", "")


def _has_breaks(text: str) -> bool:
    return "\n" in text or "\r" in text


class Endings:
    """How segments end. If a line break does it, any kind will; if not, breaks mean nothing."""

    def __init__(self, terminator: str, release: str = "") -> None:
        self.by_line = terminator in BREAKS
        self.terminator = "" if self.by_line else terminator
        self.characters = self.terminator or BREAKS
        self.padding = "".join(each for each in PADDING if each not in self.characters)
        ends, mark = re.escape(self.characters), re.escape(release)
        released = f"{mark}.?" if self.by_line else f"{mark}[\r\n]*.?"
        self.body = re.compile(
            f"(?s:(?:[^{ends}{mark}]+|{released})*+)" if release else f"[^{ends}]*"
        )
        self.segment = re.compile(f"([{PADDING}{ends}]*)({self.body.pattern})")
        self._leftover = re.compile(f"(?![{ends}])(?:\x1c\r|[^{BLANKS}])")

    def usual_gap(self, example: str) -> str:
        """What to write after a new segment, given what came after another."""
        found = _BREAK.search(example)
        return self.terminator + (found[0] if found else "") or "\r"

    def tidy(self, gap: str) -> str:
        """A gap without a transport's leftovers, which would break the next transport."""
        return gap if gap == self.terminator else self._leftover.sub("", gap)

    def closes(self, gap: str) -> bool:
        return _has_breaks(gap) if self.by_line else self.terminator in gap


class Scan:
    """Each segment as it came (`bodies`), as it reads (`texts`), and the gap before it."""

    def __init__(self, source: str, endings: Endings) -> None:
        self.source = source.lstrip(PADDING)
        self.endings = endings
        padding = source[: len(source) - len(self.source)]
        self.lead = padding and "".join([each for each in padding if each in BLANKS])
        self.gaps: list[str] = []
        self.bodies: list[str] = []
        self.texts: list[str] = []
        self.tail = ""

    def read(self, start: int = 0, end: int | None = None) -> Self:
        parts = self.endings.segment.split(self.source[start:end])
        gaps, bodies, self.tail = parts[1::3], parts[2::3], ""
        while bodies and not bodies[-1]:
            self.tail += gaps.pop() + bodies.pop()
        if len(bodies) > 1 and end is None and (self.endings.by_line or not self.tail):
            # With no terminator to part them, the file's own ending has stuck to the last segment.
            last = bodies[-1].rstrip("\x1a\x1c" if self.endings.by_line else "\x1a\x1c\r\n")
            bodies[-1], self.tail = last, bodies[-1][len(last) :] + self.tail
        self.gaps += gaps
        self.bodies += bodies
        is_wrapped = not self.endings.by_line and _has_breaks("".join(bodies))
        self.texts += map(without_breaks, bodies) if is_wrapped else bodies
        return self

    def add(self, body: str, text: str) -> None:
        """Take a segment that follows the last read, and was found by other means."""
        self.gaps.append(self.tail)
        self.bodies.append(body)
        self.texts.append(text)
        self.tail = ""

    def tags(self, syntax: Syntax) -> list[str]:
        tag_of = _tag_reader(syntax)
        return [tag_of(text[:4]) for text in self.texts]

    def wrapping(self) -> tuple[int, str] | None:
        """The width and line break of text that is wrapped at a fixed column."""
        first = _BREAK.search(self.source) if self.texts != self.bodies else None
        if not first or _has_breaks("".join(self.texts)):
            return None
        wrapping = first.start(), first[0]
        regular = _wrapped(without_breaks(self.source), *wrapping) == self.source.rstrip(BREAKS)
        return wrapping if regular else None


@lru_cache(maxsize=64)
def _tag_reader(syntax: Syntax) -> Callable[[str], str]:
    """Gives the name that a segment starts with, or empty text if it is no sound one."""

    @lru_cache(maxsize=512)
    def sound_tag(start: str) -> str:
        tag = syntax.tag_of(start)
        return tag if syntax.is_tag(tag) else ""

    return sound_tag


def _wrapped(text: str, width: int, line_break: str) -> str:
    return line_break.join([text[at : at + width] for at in range(0, len(text), width)])


class SpacedSegments(Segments):
    """Segments that remember how they were laid out."""

    def __init__(self, scan: Scan, syntax: Syntax) -> None:
        super().__init__([[text] for text in scan.texts], scan.tags(syntax))
        endings, gaps, bodies, tail = scan.endings, scan.gaps, scan.bodies, scan.tail
        self._join = syntax.field.join
        self._lead, self._last_break = scan.lead, ""
        self._wrapping = scan.wrapping()
        if self._wrapping:
            self._last_break = scan.source[len(scan.source.rstrip(BREAKS)) :]
            gaps, bodies, tail = [*map(without_breaks, gaps)], scan.texts, without_breaks(tail)
        self._tail = endings.tidy(tail)
        self.gap = usual = endings.usual_gap(gaps[-1] or tail)
        self.terminated = endings.closes(self._tail)
        # Of each segment that is not written plainly after the usual gap: gap, body and text.
        self._unusual: list[tuple[str, str, str] | None] = [None] * len(gaps)
        if gaps.count(usual) < len(gaps) - 1 or bodies != scan.texts:
            self._unusual = [
                None if gap == usual and body == text else (endings.tidy(gap), body, text)
                for gap, body, text in zip(gaps, bodies, scan.texts, strict=True)
            ]

    def copy(self) -> Self:
        duplicate = copy.copy(self)
        Segments.__init__(duplicate, [segment.copy() for segment in self.all], self.tags.copy())
        duplicate._unusual = self._unusual.copy()
        return duplicate

    def insert(self, position: int, tag: str, segment: Segment) -> None:
        super().insert(position, tag, segment)
        self._unusual.insert(position, None)

    def remove(self, segment: Segment) -> None:
        del self._unusual[self.position(segment)]
        super().remove(segment)

    def to_text(self, trailers: Collection[str]) -> str:
        texts = map(self._join, self.all)
        if any(self._unusual):
            text = "".join(map(self._as_it_came, texts, self._unusual))
        else:
            text = self.gap.join(texts)
        text += self._tail if self.terminated or self.tags[-1] in trailers else self.gap
        if self._wrapping and not _has_breaks(text):
            text = _wrapped(text, *self._wrapping)
        return self._lead + text + self._last_break

    def _as_it_came(self, text: str, unusual: tuple[str, str, str] | None) -> str:
        gap, body, unedited = unusual or (self.gap, text, text)
        return gap + (body if text == unedited else text)


class SpacedMessage(DelimitedMessage):
    segments: SpacedSegments

    def to_text(self) -> str:
        return self.segments.to_text(self.syntax.trailers)

    def check_segments(self, word: str) -> None:
        """Refuse text that is no segment, and a message that stops in the middle of one."""
        tags = self.segments.tags
        if not all(tags):
            position = tags.index("")
            text, place = self.segments.all[position][0], f"{word} {position + 1}"
            if self._opens_another(text):
                raise other_delimiters(place)
            remedy = f"remove stray text, and look for a terminator inside the {word} before"
            cause = f"this text does not start with the name of a {word}"
            raise ParseError(cause, place=place, remedy=remedy, data=text)
        if not self.segments.terminated and tags[-1] not in self.syntax.trailers:
            raise ParseError(
                f"the last {word} has no terminator, so the message may be cut short",
                place=f"{word} {len(tags)}",
                remedy="have the sender send it again, or add the terminator",
                data=self.segments.all[-1][0],
            )

    def _segment_ending(self) -> str:
        return self.segments.gap

    def _opens_another(self, text: str) -> bool:
        names = "|".join(self.syntax.delimiter_fields)
        return bool(re.match(rf"(?i:{names})[^\w ]", text))


def other_delimiters(place: str) -> ParseError:
    cause = "this header does not declare the same delimiters as the first"
    return ParseError(cause, place=place, remedy="split the batch into its messages first")


def members(texts: Iterable[str], encoding: str, limits: Limits) -> Iterator[bytes]:
    """The bytes of each text that is more than padding. Blank input is one empty message."""
    found_any = False
    for text in texts:
        if text.lstrip(PADDING):
            member, found_any = charsets.encode(text, encoding), True
            limits.check_size(len(member))
            yield member
    if not found_any:
        yield b""
