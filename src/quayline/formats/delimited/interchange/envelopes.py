"""Finds an interchange's envelopes, and keeps the counts in their trailers true through edits."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from quayline.formats.delimited.interchange.syntax import InterchangeSyntax
from quayline.formats.delimited.layout import Scan, SpacedSegments
from quayline.formats.delimited.segments import Segment

INTERCHANGE, GROUP, TRANSACTION = range(3)


@dataclass(slots=True)
class Envelope:
    depth: int
    header: Segment
    trailer: Segment | None = None
    children: list["Envelope"] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """The names of the segments that lie in no inner envelope."""

    @property
    def count(self) -> int:
        """What the trailer should say."""
        return len(self.others) + 2 if self.depth == TRANSACTION else len(self.children)

    def and_inner(self) -> Iterator["Envelope"]:
        yield self
        for child in self.children:
            yield from child.and_inner()


class EnvelopedSegments(SpacedSegments):
    def __init__(self, scan: Scan, syntax: InterchangeSyntax) -> None:
        super().__init__(scan, syntax)
        self._syntax = syntax
        # While counts are due to be put right: the trailers that were true, by identity.
        self.true_trailers: dict[int, Segment] | None = None

    def envelopes(self) -> list[Envelope]:
        """The outermost ones, with their contents, however unsound."""
        opening = {each.header: depth for depth, each in enumerate(self._syntax.wrappers)}
        depths = opening | {each.trailer: depth for depth, each in enumerate(self._syntax.wrappers)}
        outside = Envelope(-1, [])
        stack = [outside]
        for tag, segment in zip(self.tags, self.all, strict=True):
            depth = depths.get(tag)
            if depth is None:
                stack[-1].others.append(tag)
            elif tag in opening:
                stack = [each for each in stack if each.depth < depth]
                stack[-1].children.append(Envelope(depth, segment))
                stack.append(stack[-1].children[-1])
            elif any(each.depth == depth for each in stack):
                stack = [each for each in stack if each.depth <= depth]
                stack.pop().trailer = segment
            else:
                stack[-1].others.append(tag)
        return outside.children

    def element(self, segment: Segment, number: int) -> str:
        if len(segment) == 1:
            segment[:] = self._syntax.split(segment[0], self._syntax.field)
        return segment[number] if number < len(segment) else ""

    def counts_truly(self, envelope: Envelope) -> bool:
        stated = self.element(envelope.trailer, 1).strip() if envelope.trailer else ""
        return stated == str(envelope.count).zfill(len(stated))

    def recount(self) -> None:
        """Counting waits until someone looks, so that a loop of edits stays linear."""
        trailers, self.true_trailers = self.true_trailers, None
        if trailers:
            for envelope in self._all_envelopes():
                trailer = envelope.trailer
                if trailer and id(trailer) in trailers and not self.counts_truly(envelope):
                    width = len(trailer[1]) if trailer[1].startswith("0") else 0
                    trailer[1] = str(envelope.count).zfill(width)

    def copy(self) -> Self:
        self.recount()
        return super().copy()

    def insert(self, position: int, tag: str, segment: Segment) -> None:
        self._note_true_trailers()
        super().insert(position, tag, segment)

    def remove(self, segment: Segment) -> None:
        self._note_true_trailers()
        super().remove(segment)

    def _note_true_trailers(self) -> None:
        if self.true_trailers is None:
            true = (each.trailer for each in self._all_envelopes() if self.counts_truly(each))
            self.true_trailers = {id(trailer): trailer for trailer in true if trailer}

    def _all_envelopes(self) -> Iterator[Envelope]:
        return (inner for outer in self.envelopes() for inner in outer.and_inner())
