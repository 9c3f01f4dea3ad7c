"""A JSON document as spans of its text. Only the containers that a path enters are opened."""

import re
from bisect import bisect_left
from json import JSONDecodeError
from operator import attrgetter

from quayline.formats.json import syntax
from quayline.formats.json.document_text import SPACE
from quayline.limits import Limits

_SPACES = re.compile(f"[{SPACE}]*+")
_NAME = r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_LABEL = re.compile(f"({_NAME})[{SPACE}]*+:[{SPACE}]*+")
_SEPARATOR = re.compile(f"[{SPACE}]*+,[{SPACE}]*+")
_CLOSERS = {"[": "]", "{": "}"}

Source = tuple[str, dict[int, int]]
"""A text, and where its large containers end."""


class Node:
    """One value, with what leads up to it in its parent."""

    __slots__ = ("_contents", "_end", "_source", "_start", "label", "name", "rank", "separator")

    def __init__(self, source: Source, start: int, end: int) -> None:
        self._source, self._start, self._end = source, start, end
        self._contents: Contents | None = None
        self.separator = ","
        """The comma before it with its spaces, which a first child does not show."""
        self.label = ""
        """A member's name and colon, as they are written."""
        self.name = ""
        self.rank = 0.0
        """Never falls from one sibling to the next, so that a position is found by halving."""

    @classmethod
    def of(cls, trusted: str) -> "Node":
        return cls((trusted, {}), 0, len(trusted))

    @property
    def kind(self) -> str:
        """Its first character, such as `{`, `[`, `"`, or `n` for null."""
        return self._source[0][self._start]

    @property
    def contents(self) -> "Contents":
        """For an array or an object."""
        if self._contents is None:
            self._contents = _open(self._source, self._start)
        return self._contents

    def become(self, other: "Node") -> None:
        self._source, self._start, self._end = other._source, other._start, other._end
        self._contents = other._contents

    def value(self) -> str:
        if self.kind == '"':
            return syntax.unquote(self.text())
        return "" if self.kind == "n" else self.text()

    def text(self) -> str:
        if self._contents is None:
            return self._source[0][self._start : self._end]
        pieces: list[str] = []
        due: list[Node | str] = [self]
        while due:
            node = due.pop()
            if isinstance(node, str):
                pieces.append(node)
            elif (contents := node._contents) is None:
                pieces.append(node._source[0][node._start : node._end])
            else:
                pieces.append(node.kind)
                due.append(contents.closing + _CLOSERS[node.kind])
                for child in reversed(contents.children):
                    due += child, child.separator + child.label
                if contents.children:
                    due[-1] = contents.opening + contents.children[0].label
        return "".join(pieces)


class Contents:
    """The children of an array or an object, and the spaces just inside its brackets."""

    __slots__ = ("_by_name", "children", "closing", "opening")

    def __init__(self, opening: str, children: list[Node], closing: str) -> None:
        self.opening, self.children, self.closing = opening, children, closing
        self._by_name: dict[str, Node] | None = None

    def named(self, name: str) -> Node | None:
        """Of members that share a name the last counts, as it does in JavaScript."""
        return self._names().get(name)

    def append(self, node: Node) -> None:
        self.insert(len(self.children), node)

    def insert(self, position: int, node: Node) -> None:
        """Add a child, spaced like its neighbours. A member's name must be new."""
        children = self.children
        if children:
            node.separator = children[min(max(position, 1), len(children) - 1)].separator
            low = children[position - 1].rank if position else children[0].rank - 2
            high = children[position].rank if position < len(children) else low + 2
            node.rank = (low + high) / 2
        children.insert(position, node)
        if self._by_name is not None:
            self._by_name[node.name] = node

    def position_of(self, child: Node) -> int:
        first_of_rank = bisect_left(self.children, child.rank, key=attrgetter("rank"))
        return self.children.index(child, first_of_rank)

    def remove(self, doomed: list[Node]) -> None:
        """A member takes any of the same name with it, or an older value would come to light."""
        if doomed[0].label and len(self._names()) < len(self.children):
            names = {node.name for node in doomed}
            doomed = [child for child in self.children if child.name in names]
        if len(doomed) == 1:
            del self.children[self.position_of(doomed[0])]
        else:
            gone = set(doomed)
            self.children = [child for child in self.children if child not in gone]
        if self._by_name:
            for node in doomed:
                self._by_name.pop(node.name, None)

    def _names(self) -> dict[str, Node]:
        if self._by_name is None:
            self._by_name = {child.name: child for child in self.children}
        return self._by_name


def read(text: str, limits: Limits, *, start: int = 0, depth: int = 0) -> tuple[str, Node, str]:
    """The one value in a text, between its spaces. Raises `ParseError` or `LimitError`."""
    source = text, syntax.large_containers(text, limits, depth)
    first = _after_spaces(text, start)
    try:
        end = _checked_end(source, first)
        if (extra := _after_spaces(text, end)) < len(text):
            raise JSONDecodeError("Extra data", text, extra)
    except JSONDecodeError as error:
        raise syntax.as_parse_error(error) from None
    return text[start:first], Node(source, first, end), text[end:]


def _checked_end(source: Source, start: int) -> int:
    text, ends = source
    try:
        return syntax.value_end(text, start)
    except RecursionError:
        # The nesting limit may be higher than Python's, so go one container at a time.
        for each in sorted(ends):
            _open(source, each)
        return ends[start]


def _open(source: Source, start: int) -> Contents:
    text, ends = source
    closer, children = _CLOSERS[text[start]], list[Node]()
    at = _after_spaces(text, start + 1)
    opening = text[start + 1 : at]
    if text.startswith(closer, at):
        return Contents("", children, opening)
    separator = f",{opening}"
    while True:
        label = _LABEL.match(text, at) if closer == "}" else None
        if label:
            at = label.end()
        elif closer == "}":
            raise JSONDecodeError("Expecting property name", text, at)
        end = ends.get(at) or syntax.value_end(text, at)
        child = Node(source, at, end)
        child.separator, child.rank = separator, len(children)
        if label:
            child.label, child.name = label[0], syntax.unquote(label[1])
        children.append(child)
        if not (comma := _SEPARATOR.match(text, end)):
            break
        separator, at = comma[0], comma.end()
    at = _after_spaces(text, end)
    if not text.startswith(closer, at):
        raise JSONDecodeError("Expecting ','", text, at)
    if len(children) > 1:
        children[0].separator = children[1].separator
    return Contents(opening, children, text[end:at])


def _after_spaces(text: str, at: int) -> int:
    spaces = _SPACES.match(text, at)
    assert spaces
    return spaces.end()
