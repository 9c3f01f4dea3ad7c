"""Takes an XML document apart: into a path for each match, or a document for each."""

from collections.abc import Iterator

from quayline.errors import NodeError
from quayline.formats.xml import markup
from quayline.formats.xml.document import Document, Gap
from quayline.formats.xml.parsing import Element
from quayline.formats.xml.selecting import (
    FIRST_TEXT,
    TEXT_AFTER,
    Attribute,
    Node,
    written_attribute,
)
from quayline.formats.xml.spelling import is_element, top_nodes, write
from quayline.formats.xml.splitting import declarations_in, standing_alone
from quayline.formats.xml.xpath import Name


def each_path(document: Document, path: str, nodes: list[Node]) -> list[str]:
    addresses = _Addresses(document)
    return [
        addresses.of(node) or (path if len(nodes) == 1 else f"({path})[{number}]")
        for number, node in enumerate(nodes, 1)
    ]


def documents(document: Document, nodes: list[Node]) -> Iterator[str]:
    """Each keeps the declaration for its character set, and the DTD for its entities."""
    elements = [_splittable(node) for node in nodes]
    text = document.text()
    declaration = markup.DECLARATION.match(text)
    prolog = [declaration[0] if declaration else "", markup.doctype_of(text)]
    start = "".join(f"{each}\n" for each in prolog if each)
    spellings = document.spellings
    scopes: dict[Element | None, dict[str, str]] = {}

    def alone(element: Element) -> str:
        if (parent := element.getparent()) not in scopes:
            tags = [spellings[each].start for each in element.iterancestors()]
            scopes[parent] = dict(
                pair for tag in tags[::-1] for pair in declarations_in(tag).items()
            )
        written = write(element, spellings)
        return start + standing_alone(spellings[element].start, written, scopes[parent])

    return map(alone, elements)


def _splittable(node: Node) -> Element:
    if isinstance(node, str | Attribute | Gap) or not is_element(node):
        raise NodeError("only an element can become a document", remedy="name an element")
    return node


class _Addresses:
    """Paths by position, which no value bears on, and which the index of children follows."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._paths: dict[Element, str] = {}
        self._list(top_nodes(document.root), "")

    def of(self, node: Node) -> str | None:
        """None for a result that an expression worked out."""
        if isinstance(node, str):
            return None
        if isinstance(node, Attribute):
            return f"{self._path(node.element)}/@{self._attribute_test(node)}"
        if not isinstance(node, Gap):
            return self._path(node)
        if node.is_tail:
            return self._path(node.holder) + TEXT_AFTER
        is_leaf = next(iter(node.holder), None) is None
        return self._path(node.holder) + ("/text()" if is_leaf else FIRST_TEXT)

    def _path(self, node: Element) -> str:
        unlisted, each = [], node
        while each not in self._paths and (parent := each.getparent()) is not None:
            unlisted.append(each := parent)
        for parent in reversed(unlisted):
            self._list(list(parent), self._paths[parent])
        return self._paths[node]

    def _list(self, siblings: list[Element], parent_path: str) -> None:
        counts: dict[str, int] = {}
        for node in siblings:
            remark = "processing-instruction()" if hasattr(node, "target") else "comment()"
            test = "*" if is_element(node) else remark
            counts[test] = counts.get(test, 0) + 1
            self._paths[node] = f"{parent_path}/{test}[{counts[test]}]"

    def _attribute_test(self, attribute: Attribute) -> str:
        """Its name as it is written, unless that prefix means other namespaces in a path."""
        name = written_attribute(attribute, self._document)[1]
        meant = self._document.namespaces.tags(Name.of(f"@{name}"))
        keys = attribute.element.keys()
        if [key for key in keys if key in meant] == [attribute.key]:
            return name
        return f"*[{keys.index(attribute.key) + 1}]"
