"""The groups of an interchange, whose trailers must count what a child holds."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from quayline.errors import NodeError
from quayline.formats.delimited.outline import INNERMOST, MESSAGE, Child, Group, Kind, Outline
from quayline.formats.delimited.syntax import Syntax


class InterchangeOutline(Outline):
    openers: ClassVar[Mapping[str, int]]
    """Headers, each with the rank of what it opens."""
    count_elements: ClassVar[Mapping[str, int]] = {}
    """For trailers whose count is not their first element."""
    parties: ClassVar[tuple[str, ...]]
    """Segments that name a person or a company, in the role that their first element gives."""

    def __init__(self, syntax: Syntax, tags: list[str], texts: list[str], split_tag: str) -> None:
        super().__init__(syntax, tags, texts, split_tag)
        self._loops: Mapping[str, int] = {}
        self._roles: set[tuple[Group, str, str]] = set()

    @abstractmethod
    def loops_from(self, header: int) -> Mapping[str, int]:
        """The rank of each loop in the message that starts here, if its type is a known one."""

    def kind_at(self, position: int, current: Group) -> Kind | None:
        tag = self.tags[position]
        if tag in self.openers:
            is_message = self.openers[tag] == MESSAGE
            self._loops = self.loops_from(position) if is_message else {}
            return Kind(self.openers[tag])
        if tag in self._loops:
            return Kind(self._loops[tag])
        is_presumed = tag == self.split_tag and not self._loops and tag not in self.closers
        return Kind(INNERMOST) if is_presumed else None

    def holder_at(self, position: int, kind: Kind | None, current: Group) -> Group:
        """A presumed loop that names a party again may hold the heading of the loops after it."""
        holder, tag = super().holder_at(position, kind, current), self.tags[position]
        if tag in self.parties and not kind and not self._loops:
            role = tag, self.element(position, 1)
            if holder.kind.rank == INNERMOST and (holder.outer, *role) in self._roles:
                cause = f"{tag} repeats a role from above, so a child could get the wrong party"
                remedy = "split at the segment that starts each party's part"
                raise NodeError(cause, place=f"segment {position + 1}", remedy=remedy)
            self._roles.add((holder, *role))
        return holder

    def mend(self, child: Child, group: Group) -> None:
        # Of each open envelope: its rank, its header's place, and how many envelopes it holds.
        opened: list[list[int]] = []
        for place, position in enumerate(child):
            tag = self.tags[position]
            if tag in self.openers:
                opened = [each for each in opened if each[0] < self.openers[tag]]
                if opened:
                    opened[-1][2] += 1
                opened.append([self.openers[tag], place, 0])
            elif tag in self.closers:
                for rank, start, held in opened:
                    if rank == self.closers[tag]:
                        count = place - start + 1 if rank == MESSAGE else held
                        self.put(child, position, self.count_elements.get(tag, 1), count)
