"""Sorts segments into nested groups, and writes a group as a message with what encloses it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from quayline.errors import NodeError
from quayline.formats.delimited.syntax import Syntax

MESSAGE = 0
"""The rank of a message or a transaction set. Envelopes are below 0, and its groups above."""
INNERMOST = 99


@dataclass(frozen=True, slots=True)
class Kind:
    """A group runs until one of its own rank or a smaller starts."""

    rank: int
    members: frozenset[str] | None = None
    """If it is known: any other segment ends the group too."""
    is_detail: bool = False
    """Whether it describes the group round it, as an insurance does, and so goes with that."""


@dataclass(eq=False, slots=True)
class Group:
    tag: str
    kind: Kind
    outer: "Group | None"
    own: list[int] = field(default_factory=list)
    """The positions of its leader, and of its segments that are in no inner group."""
    inner: list["Group"] = field(default_factory=list)
    holds_split_tag: bool = False

    def and_outer(self) -> Iterator["Group"]:
        """Outwards, as far as the outermost envelope."""
        group = self
        while group.outer:
            yield group
            group = group.outer

    def positions(self) -> Iterator[int]:
        due = [self]
        while due:
            group = due.pop()
            yield from group.own
            due += group.inner


Child = dict[int, str]
"""A new message's segments in order, each under its position in the old one."""


class Outline(ABC):
    """The groups of one message, as a split at one segment name sees them."""

    closers: ClassVar[Mapping[str, int]] = {}
    """Trailers, each with the rank of what it closes."""
    summaries: ClassVar[Mapping[str, int]] = {}
    """Segments that follow the inner groups, each with the rank of the group that owns it."""

    def __init__(self, syntax: Syntax, tags: list[str], texts: list[str], split_tag: str) -> None:
        self.syntax, self.tags, self.texts, self.split_tag = syntax, tags, texts, split_tag
        self._contexts: dict[tuple[Group, str], list[int]] = {}

    @abstractmethod
    def kind_at(self, position: int, current: Group) -> Kind | None:
        """The kind of group that a segment starts. Each is asked about once, in order."""

    @abstractmethod
    def mend(self, child: Child, group: Group) -> None:
        """Put right the numbers and counts that leaving segments out has made false."""

    def holder_at(self, position: int, kind: Kind | None, current: Group) -> Group:
        """The group that a segment, or the group which it starts, lies directly in."""
        tag = self.tags[position]
        rank = kind.rank - 1 if kind else self.closers.get(tag, self.summaries.get(tag, INNERMOST))
        while current.outer and (current.kind.rank > rank or not self.admits(current, tag)):
            current = current.outer
        return current

    def admits(self, group: Group, tag: str) -> bool:
        members = group.kind.members
        return members is None or tag in members or tag in self.syntax.notes

    def wrapping(self, envelope: Group) -> list[int]:
        """Its header and trailer. Stray segments are left out: they could be anyone's."""
        first, last = envelope.own[0], envelope.own[-1]
        return [first, last] if self.tags[last] in self.closers else [first]

    def element(self, position: int, index: int) -> str:
        fields = self.syntax.split(self.texts[position], self.syntax.field)
        return fields[index].strip() if index < len(fields) else ""

    def put(self, child: Child, position: int, index: int, number: int) -> None:
        """Change a number that is there. One that the sender left out stays out."""
        fields = self.syntax.split(child[position], self.syntax.field)
        if index < len(fields) and fields[index]:
            fields[index] = str(number)
            child[position] = self.syntax.field.join(fields)

    def children(self, matches: list[int]) -> Iterator[list[str]]:
        """The segments of a message for each match. Raises `NodeError` before it gives any."""
        group_at = self._sort()
        chosen: dict[Group, None] = {}
        for position in matches:
            group, place = group_at[position], f"segment {position + 1}"
            if self._is_stray(position, group):
                cause = "this segment lies outside every message"
                raise NodeError(cause, place=place, remedy="check the headers and trailers")
            if group in chosen:
                cause = f"{self.split_tag} starts no loop here, and one {group.tag} has two matches"
                raise NodeError(cause, place=place, remedy=f"add a filter, or split at {group.tag}")
            chosen[group] = None
        return map(self._child, chosen)

    def _is_stray(self, position: int, group: Group) -> bool:
        """Whether its child would lack a message's header, or the one that declares delimiters."""
        chain = list(group.and_outer())
        if not chain or chain[-1].tag not in (self.tags[0], *self.syntax.delimiter_fields):
            return True
        is_envelope = position == group.own[0] and group.kind.rank < MESSAGE
        return not is_envelope and all(each.kind.rank != MESSAGE for each in chain)

    def _sort(self) -> list[Group]:
        """The innermost group of each segment."""
        group_at, current = [], Group("", Kind(-INNERMOST), None)
        for position, tag in enumerate(self.tags):
            kind = self.kind_at(position, current)
            current = self.holder_at(position, kind, current)
            if kind:
                current.inner.append(Group(tag, kind, current))
                current = current.inner[-1]
            current.own.append(position)
            group_at.append(current)
            for group in current.and_outer() if tag == self.split_tag else ():
                if group.holds_split_tag:
                    break
                group.holds_split_tag = True
            if current.outer and self.closers.get(tag) == current.kind.rank:
                current = current.outer
        return group_at

    def _child(self, group: Group) -> list[str]:
        positions = list(group.positions())
        for each in group.and_outer():
            if each.outer and each.outer.outer:
                key = each.outer, each.tag
                if key not in self._contexts:
                    self._contexts[key] = self._context(each.outer, each)
                positions += self._contexts[key]
        child = {position: self.texts[position] for position in sorted(positions)}
        self.mend(child, group)
        return list(child.values())

    def _context(self, outer: Group, chosen: Group) -> list[int]:
        """What goes with one of a group's inner groups: never a sibling patient, order or claim."""
        if outer.kind.rank < MESSAGE:
            return self.wrapping(outer)
        positions = list(outer.own)
        others = (each for each in outer.inner if each.tag != chosen.tag)
        due = [each for each in others if each.kind.is_detail or chosen.kind.is_detail]
        while due:
            group = due.pop()
            if not group.holds_split_tag or (group.kind.is_detail and group.tag != self.split_tag):
                positions += group.own
                due += group.inner
        return positions
