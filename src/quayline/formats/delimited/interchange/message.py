"""An interchange, whose edits can neither change its delimiters nor falsify its counts."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from quayline.errors import NodeError
from quayline.formats.delimited.interchange.envelopes import EnvelopedSegments
from quayline.formats.delimited.interchange.syntax import InterchangeSyntax
from quayline.formats.delimited.layout import BREAKS, SpacedMessage, other_delimiters
from quayline.formats.delimited.message import fixed_delimiters
from quayline.formats.delimited.paths import Path, Step
from quayline.formats.delimited.segments import Segment

if TYPE_CHECKING:
    from quayline.formats.delimited.interchange.format import InterchangeFormat

_UNGUARDED = nullcontext()


class InterchangeMessage(SpacedMessage):
    format: "InterchangeFormat[Any]"
    syntax: InterchangeSyntax
    segments: EnvelopedSegments

    def check(self) -> None:
        self.check_segments("segment")
        for tag in self.syntax.delimiter_fields:
            if tag in self.segments.tags[1:]:
                for header in self.segments.named(tag):
                    if not self._declares_our_delimiters(header):
                        raise other_delimiters(f"segment {self.segments.position(header) + 1}")

    def to_text(self) -> str:
        self.segments.recount()
        return super().to_text()

    def set_value(self, path: str, value: str) -> None:
        with self._guard(path):
            super().set_value(path, value)

    def set_node(self, path: str, node: str) -> None:
        with self._guard(path):
            super().set_node(path, node)

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        with self._guard(path):
            super().add_child(path, node, name)

    def insert(self, path: str, node: str, *, after: bool) -> None:
        with self._guard(path):
            super().insert(path, node, after=after)

    def remove(self, path: str, *, every: bool) -> None:
        if self._header_in(path) and not self._compile(path).field and self.get_count(path):
            raise NodeError("an interchange needs its header", remedy="use message.discard()")
        with self._guard(path):
            super().remove(path, every=every)

    def _members(self) -> Iterator[bytes]:
        return self.format.cut([self.to_bytes()], into_transactions=True)

    def _header_in(self, path: str) -> str | None:
        steps = self._compile(path).steps
        return steps[-1].tag if steps and steps[-1].tag in self.syntax.delimiter_fields else None

    def _guard(self, path: str) -> AbstractContextManager[None]:
        tag = self._header_in(path)
        return self._keeping_delimiters(tag) if tag else _UNGUARDED

    @contextmanager
    def _keeping_delimiters(self, tag: str) -> Iterator[None]:
        """Even a version number bears on the delimiters, so an edited header is read afresh."""
        join = self.syntax.field.join
        before = [(header, join(header)) for header in self.segments.named(tag)]
        yield
        try:
            for header, text in before:
                if join(header) != text:
                    self._fit_header(header, text)
                    if not self._declares_our_delimiters(header):
                        raise fixed_delimiters()
        except NodeError:
            for header, text in before:
                header[:] = [text]
            raise

    def _fit_header(self, header: Segment, before: str) -> None:
        """Bring an edited header to the shape that its standard fixes, or raise `NodeError`."""

    def _declares_our_delimiters(self, header: Segment) -> bool:
        syntax, position = self.syntax, self.segments.position(header)
        start = position - (position > 0 and self.segments.tags[position - 1] == syntax.advice)
        opening = self.segments.all[start : start + 2]
        text = "".join(syntax.field.join(segment) + syntax.terminator for segment in opening)
        declared = syntax.declared_in(text)
        return declared is not None and declared.delimiters == syntax.delimiters

    def _find_segments(self, steps: tuple[Step, ...]) -> Sequence[Segment]:
        self._recount_for(steps)
        return super()._find_segments(steps)

    def _first_segment(self, path: Path) -> Segment | None:
        self._recount_for(path.steps)
        return super()._first_segment(path)

    def _recount_for(self, steps: tuple[Step, ...]) -> None:
        if self.segments.true_trailers and any(step.tag in self.syntax.trailers for step in steps):
            self.segments.recount()

    def _insert_segment(self, position: int, node: str) -> None:
        if position and self.segments.tags[position - 1] == self.syntax.advice:
            raise NodeError("nothing can come between the delimiters and the header")
        super()._insert_segment(position, node)

    def _new_segment(self, node: str) -> tuple[str, Segment]:
        """People copy a segment with its terminator, and mean no text by it."""
        text, *rest = self.syntax.split(node.rstrip(BREAKS), self.syntax.terminator)
        return super()._new_segment(text if rest == [""] else node)
