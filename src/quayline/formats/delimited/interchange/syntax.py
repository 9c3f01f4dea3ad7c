"""An interchange's delimiters, with a release character (EDIFACT) or without one (X12)."""

import re
from abc import abstractmethod
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import ClassVar, Self

from quayline.errors import NodeError
from quayline.formats.delimited.layout import BREAKS, Endings, Scan
from quayline.formats.delimited.syntax import Level, Syntax
from quayline.formats.streams import Window

TAG = "[A-Za-z][A-Za-z0-9]{1,2}"
DELIMITER = r"[^A-Za-z0-9 \t\r\n]"
WRAP = "[\r\n]{0,4}"
"""Where a wrapped line may end, in a pattern."""
HEADER_REACH = 512
"""Of the text in which a header declares its delimiters."""

# A break before a delimiter is only a wrapped line. Before anything else, it is the terminator.
_TERMINATOR = re.compile(rf"[ \t\r\n]*({DELIMITER})|[ \t]*[\r\n]+([^\r\n]*)")


@dataclass(frozen=True, slots=True)
class Wrapper:
    """The segments that open and close one kind of envelope."""

    header: str
    trailer: str
    control: int
    """The header's element that the trailer repeats after its count."""


def wrappable(word: str) -> str:
    """A pattern for a segment's name, which a wrapped line may part anywhere."""
    return "(?i:" + WRAP.join(word) + ")"


def terminator_at(text: str, suspects: str) -> str | None:
    """The terminator that `text` starts with.

    A line break is not it if one of `suspects` ends the next line: the header just lacks its own.
    """
    found = _TERMINATOR.match(text)
    if not found or found[1]:
        return found[1] if found else None
    return None if found[2].rstrip().endswith(tuple(suspects)) else "\n"


class InterchangeSyntax(Syntax):
    wrappers: ClassVar[tuple[Wrapper, Wrapper, Wrapper]]
    """The interchange, the group, and the transaction set or message."""
    advice: ClassVar[str] = ""
    """A segment that may come before the interchange's header, to declare the delimiters."""
    sure_start: ClassVar[re.Pattern[str]]
    """Text that opens an interchange wherever it stands, even after a cut-off segment."""
    counted: ClassVar[tuple[str, ...]] = ()
    """Segments that state their length, and so may hold any byte."""

    def __init__(
        self, field: str, component: str, repetition: str, terminator: str, release: str = ""
    ) -> None:
        self.delimiters = (field, component, repetition, terminator, release)
        self.field, self.inner, self.repetition = field, (component,), repetition
        self.terminator, self.release = terminator, release
        self.endings = Endings(terminator, release)

        mark = re.escape(release)
        self._special = re.compile(f"[{re.escape(''.join(self.delimiters) + BREAKS)}]")
        pair = f"{mark}[^\r\n]|" if release else ""
        self._spilling = [
            re.compile(f"{pair}[{re.escape(self.separators(level) + terminator + BREAKS)}{mark}]")
            for level in Level
        ]
        if release:
            self._released = re.compile(f"(?s){mark}(.)")
            self.split = self._split_unreleased

    @classmethod
    @abstractmethod
    def declared_in(cls, text: str) -> Self | None:
        """The syntax that the header at the very start of `text` declares, if it is a sound one."""

    def scan(self, text: str, encoding: str) -> Scan:
        return Scan(text, self.endings).read()

    def counted_span(self, window: Window, at: int, encoding: str) -> int:
        """The length of the counted segment at `at`, or 0 if it states a false one."""
        return 0

    def group_enders(self, leader: str) -> Container[str]:
        headers = [wrapper.header for wrapper in self.wrappers]
        if leader not in headers:
            return self.headers
        outer = self.wrappers[: headers.index(leader)]
        return {self.advice, *(tag for each in outer for tag in (each.header, each.trailer))}

    def unescape(self, node: str, encoding: Callable[[], str]) -> str:
        return self._released.sub(r"\1", node) if self.release and self.release in node else node

    def escape(self, value: str) -> str:
        return self._special.sub(self._escaped, value)

    def confine(self, node: str, level: Level) -> str:
        return self._spilling[level].sub(self._escaped, node)

    def _escaped(self, found: re.Match[str]) -> str:
        text = found[0]
        if text in BREAKS:
            cause = "the text holds a line break, which this format cannot carry"
            raise NodeError(cause, remedy="replace it with a space", data=found.string)
        if not self.release:
            cause = "the text holds one of the message's delimiters, and there is no escape for it"
            raise NodeError(cause, remedy="replace that character first", data=found.string)
        return text if len(text) == 2 else self.release + text

    def _split_unreleased(self, text: str, separator: str) -> list[str]:
        if self.release not in text:
            return text.split(separator)
        parts, start = [], 0
        for masked in self._released.sub("AA", text).split(separator):
            parts.append(text[start : start + len(masked)])
            start += len(masked) + 1
        return parts
