"""Reads and edits a JSON document."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from quayline.errors import NodeError, ParseError
from quayline.formats.charsets import readable
from quayline.formats.json import creating, parts, syntax, tree
from quayline.formats.json.document_text import PADDING, bounds_of
from quayline.formats.json.paths import Items, Match, compile_path, select
from quayline.formats.json.tree import Node
from quayline.formats.textual import TextFormat, TextMessage
from quayline.formats.tree import TreeNode


class JsonMessage(TextMessage):
    def __init__(self, message_format: TextFormat[Any], text: str) -> None:
        self.format = message_format
        self._load(text)

    def to_text(self) -> str:
        return f"{self._before}{self._root.node.text()}{self._after}"

    def get_all_nodes(self, path: str) -> list[str]:
        return list(self._nodes(path))

    def get_all_values(self, path: str) -> list[str]:
        return list(self._values(path))

    def get_node(self, path: str) -> str:
        return next(self._nodes(path), "")

    def get_value(self, path: str) -> str:
        return next(self._values(path), "")

    def get_count(self, path: str) -> int:
        steps = compile_path(path)
        if steps and steps[-1] == Items():
            holders = (match.node for match in select(self._root, steps[:-1]))
            return sum(len(node.contents.children) for node in holders if node.kind == "[")
        return sum(1 for _ in self._select(path))

    def set_value(self, path: str, value: str) -> None:
        if not (match := self._first(path)):
            self._create(path, Node.of(syntax.quote(value)))
        elif match.node.kind in "[{":
            cause = "plain text cannot stand for a whole object or array"
            raise NodeError(cause, remedy="name a member or an item, or use setNode")
        elif value != match.node.value():
            fits = _keeps_type(match.node.kind, value)
            match.node.become(Node.of(value if fits else syntax.quote(value)))

    def set_node(self, path: str, node: str) -> None:
        if not compile_path(path):
            self._load(node)
        elif match := self._first(path):
            match.node.become(self._read(node, match.depth))
        else:
            self._create(path, self._read(node, 0))

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        match = self._first(path)
        if match and match.node.kind in "[{":
            if name is None and not match.depth and creating.is_new(match.node):
                self._start_with(match, node)
            else:
                self._add(match.node, match.depth, len(match.node.contents.children), node, name)
        elif match and match.node.kind != "n":
            raise NodeError("only an object or an array has children", remedy="use setNode")
        else:
            container = Node.of("[]" if name is None else "{}")
            self._add(container, 0, 0, node, name)
            self.set_node(path, container.text())

    def insert(self, path: str, node: str, *, after: bool) -> None:
        if not (match := self._first(path)):
            raise NodeError("the path matches nothing to insert beside", remedy="use addChild")
        if not match.depth:
            raise NodeError("the whole message has no siblings", remedy="use addChild")
        position = match.parent.contents.position_of(match.node) + after
        self._add(match.parent, match.depth - 1, position, node, None)

    def remove(self, path: str, *, every: bool) -> None:
        if not compile_path(path):
            raise NodeError("a message needs its top value", remedy="use message.discard()")
        doomed = defaultdict(list)
        for match in islice(self._select(path), None if every else 1):
            doomed[match.parent].append(match.node)
        for parent, children in doomed.items():
            parent.contents.remove(children)

    def each_path(self, path: str) -> list[str]:
        return parts.each_path(self._root.node, path)

    def tree(self) -> TreeNode:
        return parts.tree_node(self._root.node, "", "", "")

    def split_at(self, path: str | None) -> Iterator[bytes]:
        return self._each_encoded(parts.documents(self._root, path))

    def _load(self, text: str) -> None:
        start, end = bounds_of(text)
        self._before, root, self._after = tree.read(text[:end], self.format.limits, start=start)
        self._root = Match(root, root, 0)

    def _select(self, path: str) -> Iterator[Match]:
        return select(self._root, compile_path(path))

    def _first(self, path: str) -> Match | None:
        return next(self._select(path), None)

    def _nodes(self, path: str) -> Iterator[str]:
        for match in self._select(path):
            yield readable(match.node.text() if match.depth else self.to_text())

    def _values(self, path: str) -> Iterator[str]:
        for match in self._select(path):
            is_whole = not match.depth and match.node.kind in "[{"
            yield readable(self.to_text() if is_whole else match.node.value())

    def _create(self, path: str, leaf: Node) -> None:
        creating.create(self._root, compile_path(path), leaf, self.format.limits)

    def _read(self, node: str, depth: int) -> Node:
        """JSON text, or else a string: but what sets out as JSON and goes wrong is an error."""
        try:
            return tree.read(node, self.format.limits, depth=depth)[1]
        except ParseError as error:
            if not node.lstrip(PADDING).startswith(("{", "[", '"')):
                return Node.of(syntax.quote(node))
            place, remedy = f"the node, {error.place}", "for plain text, use setValue"
            raise NodeError(error.cause, place=place, remedy=remedy, data=error.data) from None

    def _start_with(self, root: Match, node: str) -> None:
        try:
            self._add(root.node, 0, 0, node, None)
        except NodeError:
            array = Node.of("[]")
            self._add(array, 0, 0, node, None)
            root.node.become(array)

    def _add(self, parent: Node, depth: int, position: int, node: str, name: str | None) -> None:
        if parent.kind == "[":
            if name is not None:
                raise NodeError("the items of an array have no names", remedy="leave the name out")
            parent.contents.insert(position, self._read(node, depth + 1))
            return
        if name is None:
            child = self._read_member(node, depth)
        else:
            creating.name_member(child := self._read(node, depth + 1), name, parent)
        if parent.contents.named(child.name):
            cause = "the object already has a member of that name"
            raise NodeError(cause, remedy="use setNode to replace it", data=child.name)
        parent.contents.insert(position, child)

    def _read_member(self, node: str, depth: int) -> Node:
        remedy = 'write a member of an object as "name": value'
        try:
            members = tree.read(f"{{{node}}}", self.format.limits, depth=depth)[1].contents.children
        except ParseError:
            members = []
        if len(members) != 1:
            raise NodeError("the node is not one member", remedy=remedy, data=node)
        return members[0]


def _keeps_type(kind: str, value: str) -> bool:
    if kind in "tf":
        return value in syntax.BOOLEANS
    return kind not in '"n' and bool(syntax.NUMBER.fullmatch(value))
