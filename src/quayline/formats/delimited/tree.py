"""A delimited message as a tree of segments, fields, repetitions and components, less the empty."""

from collections import Counter
from contextlib import suppress
from functools import partial

from quayline.errors import NodeError
from quayline.formats.delimited.paths import path_within
from quayline.formats.delimited.reading import DelimitedReader
from quayline.formats.delimited.segments import Segment
from quayline.formats.tree import Listing, TreeNode, root

_ALL = slice(None)


class TreeReader(DelimitedReader):
    def tree(self) -> TreeNode:
        tree = root(self._segment_nodes, is_sequence=True)
        tree.listing = Listing(self._segment_texts, self._segment_nodes)
        return tree

    def _segment_texts(self) -> list[str]:
        return list(map(self.syntax.field.join, self.segments.all))

    def _segment_nodes(self, part: slice = _ALL) -> list[TreeNode]:
        tags, nodes = self.segments.tags, []
        totals, seen = Counter(tags), Counter(tags[: part.start or 0])
        for tag, segment in zip(tags[part], self.segments.all[part], strict=True):
            seen[tag] += 1
            path = f"{tag}[{seen[tag]}]" if totals[tag] > 1 else tag
            text, opener = (
                self.syntax.field.join(segment),
                partial(self._fields, segment, tag, path),
            )
            nodes.append(TreeNode(tag, path, tag, text, text, opener, opener_beside=opener))
        return nodes

    def _fields(self, segment: Segment, tag: str, parent: str, beside: str = "") -> list[TreeNode]:
        nodes, first = [], path_within(tag, (1,))
        shift = self._open(segment, first) - 1
        other = [beside]
        if beside:
            self._open(other, first)
        shared = len(other) if other[0] == segment[0] else 0
        for at in range(1 + shift, len(segment)):
            if not (text := segment[at]) or (at < shared and text == other[at]):
                continue
            number = at - shift
            node = TreeNode(str(number), f"{parent}-{number}", f"{tag}-{number}", text, text)
            if self._is_verbatim(path := path_within(tag, (number,))):
                node.value = node.text = self._nodes_in(segment, path)[0] or ""
            else:
                node.is_sequence = True
                self._show(node)
                node.opener = partial(self._parts, text, node.path, node.general_path, 0)
            nodes.append(node)
        return nodes

    def _parts(self, whole: str, parent: str, general: str, level: int) -> list[TreeNode]:
        """Level 0 is a field's repetitions. A lone part goes by the path of its parent."""
        first, *lower = (self.syntax.repetition, *self.syntax.inner)[level:]
        parts, nodes = self.syntax.split(whole, first) if first else [whole], []
        is_lone = len(parts) == 1 and not (level and self._has_any(whole, lower))
        for number, text in enumerate(parts, 1):
            if level and not text:
                continue
            step = "" if is_lone else f".{number}" if level else f"[{number}]"
            path, name = parent + step, str(number) if level else ""
            self._show(node := TreeNode(name, path, general + step * bool(level), text, text))
            if lower:
                node.opener = partial(self._parts, text, path, node.general_path, level + 1)
            nodes.append(node)
        return nodes

    def _show(self, node: TreeNode) -> None:
        """Gives a node without parts its plain text."""
        if not self._has_any(node.text, [self.syntax.repetition, *self.syntax.inner]):
            node.is_undivided = bool(node.text)
            with suppress(NodeError):
                node.value = self.syntax.unescape(node.text, self._encoding)

    def _has_any(self, text: str, separators: list[str]) -> bool:
        return any(
            each and each in text and self.syntax.split(text, each)[1:] for each in separators
        )
