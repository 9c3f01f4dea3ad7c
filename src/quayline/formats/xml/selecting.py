"""The nodes that a path selects in a document, and what each of them holds."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from lxml import etree

from quayline.formats.charsets import readable
from quayline.formats.xml import markup, parsing
from quayline.formats.xml.document import Document, Gap
from quayline.formats.xml.namespaces import RESERVED
from quayline.formats.xml.parsing import Element
from quayline.formats.xml.spelling import is_element, write
from quayline.formats.xml.steps import Step, plain_steps
from quayline.formats.xml.xpath import Expression, compile_xpath

FIRST_TEXT = "/node()[1]/self::text()"
TEXT_AFTER = "/following-sibling::node()[1]/self::text()"
"""Endings that name one text. Unlike `text()[n]`, neither shifts when an earlier one is emptied."""


class Attribute(NamedTuple):
    element: Element
    key: str
    """Its name as lxml has it."""
    value: str


Node = Element | Attribute | Gap | str
"""Text is a result that an expression worked out, which has no place in the document."""


def select(document: Document, path: str) -> Iterator[Sequence[Node]]:
    """The matches in order, a run at a time, so that taking or counting them copies nothing."""
    if steps := plain_steps(path):
        return _follow(document, steps)
    document.sweep()
    for ending, is_tail in ((FIRST_TEXT, False), (TEXT_AFTER, True)):
        steps = plain_steps(path.removesuffix(ending)) if path.endswith(ending) else ()
        if len(steps) > 1 and all(step.position for step in steps):
            holders = chain.from_iterable(_follow(document, steps))
            gaps = (Gap(holder, is_tail) for holder in holders if etree.iselement(holder))
            return iter([[gap for gap in gaps if gap.value]])
    expression = compile_xpath(path)
    try:
        if not expression.gives_nodes:
            as_text = document.namespaces.bind(["string(", *expression.parts, ")"])
            return iter([[str(as_text(document.root))]])
        result = _search(document, expression)
    except etree.XPathError:
        raise parsing.too_many_nodes() from None
    return iter([[_as_node(each) for each in result if not _is_in_doctype(each, document)]])


def first(document: Document, path: str) -> Node | None:
    return next(chain.from_iterable(select(document, path)), None)


def value_of(node: Node, document: Document) -> str:
    if isinstance(node, str | Attribute | Gap):
        value = node if isinstance(node, str) else node.value
    elif is_element(node):
        value = etree.tostring(node, method="text", encoding="unicode", with_tail=False)
    else:
        value = node.text or ""
    if not value.isascii() and parsing.STAND_INS.search(value) and document.has_undecoded_bytes:
        return readable(parsing.STAND_INS.sub("\udcff", value))
    return value


def text_of(node: Node, document: Document) -> str:
    if isinstance(node, str):
        return markup.escape_text(value_of(node, document))
    if isinstance(node, Attribute):
        return readable(written_attribute(node, document)[2][1:-1])
    if isinstance(node, Gap):
        return readable(document.spelling_of(node))
    return readable(write(node, document.spellings))


def written_attribute(attribute: Attribute, document: Document) -> re.Match[str]:
    uri, _, local = attribute.key.removeprefix("{").rpartition("}")
    for found in markup.attributes_of(document.spellings[attribute.element].start):
        prefix, _, name = found[1].rpartition(":")
        if parsing.with_stand_ins(name) != local or bool(prefix) != bool(uri):
            continue
        scope = document.scope_of(attribute.element) if prefix else {}
        if not prefix or uri == RESERVED.get(prefix, scope.get(parsing.with_stand_ins(prefix))):
            return found
    raise AssertionError("the tree holds an attribute that its start tag lacks")


def _search(document: Document, expression: Expression) -> list[Any]:
    """One `//` at a time: libxml2 would compare every match with every other to drop repeats."""
    found: list[Any] = [document.root]
    for start, end in pairwise([0, *expression.descents, len(expression.parts)]):
        search = document.namespaces.bind(["." if start else "", *expression.parts[start:end]])
        elements = {each: None for each in found if etree.iselement(each) and is_element(each)}
        outermost = (each for each in elements if elements.keys().isdisjoint(each.iterancestors()))
        found = [match for each in outermost for match in search(each)]
    return found


def _follow(document: Document, steps: tuple[Step, ...]) -> Iterator[Sequence[Node]]:
    tags = [document.namespaces.tags(step.name) if step.name else () for step in steps]
    if steps[-1].name is None:
        document.sweep()
    root, last = document.root, len(steps) - 1
    if (tags[0] != ("*",) and root.tag not in tags[0]) or (steps[0].position or 1) > 1:
        return
    if not last:
        yield [root]
        return
    due = [iter([root])]
    while due:
        parent, step = next(due[-1], None), steps[len(due)]
        if parent is None:
            due.pop()
        elif step.name is None:
            gaps = [Gap(parent, False), *(Gap(child, True) for child in parent)]
            yield [gap for gap in gaps if gap.value]
        elif step.name.is_attribute:
            yield _attributes(parent, tags[last])
        elif len(due) == last:
            yield document.children.find(parent, tags[last], step.position)
        else:
            due.append(iter(document.children.find(parent, tags[len(due)], step.position)))


def _attributes(element: Element, keys: tuple[str, ...]) -> list[Attribute]:
    # Unlike `get`, the list of keys leaves out the defaults of a DTD, as XPath does.
    present = [key for key in element.keys() if key in keys]  # noqa: SIM118
    return [Attribute(element, key, element.get(key, "")) for key in present]


def _as_node(result: Any) -> Node:
    if isinstance(result, tuple):
        return str(result[1])
    if not isinstance(result, etree._ElementUnicodeResult):
        node: Element = result
        return node
    holder = result.getparent()
    assert holder is not None
    if result.attrname:
        return Attribute(holder, result.attrname, str(result))
    return Gap(holder, result.is_tail)


def _is_in_doctype(result: Any, document: Document) -> bool:
    """libxml2 may stray into the internal subset, whose comments are no nodes in XPath."""
    is_remark = isinstance(result, etree._Comment | etree._ProcessingInstruction)
    return is_remark and result.getparent() is None and result not in document.spellings
