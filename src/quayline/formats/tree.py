"""A message's nodes as a tree, each level of which is made only when it is asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Listing(NamedTuple):
    """A way to some of a node's children without making them all."""

    texts: Callable[[], list[str]]
    nodes: Callable[[slice], list["TreeNode"]]


@dataclass(slots=True, repr=False)
class TreeNode:
    name: str
    """What it is among its siblings, such as a segment's name, a field's number or a member."""
    path: str
    """Names this node alone."""
    general_path: str
    """The path without instances, such as `OBX-5` for `OBX[2]-5`."""
    value: str
    """A leaf's plain text, or a branch as it is written. See `printable`."""
    text: str
    """Two nodes are equal if this is."""
    opener: Callable[[], list["TreeNode"]] | None = None
    is_sequence: bool = False
    """Whether its children shift when one is added, as segments do and fields do not."""
    kind: object = None
    """Nodes of two kinds differ as wholes, as do elements of two namespaces."""
    opener_beside: Callable[[str], list["TreeNode"]] | None = None
    """A quicker `opener`, which leaves out the children that a node with this text has too."""
    listing: Listing | None = None
    is_undivided: bool = False
    """Its `opener` leads only to itself, for comparing it with a node that has parts."""

    @property
    def has_children(self) -> bool:
        return bool(self.children())

    def children(self) -> list["TreeNode"]:
        """The next level, passing over one with nothing to add, such as a lone repetition."""
        found = self.opener() if self.opener else []
        while len(found) == 1 and found[0].path == self.path:
            found = found[0].opener() if found[0].opener else []
        return found

    def find(self, path: str) -> "TreeNode | None":
        """The node below that has exactly this path."""
        node: TreeNode | None = self
        while node and node.path != path:
            on_the_way = (each for each in node.children() if path.startswith(each.path))
            node = max(on_the_way, key=lambda each: len(each.path), default=None)
        return node

    def leaves(self) -> Iterator["TreeNode"]:
        due = [self]
        while due:
            node = due.pop()
            if children := node.children():
                due += reversed(children)
            else:
                yield node


def root(opener: Callable[[], list[TreeNode]], *, is_sequence: bool) -> TreeNode:
    return TreeNode("", "/", "/", "", "", opener, is_sequence)


def printable(text: str) -> str:
    """Text in which each byte that did not decode is spelled out, so that it can be shown."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
