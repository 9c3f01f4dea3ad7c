"""Finds every syntax error in a script.

QuickJS stops at the first. So each is mended, in the smallest way that lets QuickJS read on, and
it is asked again. Where no one token will do, tree-sitter picks out the statement to leave out.
"""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from quayline.scripting.syntax import Fault, first_fault
from quayline.scripting.tree import end_of, syntax_tree, with_plain_line_ends

MOST_FAULTS = 100
SECONDS = 2
_LONGEST_MESSAGE = 200
_STRETCH_PARSED = 2000
"""On either side of an error. Over junk, tree-sitter's time grows faster than the text."""
_OFTEN_LEFT_OUT = (*"x)],;}:({", "x)", "x]", "))", "})", ")}")
_TOKEN = re.compile(r"[\w$]+|\S|")
_UP_TO_CLOSERS = re.compile(r".*[^\s)\]{},;]|")
_STATEMENT_END = re.compile(r"[;\n]|\Z")
_HOLDERS = ("program", "statement_block", "class_body", "switch_case", "switch_default")


class Faults(NamedTuple):
    found: list[Fault]
    truncated: bool = False


class _Reading(NamedTuple):
    text: str
    message: str | None
    left: int
    """How much follows its first error. Mending what comes before does not change this."""

    @classmethod
    def of(cls, text: str) -> "_Reading":
        if (fault := first_fault(text)) is None:
            return cls(text, None, -1)
        return cls(
            text, fault.message, len(text.split("\n", fault.line - 1)[-1]) - fault.column + 1
        )

    @property
    def at(self) -> int:
        return len(self.text) - self.left


def find_faults(script: str) -> Faults:
    script, deadline = with_plain_line_ends(script), time.monotonic() + SECONDS
    found: list[Fault] = []
    reading: _Reading | None = _Reading.of(script)
    while reading and (message := reading.message):
        if len(found) == MOST_FAULTS:
            return Faults(found, truncated=True)
        if (brace := _stray_brace(reading)) is not None:
            left, message = len(reading.text) - brace, "this } closes nothing"
            reading = _Reading.of(f"{reading.text[:brace]};{reading.text[brace + 1 :]}")
        else:
            left, message = reading.left, message[:_LONGEST_MESSAGE]
            reading = _mended(reading, deadline)
        found.append(Fault(*end_of(script[: len(script) - left]), message))
        if time.monotonic() > deadline or (
            reading is None and script[len(script) - left :].strip()
        ):
            return Faults(found, truncated=True)
    return Faults(found)


def _stray_brace(reading: _Reading) -> int | None:
    """It closes the function that a script runs in, so QuickJS objects only to what follows."""
    text, brace = reading.text, reading.text.rfind("}", 0, reading.at)
    # The second check fails if the brace is in a comment.
    is_stray = brace >= 0 and not first_fault(text[:brace]) and first_fault(text[: brace + 1])
    return brace if is_stray else None


def _mended(reading: _Reading, deadline: float) -> _Reading | None:
    def readings(edits: Iterator[tuple[int, int, str]]) -> Iterator[_Reading]:
        for start, end, new in edits:
            if time.monotonic() < deadline:
                edited = _Reading.of(reading.text[:start] + new + reading.text[end:])
                if edited.left < len(reading.text) - max(end, reading.at):
                    yield edited

    best = min(readings(_small_edits(reading)), key=lambda each: each.left, default=None)
    if best and best.at > _end(_STATEMENT_END, best.text, len(best.text) - reading.left) - 1:
        return best
    return next(readings(_large_edits(reading)), best)


def _small_edits(reading: _Reading) -> Iterator[tuple[int, int, str]]:
    """Each is a start, an end, and the text to put between them. The likeliest come first."""
    text, at = reading.text, reading.at
    yield from ((at, at, token) for token in _OFTEN_LEFT_OUT)
    yield at, _end(_TOKEN, text, at), ""
    yield from ((at, _end(_TOKEN, text, at), token) for token in ")]}")
    if text.startswith(("/*", "`"), at):
        yield at, len(text), ""
    elif text[at : at + 1] in "'\"/":
        yield at, _end(_UP_TO_CLOSERS, text, at), "x"


def _large_edits(reading: _Reading) -> Iterator[tuple[int, int, str]]:
    text = reading.text
    at = reading.at if text[reading.at : reading.at + 1].strip() else max(reading.at - 1, 0)
    start, end = _statement_around(text, at)
    if "\n" not in text[start:end]:
        yield start, end, ";"
    line_start = text.rfind("\n", 0, at) + 1
    line = text[line_start:].partition("\n")[0]
    yield line_start, line_start + len(line), re.sub("[^{}]", "", line)
    yield start, end, ";"


def _statement_around(text: str, at: int) -> tuple[int, int]:
    """The start and end of the smallest. One byte stands for each character."""
    first = max(at - _STRETCH_PARSED, 0)
    stretch = re.sub(r"[^\x00-\x7f]", "_", text[first : at + _STRETCH_PARSED])
    node = statement = syntax_tree(stretch)
    while inner := next((each for each in node.children if first + each.end_byte > at), None):
        if node.type in _HOLDERS and inner.is_named:
            statement = inner
        node = inner
    return first + statement.start_byte, first + statement.end_byte


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.search(text, at)
    return found.end() if found else at
