"""Keeps the tree of the last large message that a runner showed, while a person clicks in it."""

import threading
from functools import cache
from typing import NamedTuple

from quayline.formats import Message
from quayline.formats.tree import TreeNode
from quayline.runtime.specimens import Specimen

_LARGE = 500_000
_KEPT_SECONDS = 60


class OpenTree(NamedTuple):
    message: Message
    root: TreeNode

    def children_of(self, path: str) -> list[TreeNode]:
        """Each level is made once."""
        if (parent := self.root.find(path)) is None:
            return []
        if parent.opener and not hasattr(parent.opener, "cache_info"):
            parent.opener = cache(parent.opener)
        return parent.children()


class _Kept(NamedTuple):
    key: object
    tree: OpenTree
    expiry: threading.Timer


_kept: list[_Kept] = []


def open_tree(specimen: Specimen) -> OpenTree:
    own = specimen.format
    key = (own.name, own.options, own.limits, specimen.body, specimen.edits)
    is_large = len(specimen.body) >= _LARGE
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
