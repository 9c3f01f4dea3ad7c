"""Cuts a stream at the segments of its envelopes, following each interchange's delimiters."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from quayline.formats.delimited.interchange.syntax import WRAP, InterchangeSyntax, wrappable
from quayline.formats.delimited.layout import BREAKS, CLOSING, PADDING, without_breaks
from quayline.formats.streams import Window

_NOT_PADDING = re.compile(f"[^{PADDING}]")


class Piece(NamedTuple):
    """One segment of an envelope with the gap after it or, with no tag, what lies between two."""

    tag: str
    text: str
    syntax: InterchangeSyntax | None
    """None for text outside any interchange."""


def cut_pieces(
    window: Window, kind: type[InterchangeSyntax], encoding: str, depths: int
) -> Iterator[Piece]:
    """All of the stream. Each interchange starts with its header's tag, even if it lacks one."""
    while window.peek(0, 1):
        start, _ = window.find(_NOT_PADDING, 0)
        if syntax := kind.declared_in(window.peek(start)):
            yield Piece(kind.wrappers[0].header, _take_opening(window, start, syntax), syntax)
            yield from _contents(window, syntax, encoding, depths)
        else:
            yield Piece("", window.take(_next_interchange(window, kind, start)), None)


def _next_interchange(window: Window, kind: type[InterchangeSyntax], at: int) -> int:
    while True:
        at, found = window.find(kind.sure_start, at)
        if not found or kind.declared_in(window.peek(at)):
            return at
        at += 1


def _take_opening(window: Window, at: int, syntax: InterchangeSyntax) -> str:
    for tags in (syntax.advice,), syntax.delimiter_fields:
        if without_breaks(window.peek(at, 12))[:3].upper() in tags:
            at += _segment_length(window.peek(at), syntax)
    return window.take(at)


def _contents(
    window: Window, syntax: InterchangeSyntax, encoding: str, depths: int
) -> Iterator[Piece]:
    marks, first_mark = _marks(syntax, depths)
    at = 0
    while True:
        found = first_mark.match(window.peek(0)) if at == 0 else None
        if not found:
            at, found = window.find(marks, at)
        if found and found["tag"] and _is_released(window, at, syntax):
            at += 1
            continue
        tag = without_breaks(found["tag"] or "").upper() if found else ""
        if found and tag:
            at += found.start("tag") - found.start()
        if tag in syntax.counted:
            at += syntax.counted_span(window, at, encoding) or 1
            continue
        if at:
            yield Piece("", window.take(at), syntax)
        if not tag or tag in syntax.delimiter_fields:
            return
        yield Piece(tag, window.take(_segment_length(window.peek(0), syntax)), syntax)
        if tag == syntax.wrappers[0].trailer:
            return
        at = 0


@lru_cache(maxsize=64)
def _marks(syntax: InterchangeSyntax, depths: int) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for the next segment that matters: further on, and at the very start."""
    wrapping = (tag for each in syntax.wrappers[:depths] for tag in (each.header, each.trailer))
    tags = sorted({*wrapping, *syntax.delimiter_fields, *syntax.counted})
    names = f"(?i:{'|'.join(tags)})" if syntax.endings.by_line else "|".join(map(wrappable, tags))
    wrap = "" if syntax.endings.by_line else WRAP
    segment = f"[{syntax.endings.padding}]{{0,256}}+(?P<tag>{names})(?!{wrap}[A-Za-z0-9])"
    further = f"[{re.escape(syntax.endings.characters)}]{segment}|{syntax.sure_start.pattern}"
    return re.compile(further), re.compile(segment)


def _is_released(window: Window, at: int, syntax: InterchangeSyntax) -> bool:
    """Whether an odd run of release characters comes before `at`."""
    run = syntax.release if syntax.endings.by_line else syntax.release + BREAKS
    count = 0
    while syntax.release and at:
        start = max(at - 64, 0)
        before = window.peek(start, at - start)
        other = len(before.rstrip(run))
        count, at = count + before.count(syntax.release, other), 0 if other else start
    return count % 2 == 1


def _segment_length(text: str, syntax: InterchangeSyntax) -> int:
    """Of the segment that `text` starts with, and of the gap after it."""
    body = syntax.endings.body.match(text)
    end = body.end() if body else 0
    if another := syntax.sure_start.search(text, 1, end):
        return another.start()
    return len(text) - len(text[end:].lstrip(CLOSING + syntax.terminator))
