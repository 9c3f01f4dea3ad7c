"""Keeps the tree of the last large message that a runner showed, while a person clicks in it."""

import threading
from functools import cache
from typing import NamedTuple

from quayline.formats import Message
from quayline.formats.tree import TreeNode
from quayline.limits import SLOW_TO_PARSE_BYTES
from quayline.runtime.specimens import Specimen

_KEPT_SECONDS = 60


class OpenTree(NamedTuple):
    message: Message
    root: TreeNode

    def page(self, path: str, part: slice) -> tuple[list[TreeNode], int]:
        """Some of a node's children, and how many it has. Each level is made once."""
        if path != self.root.path:
            _remember_children(self.root)
        if (parent := self.root.find(path)) is None:
            return [], 0
        if parent.listing:
            return parent.listing.nodes(part), len(parent.listing.texts())
        _remember_children(parent)
        children = parent.children()
        return children[part], len(children)


def _remember_children(node: TreeNode) -> None:
    if node.opener and not hasattr(node.opener, "cache_info"):
        node.opener = cache(node.opener)


class _Kept(NamedTuple):
    key: object
    tree: OpenTree
    expiry: threading.Timer


_kept: list[_Kept] = []


def open_tree(specimen: Specimen) -> OpenTree:
    own = specimen.format
    key = (own.name, own.options, own.limits, specimen.body, specimen.edits)
    is_large = len(specimen.body) >= SLOW_TO_PARSE_BYTES
    tree = next((each.tree for each in _kept.copy() if each.key == key), None)
    if is_large:
        _forget()
    if tree is None:
        message = specimen.parsed()
        tree = OpenTree(message, message.tree())
    if is_large:
        expiry = threading.Timer(_KEPT_SECONDS, _kept.clear)
        expiry.daemon = True
        _kept.append(_Kept(key, tree, expiry))
        expiry.start()
    return tree


def _forget() -> None:
    for each in _kept.copy():
        each.expiry.cancel()
    _kept.clear()
