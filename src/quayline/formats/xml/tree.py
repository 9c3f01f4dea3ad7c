"""An XML document as a tree of elements, attributes and texts. Comments are left out."""

from collections import Counter
from functools import partial

from quayline.formats.tree import TreeNode
from quayline.formats.xml import markup
from quayline.formats.xml.document import Document
from quayline.formats.xml.parsing import Element
from quayline.formats.xml.selecting import Attribute, written_attribute
from quayline.formats.xml.spelling import is_element, write


def element_nodes(
    document: Document, elements: list[Element], parent: str, general: str
) -> list[TreeNode]:
    names = [markup.name_of(document.spellings[each].start) for each in elements]
    totals, seen, nodes = Counter(names), Counter[str](), []
    for element, name in zip(elements, names, strict=True):
        seen[name] += 1
        path = f"{parent}/{name}[{seen[name]}]" if totals[name] > 1 else f"{parent}/{name}"
        text = write(element, document.spellings)
        value = text if any(map(is_element, element)) else _own_text(element) or text
        opener = partial(_inside, document, element, path, f"{general}/{name}")
        nodes.append(
            TreeNode(name, path, f"{general}/{name}", value, text, opener, True, element.tag)
        )
    return nodes


def _inside(document: Document, element: Element, path: str, general: str) -> list[TreeNode]:
    """Attributes come in the order of their names, since theirs means nothing."""
    nodes = []
    for key, value in sorted(element.items()):
        name = "@" + written_attribute(Attribute(element, key, value), document)[1]
        nodes.append(TreeNode(name, f"{path}/{name}", f"{general}/{name}", value, value))
    children, text = list(filter(is_element, element)), _own_text(element)
    if text.strip() if children else text:
        step = "/text()" if nodes or children else ""
        nodes.append(TreeNode("text()", path + step, general + step, text, text))
    return nodes + element_nodes(document, children, path, general)


def _own_text(element: Element) -> str:
    return "".join([element.text or "", *(each.tail or "" for each in element)])
