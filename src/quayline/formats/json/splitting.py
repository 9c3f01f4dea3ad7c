"""Cuts a stream of JSON into its documents, or into the items of an array in each."""

import re
from collections.abc import Iterator
from json import JSONDecodeError

from quayline.errors import InvalidError
from quayline.formats.json import syntax
from quayline.formats.json.document_text import PADDING, SPACE, Stream
from quayline.formats.json.paths import Items, Member, Step, compile_path

_NOT_PADDING = re.compile(f"[^{PADDING}]")
_NOT_SPACE = re.compile(f"[^{SPACE}]")
_NEXT_DOCUMENT = re.compile(r"[\r\n][\x0b\x1e\ufeff]?[{\[]")
_LONGEST_TOKEN = 16
"""A scan that stops this near the end of its text may have met only part of a word or number."""
_FIRST_LOOK = 4096
_MOST_STEPS = 32


def compile_split(path: str) -> tuple[Step, ...]:
    steps = compile_path(path)
    plain = (
        step.name is not None if isinstance(step, Member) else step == Items() for step in steps
    )
    if len(steps) > _MOST_STEPS or not all(plain):
        remedy = "write it like /, /entry or /entry/[]/resource"
        raise InvalidError("a path to split by holds only names and []", remedy=remedy, data=path)
    return steps


class _Scanner:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._usual_size = _FIRST_LOOK

    def value_end(self, at: int) -> int:
        size, limits = self._usual_size, self.stream.limits
        self._usual_size = _FIRST_LOOK
        while True:
            text = self.stream.peek(at, size)
            settled = size - _LONGEST_TOKEN if len(text) == size else size
            try:
                if (end := syntax.value_end(text, 0)) < settled:
                    self._usual_size = 2 * end + 256
                    return at + end
            except JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated") and len(text) == size
                if error.pos < settled and not is_open:
                    raise _BrokenError(syntax.cause_of(error), at + error.pos) from None
            except RecursionError:
                # Too deep for the standard library, so checking it is left to the parser.
                if (end := syntax.deep_end(text)) < settled:
                    return at + end
            limits.check_size(min(len(text), settled))
            size = min(8 * size, limits.message_bytes + 2 * _LONGEST_TOKEN)

    def next_mark(self, at: int, pattern: re.Pattern[str] = _NOT_SPACE) -> tuple[int, str]:
        at, found = self.stream.find(pattern, at)
        return at, found[0] if found else ""


class _BrokenError(Exception):
    def __init__(self, cause: str, at: int) -> None:
        self.cause, self.at = cause, at


class Documents(_Scanner):
    """Documents that follow one another. A bad line among one-line documents is a member too.

    Other bad text stays in one piece with all that follows, lest a part pass for a message.
    """

    def members(self) -> Iterator[str]:
        in_lines = False
        while True:
            start, _ = self.next_mark(0, _NOT_PADDING)
            try:
                end, in_lines = self._document_end(start)
            except _BrokenError as error:
                in_lines = in_lines or self._two_whole_lines_follow(start)
                end = self._bad_line_end(start, error.at) if in_lines else self._stream_end()
            yield self.stream.take(end)
            if not self.stream.peek(0, 1):
                return

    def _document_end(self, start: int) -> tuple[int, bool]:
        """Where the next one starts, and whether this one has a line to itself."""
        if self.stream.peek(start, 1) not in ("{", "["):
            raise _BrokenError("no object or array starts here", start)
        end = self.value_end(start)
        following, mark = self.next_mark(end, _NOT_PADDING)
        has_line = not self._breaks_line(start, end) and self._breaks_line(end, following)
        if mark not in ("", "{", "[") and (not has_line or mark in ',]}"'):
            raise _BrokenError("text follows the end of the document", following)
        return following, has_line

    def _breaks_line(self, start: int, end: int) -> bool:
        text = self.stream.peek(start, end - start)
        return "\n" in text or "\r" in text

    def _two_whole_lines_follow(self, start: int) -> bool:
        """No single document has two values in a row with no comma between them."""
        try:
            second, has_line = self._document_end(self._next_line_start(start))
            self._document_end(second)
        except _BrokenError:
            return False
        return has_line

    def _bad_line_end(self, start: int, fault: int) -> int:
        """A line that is cut short may take the next for its own, so its fault shows in the third.

        A fault further on is that of a longer document, which is not to be scanned again.
        """
        second = self._next_line_start(start)
        is_near = fault <= second or fault <= self._next_line_start(second)
        return second if is_near else self._next_line_start(fault - 1)

    def _next_line_start(self, start: int) -> int:
        at, mark = self.next_mark(start, _NEXT_DOCUMENT)
        return at + bool(mark)

    def _stream_end(self) -> int:
        return len(self.stream.peek(0, self.stream.limits.message_bytes + 1))


class ArrayItems(_Scanner):
    """What a path names in each document, an array item by item. One without it stays whole."""

    def __init__(self, stream: Stream, steps: tuple[Step, ...]) -> None:
        super().__init__(stream)
        self._steps = steps
        self._at = 0
        self._is_batch = False

    def members(self) -> Iterator[str]:
        try:
            while True:
                self._at, _ = self.next_mark(0, _NOT_PADDING)
                self._is_batch = False
                yield from self._walk(self._steps)
                self._at, mark = self.next_mark(self._at, _NOT_PADDING)
                if mark not in ("", "{", "["):
                    raise _BrokenError("text follows the end of the document", self._at)
                rest = self.stream.take(self._at)
                if not self._is_batch:
                    yield rest
                if not mark:
                    return
        except _BrokenError as error:
            raise self.stream.broken(error.cause, error.at) from None

    def _walk(self, steps: tuple[Step, ...]) -> Iterator[str]:
        mark = self.stream.peek(self._at, 1)
        if mark == "[":
            yield from self._walk_array(steps)
        elif not steps and self._steps and mark != "n":
            yield self._take_value()
        elif mark == "{" and steps and isinstance(steps[0], Member):
            for _ in self._children("}"):
                if self._name() == steps[0].name:
                    yield from self._walk(steps[1:])
                else:
                    self._skip_value()
        else:
            self._skip_value()

    def _walk_array(self, steps: tuple[Step, ...]) -> Iterator[str]:
        rest = steps[1:] if steps and isinstance(steps[0], Items) else steps
        self._is_batch |= not rest
        for _ in self._children("]"):
            if not rest:
                yield self._take_value()
            elif rest is steps and self.stream.peek(self._at, 1) == "[":
                self._skip_value()
            else:
                yield from self._walk(rest)

    def _children(self, closer: str) -> Iterator[None]:
        """Stops at the start of each child, which the caller then passes."""
        self._at, mark = self.next_mark(self._at + 1)
        while mark != closer:
            yield
            self._at, mark = self.next_mark(self._at)
            if mark == ",":
                self._at, _ = self.next_mark(self._at + 1)
            elif mark != closer:
                cause = "a comma or a closing bracket is due here"
                raise _BrokenError(cause if mark else "the JSON ends too soon", self._at)
        self._at += 1

    def _name(self) -> str:
        end = self.value_end(self._at)
        name = self.stream.peek(self._at, end - self._at)
        colon, mark = self.next_mark(end)
        if name[0] != '"' or mark != ":":
            raise _BrokenError("a member's name and a colon are due here", self._at)
        self._at, _ = self.next_mark(colon + 1)
        return syntax.unquote(name)

    def _skip_value(self) -> None:
        self._at = self.value_end(self._at)
        if self._is_batch:
            self.stream.take(self._at)
            self._at = 0
        self.stream.limits.check_size(self._at)

    def _take_value(self) -> str:
        end = self.value_end(self._at)
        if not self.stream.peek(end, 1) and self.stream.peek(end - 1, 1).isdigit():
            # A number that is cut short still looks like one.
            raise _BrokenError("the JSON ends too soon", end)
        self.stream.take(self._at)
        member, self._at, self._is_batch = self.stream.take(end - self._at), 0, True
        return member
