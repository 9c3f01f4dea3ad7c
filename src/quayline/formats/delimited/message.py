"""A delimited message, with the edits that change only the node they name."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from quayline.errors import NodeError
from quayline.formats.delimited.parts import DivisibleReader
from quayline.formats.delimited.paths import (
    LAST_POSITION,
    Filter,
    Path,
    Selectors,
    Step,
    path_within,
)
from quayline.formats.delimited.segments import Segment
from quayline.formats.delimited.syntax import Level

_LEVELS = (Level.REPETITION, Level.COMPONENT, Level.SUBCOMPONENT)
"""Of a node in a field, by how many positions follow the field's."""


class DelimitedMessage(DivisibleReader):
    def copy(self) -> Self:
        duplicate = object.__new__(type(self))
        duplicate.__dict__.update(self.__dict__, segments=self.segments.copy())
        return duplicate

    def escape(self, value: str, before: str) -> str:
        return self.syntax.escape(value)

    def set_value(self, path: str, value: str) -> None:
        compiled = self._compile(path)
        if not compiled.field:
            cause = "plain text cannot stand for a whole segment or message"
            raise NodeError(cause, remedy="name a field, or use setNode")
        self._set_in_field(compiled, self.syntax.escape(value))

    def set_node(self, path: str, node: str) -> None:
        compiled = self._compile(path)
        if compiled.field:
            self._set_in_field(compiled, self.syntax.confine(node, _LEVELS[len(compiled.inner)]))
        elif compiled.steps:
            self._set_segment(compiled, node)
        else:
            self.__dict__.update(self.format.parse_text(node).__dict__)

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        compiled = self._compile(path)
        if not compiled.steps:
            self._insert_segment(self._end_of(range(len(self.segments.all))), node)
        elif not compiled.field:
            self._add_field(compiled, node)
        elif not compiled.repetition and not compiled.inner and self.syntax.repetition:
            found = self._find_segments(compiled.steps)
            taken = self._nodes_in(found[0], compiled) if found else []
            self.set_node(f"{path}[{1 if taken == [''] else len(taken) + 1}]", node)
        elif len(compiled.inner) < len(self.syntax.inner):
            parent, separator = self._first_node(compiled), self.syntax.inner[len(compiled.inner)]
            count = len(self.syntax.split(parent, separator)) if parent and separator else 0
            self.set_node(f"{path}.{count + 1}", node)
        else:
            raise NodeError("this node is of the lowest level", remedy="use setNode")

    def insert(self, path: str, node: str, *, after: bool) -> None:
        compiled = self._compile(path)
        if not compiled.steps or compiled.inner or (compiled.field and not self.syntax.repetition):
            cause = "only segments and repetitions have siblings that can move"
            raise NodeError(cause, remedy="use setNode")
        found = self._find_segments(compiled.steps)
        if not found or not self._nodes_in(found[0], compiled):
            raise NodeError("no node matches the path", remedy="check it with checkNodeExists")
        if not compiled.field:
            self._insert_segment(self.segments.position(found[0]) + after, node)
            return
        self._check_settable(compiled)
        index = self._open(found[0], compiled)
        repetitions = self._repetitions(found[0][index])
        beside = self._select_repetitions(repetitions, compiled.repetition)[0]
        repetitions.insert(beside + after, self.syntax.confine(node, Level.REPETITION))
        found[0][index] = self.syntax.repetition.join(repetitions)

    def remove(self, path: str, *, every: bool) -> None:
        compiled = self._compile(path)
        found = self._find_segments(compiled.steps) if compiled.steps else self.segments.all
        found = list(found if every else found[:1])
        if compiled.field:
            self._check_settable(compiled)
            for segment in found:
                self._remove_in_field(segment, compiled, every=every)
        elif found and found[0] is self.segments.all[0]:
            raise NodeError("a message needs its header", remedy="use message.discard()")
        else:
            for segment in reversed(found):
                self.segments.remove(segment)

    def _remove_in_field(self, segment: Segment, path: Path, *, every: bool) -> None:
        """Drop repetitions, but only empty what has a fixed position, so that nothing shifts."""
        index = self._open(segment, path)
        if index >= len(segment):
            return
        repetitions = self._repetitions(segment[index])
        chosen = self._select_repetitions(repetitions, path.repetition)
        for position in reversed(chosen if every else chosen[:1]):
            if not path.inner:
                del repetitions[position]
            elif self._descend(repetitions[position], path.inner) is not None:
                repetitions[position] = self._replaced(repetitions[position], path.inner, "")
        segment[index] = self.syntax.repetition.join(repetitions)

    def _set_in_field(self, path: Path, node: str) -> None:
        self._check_settable(path)
        if segment := self._first_segment(path):
            self._write(segment, path, node)
        else:
            self._create_segment(path.steps, lambda segment: self._write(segment, path, node))

    def _write(self, segment: Segment, path: Path, node: str) -> None:
        index = self._open(segment, path)
        repetitions = self._repetitions(segment[index]) if index < len(segment) else [""]
        position = self._reach_repetition(repetitions, path.repetition) if path.repetition else 0
        if path.inner:
            node = self._replaced(repetitions[position], path.inner, node)
        repetitions[position] = node
        if index >= len(segment):
            segment.extend([""] * (index + 1 - len(segment)))
        segment[index] = self.syntax.repetition.join(repetitions)

    def _reach_repetition(self, repetitions: list[str], selectors: Selectors) -> int:
        if chosen := self._select_repetitions(repetitions, selectors):
            return chosen[0]
        filters, wanted = _creatable(selectors)
        if filters and repetitions == [""]:
            repetitions.clear()
        new = ""
        for each in filters:
            new = self._replaced(new, each.positions, self.syntax.escape(each.operand))
        present = len(self._select_repetitions(repetitions, filters))
        repetitions.extend([new] * _missing(wanted, present))
        if len(repetitions) > 1 and not self.syntax.repetition:
            raise NodeError("fields do not repeat in this message", remedy="leave the [n] out")
        return len(repetitions) - 1

    def _replaced(self, parent: str, positions: tuple[int, ...], node: str, depth: int = 0) -> str:
        separator, position = self.syntax.inner[depth], positions[depth]
        if not separator and position > 1:
            raise NodeError("the message declares no separator for this level")
        parts = self.syntax.split(parent, separator) if separator else [parent]
        parts.extend([""] * (position - len(parts)))
        if depth + 1 < len(positions):
            node = self._replaced(parts[position - 1], positions, node, depth + 1)
        parts[position - 1] = node
        return separator.join(parts)

    def _create_segment(self, steps: tuple[Step, ...], fill: Callable[[Segment], None]) -> None:
        """Add what is missing on the way to a segment and fill it, or else change nothing."""
        added: list[Segment] = []
        try:
            span = range(len(self.segments.all))
            for step in steps:
                before = len(added)
                found = self._within(step, span) or self._add_namesakes(step, span, added)
                if step is not steps[-1]:
                    span = self._group(found[0], range(span.start, span.stop + len(added) - before))
            fill(found[0])
        except NodeError:
            for segment in added:
                self.segments.remove(segment)
            raise

    def _add_namesakes(self, step: Step, span: range, added: list[Segment]) -> list[Segment]:
        if step.tag in self.syntax.headers:
            raise NodeError("a header cannot be added by setting a node", remedy="create a message")
        filters, wanted = _creatable(step.selectors)
        new = [step.tag]
        for each in filters:
            path = path_within(step.tag, each.positions)
            self._check_settable(path)
            self._write(new, path, self.syntax.escape(each.operand))
        present = len(self._within(replace(step, selectors=filters), span))
        position = self._place_for(step.tag, span)
        for offset in range(_missing(wanted, present)):
            added.append(copy.copy(new))
            self.segments.insert(position + offset, step.tag, added[-1])
        return added[-1:]

    def _place_for(self, tag: str, span: range) -> int:
        namesakes = self.segments.named_within(tag, span)
        if not namesakes or tag in self.syntax.group_leaders:
            return span.stop if tag in self.syntax.trailers else self._end_of(span)
        position = self.segments.position(namesakes[-1]) + 1
        while position < span.stop and self.segments.tags[position] in self.syntax.notes:
            position += 1
        return position

    def _end_of(self, span: range) -> int:
        position = span.stop
        while position > span.start and self.segments.tags[position - 1] in self.syntax.trailers:
            position -= 1
        return position

    def _set_segment(self, path: Path, node: str) -> None:
        tag, new = self._new_segment(node)
        if tag != path.tag:
            cause = "the text does not start with the name of the segment that it replaces"
            raise NodeError(cause, remedy="give the whole segment, name first", data=node)

        def fill(segment: Segment) -> None:
            segment[:] = new

        found = self._find_segments(path.steps)
        if not found:
            self._create_segment(path.steps, fill)
            return
        for field in self.syntax.delimiter_fields.get(tag, ()):
            declaration = replace(path, field=field)
            if self._nodes_in(new, declaration) != self._nodes_in(found[0], declaration):
                raise fixed_delimiters()
        fill(found[0])

    def _add_field(self, path: Path, node: str) -> None:
        node = self.syntax.confine(node, Level.FIELD)

        def append(segment: Segment) -> None:
            self._open(segment, path)
            segment.append(node)

        if found := self._find_segments(path.steps):
            append(found[0])
        else:
            self._create_segment(path.steps, append)

    def _insert_segment(self, position: int, node: str) -> None:
        tag, segment = self._new_segment(node)
        if position == 0 or tag in self.syntax.delimiter_fields:
            raise NodeError("a message has one header, which comes first")
        self.segments.insert(position, tag, segment)

    def _new_segment(self, node: str) -> tuple[str, Segment]:
        text = self.syntax.confine(node.rstrip("\r\n"), Level.SEGMENT)
        tag = self.syntax.tag_of(text)
        if not self.syntax.is_tag(tag):
            remedy = "give the whole segment, name first"
            raise NodeError("the text does not start with a segment name", remedy=remedy, data=node)
        return tag, [text]

    def _check_settable(self, path: Path) -> None:
        if path.field in self.syntax.delimiter_fields.get(path.tag, ()):
            raise fixed_delimiters()


def fixed_delimiters() -> NodeError:
    return NodeError("a message's delimiters cannot be changed", remedy="create a new message")


def _creatable(selectors: Selectors) -> tuple[tuple[Filter, ...], int]:
    """The filters that a new node must meet, and which of the nodes that meet them is wanted."""
    *leading, last = selectors or (1,)
    conditions, wanted = (leading, last) if isinstance(last, int) else (selectors, 1)
    filters = tuple(
        each for each in conditions if isinstance(each, Filter) and each.operator == "="
    )
    if len(filters) < len(conditions):
        cause = "no node matches, and only a filter with = says what to create"
        raise NodeError(cause, remedy="check it with checkNodeExists first")
    return filters, wanted


def _missing(wanted: int, present: int) -> int:
    if wanted - present > LAST_POSITION:
        cause = f"reaching this position would add more than {LAST_POSITION:,} empty nodes"
        raise NodeError(cause, remedy="check the number in brackets")
    return wanted - present
