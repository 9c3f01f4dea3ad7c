"""Takes a JSON document apart: into a path for each match, or a document for each."""

from collections.abc import Iterator
from functools import partial

from quayline.errors import NodeError
from quayline.formats.base import WHOLE
from quayline.formats.json import syntax
from quayline.formats.json.paths import Items, Match, Member, children, compile_path, select
from quayline.formats.json.tree import Node
from quayline.formats.tree import TreeNode


def each_path(root: Node, path: str) -> list[str]:
    steps, paths = compile_path(path), []
    due = [(root, "", 0)]
    while due:
        node, address, taken = due.pop()
        if taken == len(steps):
            paths.append(address or WHOLE)
            continue
        passes_through = node.kind == "[" and isinstance(steps[taken], Member)
        found = node.contents.children if passes_through else children(node, steps[taken])
        taken += not passes_through
        due += [(each, f"{address}/{_step_to(each, node)}", taken) for each in reversed(found)]
    return paths


def documents(root: Match, path: str | None) -> Iterator[str]:
    """An array stands for its items, unless it is one of the items that the path asks for."""
    steps = compile_path(WHOLE if path is None else path)
    names_items = bool(steps) and isinstance(last := steps[-1], Items) and not last.position
    return (
        node.text()
        for match in select(root, steps)
        for node in ([match.node] if names_items else _items_or_itself(match.node))
    )


def _items_or_itself(node: Node) -> list[Node]:
    return node.contents.children if node.kind == "[" else [node]


def _step_to(child: Node, parent: Node) -> str:
    if parent.kind == "[":
        return f"[{parent.contents.position_of(child) + 1}]"
    if parent.contents.named(child.name) is not child:
        cause = "an object has two members of one name, and a path can name only the last"
        raise NodeError(cause, remedy="name the member in place of *", data=child.name)
    return _spelled(child.name)


def _spelled(name: str) -> str:
    return name if name.isalnum() else syntax.quote(name)


def tree_node(node: Node, name: str, path: str, general: str) -> TreeNode:
    text = node.text()
    if node.kind not in "[{":
        return TreeNode(name, path or WHOLE, general or WHOLE, node.value(), text)
    opener = partial(_tree_children, node, path, general)
    is_array = node.kind == "["
    return TreeNode(name, path or WHOLE, general or WHOLE, text, text, opener, is_array, is_array)


def _tree_children(parent: Node, path: str, general: str) -> list[TreeNode]:
    contents = parent.contents
    if parent.kind == "[":
        items = enumerate(contents.children, 1)
        return [tree_node(each, "", f"{path}/[{at}]", f"{general}/[]") for at, each in items]
    members = {_spelled(each.name): each for each in contents.children}.items()
    return [tree_node(each, each.name, f"{path}/{at}", f"{general}/{at}") for at, each in members]
