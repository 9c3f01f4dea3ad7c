"""A message's segments in order, with an index by name that edits keep cheap."""

from collections.abc import Container

Segment = list[str]
"""A segment's fields or, until a path touches it, its whole text. Joining suits both."""


class Segments:
    def __init__(self, segments: list[Segment], tags: list[str]) -> None:
        self.all = segments
        self.tags = tags
        self._by_tag: dict[str, list[Segment]] = {}
        self._last_position = 0
        self._last_rank = 0

    def copy(self) -> "Segments":
        return Segments([segment.copy() for segment in self.all], self.tags.copy())

    def named(self, tag: str) -> list[Segment]:
        found = self._by_tag.get(tag)
        if found is None:
            pairs = zip(self.tags, self.all, strict=False)
            found = self._by_tag[tag] = [segment for name, segment in pairs if name == tag]
        return found

    def named_within(self, tag: str, span: range) -> list[Segment]:
        if len(span) == len(self.all):
            return self.named(tag)
        return [self.all[position] for position in span if self.tags[position] == tag]

    def position(self, segment: Segment) -> int:
        self._last_position = _find(self.all, segment, self._last_position)
        return self._last_position

    def group(self, leader: Segment, within: range, enders: Container[str]) -> range:
        """The positions after `leader`, up to the next of its name or one of `enders`."""
        start = self.position(leader) + 1
        tag = self.tags[start - 1]
        for position in range(start, within.stop):
            if self.tags[position] == tag or self.tags[position] in enders:
                return range(start, position)
        return range(start, within.stop)

    def insert(self, position: int, tag: str, segment: Segment) -> None:
        if namesakes := self._by_tag.get(tag):
            earlier = next((at for at in range(position - 1, -1, -1) if self.tags[at] == tag), None)
            rank = 0 if earlier is None else self._rank(namesakes, self.all[earlier]) + 1
            namesakes.insert(rank, segment)
        else:
            self._by_tag.pop(tag, None)
        self.all.insert(position, segment)
        self.tags.insert(position, tag)

    def remove(self, segment: Segment) -> None:
        position = self.position(segment)
        if namesakes := self._by_tag.get(self.tags[position]):
            del namesakes[self._rank(namesakes, segment)]
        del self.all[position], self.tags[position]

    def _rank(self, namesakes: list[Segment], segment: Segment) -> int:
        self._last_rank = _find(namesakes, segment, self._last_rank)
        return self._last_rank


def _find(segments: list[Segment], wanted: Segment, near: int) -> int:
    """Search by identity, outwards from the last find, so that a loop over segments is linear."""
    reach = 4
    while True:
        for position in range(max(near - reach, 0), min(near + reach, len(segments))):
            if segments[position] is wanted:
                return position
        if reach > near + len(segments):
            raise LookupError("the segment is not in this message")
        reach *= 4
