"""Finds and reads the nodes of a delimited message, splitting only the segments it touches."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from quayline.formats.charsets import readable
from quayline.formats.delimited.paths import Filter, Path, Selectors, Step, path_within
from quayline.formats.delimited.segments import Segment, Segments
from quayline.formats.delimited.syntax import Syntax
from quayline.formats.textual import TextFormat, TextMessage

T = TypeVar("T")


class DelimitedReader(TextMessage):
    def __init__(self, message_format: TextFormat[Any], syntax: Syntax, segments: Segments) -> None:
        self.format = message_format
        self.syntax = syntax
        self.segments = segments
        self._compile: Callable[[str], Path] = type(syntax).compile_path

    def to_text(self) -> str:
        join, end = self.syntax.field.join, self.syntax.terminator
        return end.join(map(join, self.segments.all)) + end

    def get_all_nodes(self, path: str) -> list[str]:
        return [readable(node) for node in self._all_nodes(self._compile(path))]

    def get_all_values(self, path: str) -> list[str]:
        compiled = self._compile(path)
        return [self._value(node, compiled) for node in self._all_nodes(compiled)]

    def get_node(self, path: str) -> str:
        return readable(self._first_node(self._compile(path)))

    def get_value(self, path: str) -> str:
        compiled = self._compile(path)
        return self._value(self._first_node(compiled), compiled)

    def get_count(self, path: str) -> int:
        compiled = self._compile(path)
        if compiled.steps and not compiled.field:
            return len(self._find_segments(compiled.steps))
        return len(self._all_nodes(compiled))

    def _all_nodes(self, path: Path) -> list[str]:
        if not path.steps:
            return [self.to_text()]
        found = self._find_segments(path.steps)
        nodes = (node for segment in found for node in self._nodes_in(segment, path))
        return [node for node in nodes if node is not None]

    def _first_node(self, path: Path) -> str:
        """The node that a set would replace, so never one of a later segment or repetition."""
        if not path.steps:
            return self.to_text()
        segment = self._first_segment(path)
        nodes = self._nodes_in(segment, path) if segment else ()
        return (nodes[0] or "") if nodes else ""

    def _first_segment(self, path: Path) -> Segment | None:
        if (rank := path.rank) is None:
            found, rank = self._find_segments(path.steps), 0
        else:
            found = self.segments.named(path.tag)
        return found[rank] if rank < len(found) else None

    def _value(self, node: str, path: Path) -> str:
        if not node:
            return node
        if not path.field or self._is_verbatim(path):
            return readable(node)
        return readable(self.syntax.unescape(node, self._encoding))

    def _encoding(self) -> str:
        return self.format.encoding_of(self.syntax.field.join(self.segments.all[0]))

    def _is_verbatim(self, path: Path) -> bool:
        """Whether the field is read as it stands, with no structure and no escapes."""
        return path.field in self.syntax.delimiter_fields.get(path.tag, ())

    def _find_segments(self, steps: tuple[Step, ...]) -> Sequence[Segment]:
        if len(steps) == 1:
            step = steps[0]
            return self._select_segments(self.segments.named(step.tag), step.selectors, step.tag)
        spans = [range(len(self.segments.all))]
        for step in steps[:-1]:
            spans = [self._group(each, span) for span in spans for each in self._within(step, span)]
        return [segment for span in spans for segment in self._within(steps[-1], span)]

    def _within(self, step: Step, span: range) -> Sequence[Segment]:
        named = self.segments.named_within(step.tag, span)
        return self._select_segments(named, step.selectors, step.tag)

    def _group(self, leader: Segment, span: range) -> range:
        tag = self.segments.tags[self.segments.position(leader)]
        return self.segments.group(leader, span, self.syntax.group_enders(tag))

    def _select_segments(
        self, named: Sequence[Segment], selectors: Selectors, tag: str
    ) -> Sequence[Segment]:
        def values(segment: Segment, positions: tuple[int, ...]) -> list[str]:
            path = path_within(tag, positions)
            return [self._value(node or "", path) for node in self._nodes_in(segment, path)]

        return _select(named, selectors, values) if selectors else named

    def _select_repetitions(self, repetitions: list[str], selectors: Selectors) -> Sequence[int]:
        def values(index: int, positions: tuple[int, ...]) -> list[str]:
            node = self._descend(repetitions[index], positions) or ""
            return [readable(self.syntax.unescape(node, self._encoding))]

        return _select(range(len(repetitions)), selectors, values)

    def _nodes_in(self, segment: Segment, path: Path) -> Sequence[str | None]:
        """One entry for each repetition that the path selects: None if it stops short."""
        if not path.field:
            return [self.syntax.field.join(segment)]
        index = self._open(segment, path)
        if index >= len(segment):
            return []
        if self._is_verbatim(path):
            whole = segment[index] if index or self.syntax.first_field > 1 else self.syntax.field
            return [whole] if {*path.repetition, *path.inner} <= {1} else []
        field = segment[index]
        repetitions = self._repetitions(field) if self.syntax.repetition in field else [field]
        if path.repetition:
            chosen = self._select_repetitions(repetitions, path.repetition)
            repetitions = [repetitions[position] for position in chosen]
        if path.inner:
            return [self._descend(repetition, path.inner) for repetition in repetitions]
        return repetitions

    def _open(self, segment: Segment, path: Path) -> int:
        """Split the segment, if that has not been done, and give the index of the path's field."""
        syntax = self.syntax
        if len(segment) == 1:
            segment[:] = syntax.split(segment[0], syntax.field)
        return path.field + 1 - syntax.first_field_of.get(path.tag, syntax.first_field)

    def _repetitions(self, field: str) -> list[str]:
        separator = self.syntax.repetition
        return self.syntax.split(field, separator) if separator else [field]

    def _descend(self, node: str, positions: tuple[int, ...]) -> str | None:
        for separator, position in zip(self.syntax.inner, positions, strict=False):
            parts = self.syntax.split(node, separator) if separator else [node]
            if position > len(parts):
                return None
            node = parts[position - 1]
        return node


def _select(
    items: Sequence[T], selectors: Selectors, values: Callable[[T, tuple[int, ...]], list[str]]
) -> Sequence[T]:
    for selector in selectors:
        if isinstance(selector, Filter):
            items = [item for item in items if selector.accepts(values(item, selector.positions))]
        else:
            items = items[selector - 1 : selector]
    return items
