"""Reads and edits an XML document by XPath."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from quayline.errors import NodeError
from quayline.formats import charsets
from quayline.formats.base import WHOLE
from quayline.formats.textual import TextFormat, TextMessage
from quayline.formats.tree import TreeNode, root
from quayline.formats.xml import labels, markup, parts, selecting
from quayline.formats.xml.creating import Leaf
from quayline.formats.xml.document import Document
from quayline.formats.xml.editing import Editor, as_element
from quayline.formats.xml.selecting import Node
from quayline.formats.xml.steps import plain_steps
from quayline.formats.xml.tree import element_nodes
from quayline.formats.xml.xpath import compile_xpath

_WHOLE_PATHS = (WHOLE, ".", "/.")


class XmlMessage(TextMessage):
    def __init__(
        self, message_format: TextFormat[Any], text: str, marked: str | None = None
    ) -> None:
        """`marked` is a character set that only a byte order mark shows, so the mark must stay."""
        self.format, self._marked = message_format, marked
        prefixes = message_format.options.namespaces
        self._editor = Editor(Document(text, message_format.limits, prefixes))

    def to_text(self) -> str:
        return self._editor.document.text()

    def to_bytes(self, encoding: str | None = None) -> bytes:
        if encoding:
            return charsets.encode(labels.relabelled(self.to_text(), encoding), encoding)
        if self._marked:
            return charsets.encode(charsets.BOM + self.to_text(), self._marked)
        return super().to_bytes()

    def declare_encoding(self, encoding: str) -> None:
        self._editor.reload(labels.relabelled(self.to_text(), encoding))
        self._marked = None

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return XmlMessage, (self.format, self.to_text(), self._marked)

    def get_all_nodes(self, path: str) -> list[str]:
        return list(self._read(path, selecting.text_of))

    def get_all_values(self, path: str) -> list[str]:
        return list(self._read(path, selecting.value_of))

    def get_node(self, path: str) -> str:
        return next(self._read(path, selecting.text_of), "")

    def get_value(self, path: str) -> str:
        return next(self._read(path, selecting.value_of), "")

    def get_count(self, path: str) -> int:
        return 1 if _is_whole(path) else sum(map(len, self._runs(path)))

    def set_node(self, path: str, node: str) -> None:
        if _is_whole(path):
            self._editor.reload(node)
        else:
            self._set(path, Leaf(node, is_value=False))

    def set_value(self, path: str, value: str) -> None:
        if _is_whole(path):
            cause = "plain text cannot stand for a whole document"
            raise NodeError(cause, remedy="name an element, or use setNode")
        only_ascii = not value.isascii() and self._editor.document.label == "ascii"
        self._set(path, Leaf(value, is_value=True, only_ascii=only_ascii))

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        editor, is_whole = self._editor, _is_whole(path)
        found = editor.document.root if is_whole else self._first(path)
        parent = None if found is None else as_element(found)
        content = Leaf(node, is_value=False).content()
        if name is not None:
            if not re.fullmatch(markup.NAME, markup.check_characters(name)):
                raise NodeError("this is no name for an element", remedy="use one word", data=name)
            editor.document.fragment(content, parent)
            content = f"<{name}>{content}</{name}>"
        if parent is None:
            editor.create(path, Leaf(content, is_value=False, is_content=True))
        elif is_whole and editor.is_new:
            editor.replace(parent, content)
        else:
            editor.append(parent, content)

    def insert(self, path: str, node: str, *, after: bool) -> None:
        if _is_whole(path):
            raise NodeError("the whole message has no siblings", remedy="use addChild")
        if (found := self._first(path)) is None:
            raise NodeError("the path matches nothing to insert beside", remedy="use addChild")
        self._editor.insert(found, Leaf(node, is_value=False).content(), after=after)

    def remove(self, path: str, *, every: bool) -> None:
        found = [self._editor.document.root] if _is_whole(path) else self._select(path)
        self._editor.remove(list(islice(found, None if every else 1)))

    def each_path(self, path: str) -> list[str]:
        if _is_whole(path):
            return [path]
        nodes = list(self._select(path))
        return parts.each_path(self._editor.document, path, nodes)

    def tree(self) -> TreeNode:
        document = self._editor.document
        document.sweep()
        return root(lambda: element_nodes(document, [document.root], "", ""), is_sequence=True)

    def split_at(self, path: str | None) -> Iterator[bytes]:
        if path is not None and _is_whole(path):
            return iter([self.to_bytes()])
        nodes = list(self._select("/*/*" if path is None else path))
        texts = parts.documents(self._editor.document, nodes)
        if marked := self._marked:
            return (charsets.encode(charsets.BOM + text, marked) for text in texts)
        return self._each_encoded(texts)

    def _set(self, path: str, leaf: Leaf) -> None:
        if (found := self._first(path)) is None:
            self._editor.create(path, leaf)
        else:
            self._editor.set(found, leaf)

    def _runs(self, path: str) -> Iterator[Sequence[Node]]:
        is_edited = self._editor.document.is_edited
        if is_edited and not plain_steps(path) and compile_xpath(path).needs_source:
            self._editor.reload(self.to_text())
        return selecting.select(self._editor.document, path)

    def _select(self, path: str) -> Iterator[Node]:
        return chain.from_iterable(self._runs(path))

    def _first(self, path: str) -> Node | None:
        return next(self._select(path), None)

    def _read(self, path: str, read: Callable[[Node, Document], str]) -> Iterator[str]:
        if _is_whole(path):
            return iter([charsets.readable(self.to_text())])
        return (read(node, self._editor.document) for node in self._select(path))


def _is_whole(path: str) -> bool:
    return path.strip(" ") in _WHOLE_PATHS
