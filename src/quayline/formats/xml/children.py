"""Lists of each element's children by name, so that `item[9000]` is found without counting."""

from dataclasses import dataclass

from quayline.formats.xml.parsing import Element

Tags = tuple[str, ...]


@dataclass(slots=True)
class _Siblings:
    elements: list[Element]
    recent: int = 0
    """The position last asked for, where an edit most likely follows."""

    def position_of(self, element: Element) -> int:
        if self.elements[-1] is element:
            return len(self.elements) - 1
        try:
            return self.elements.index(element, max(self.recent - 1, 0))
        except ValueError:
            return self.elements.index(element)


class ChildIndex:
    def __init__(self) -> None:
        self._lists: dict[Element, dict[Tags, _Siblings]] = {}

    def find(self, parent: Element, tags: Tags, position: int | None) -> list[Element]:
        """The caller must not change the list."""
        lists = self._lists.get(parent) or self._lists.setdefault(parent, {})
        if (siblings := lists.get(tags)) is None:
            siblings = lists[tags] = _Siblings(list(parent.iterchildren(*tags)))
        if position is None:
            return siblings.elements
        siblings.recent = position - 1
        return siblings.elements[position - 1 : position]

    def note_added(self, parent: Element, child: Element) -> None:
        for tags, siblings in self._holding(parent, child):
            previous = next(child.itersiblings(*tags, preceding=True), None)
            position = 0 if previous is None else siblings.position_of(previous) + 1
            siblings.elements.insert(position, child)
            siblings.recent = position

    def note_removed(self, parent: Element, child: Element) -> None:
        for _, siblings in self._holding(parent, child):
            siblings.recent = siblings.position_of(child)
            del siblings.elements[siblings.recent]

    def forget(self, parent: Element) -> None:
        self._lists.pop(parent, None)

    def _holding(self, parent: Element, child: Element) -> list[tuple[Tags, _Siblings]]:
        tag = child.tag
        lists = self._lists.get(parent, {}) if isinstance(tag, str) else {}
        return [(tags, each) for tags, each in lists.items() if tag in tags or tags == ("*",)]
