"""A document twice over: lxml's tree to search, and its spelling to write. Edits change both."""

from collections.abc import Mapping
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

from lxml import etree

from quayline.errors import NodeError, ParseError
from quayline.formats.json.document_text import SPACE, bounds_of
from quayline.formats.xml import labels, markup, parsing
from quayline.formats.xml.children import ChildIndex
from quayline.formats.xml.namespaces import Namespaces, Scope, declaration
from quayline.formats.xml.parsing import Element
from quayline.formats.xml.spelling import Spelling, Spellings, is_element, spell, top_nodes, write
from quayline.limits import Limits


class Gap(NamedTuple):
    """The place for text just inside an element, or just after a node."""

    holder: Element
    is_tail: bool

    @classmethod
    def before(cls, node: Element) -> "Gap":
        previous = node.getprevious()
        return cls(parent_of(node), False) if previous is None else cls(previous, True)

    @classmethod
    def last_in(cls, element: Element) -> "Gap":
        last = next(reversed(element), None)
        return cls(element, False) if last is None else cls(last, True)

    @property
    def parent(self) -> Element:
        return parent_of(self.holder) if self.is_tail else self.holder

    @property
    def value(self) -> str:
        return (self.holder.tail if self.is_tail else self.holder.text) or ""


class Fragment(NamedTuple):
    """Checked content, ready to join the document."""

    wrapper: Element
    nodes: list[Element]
    head: str
    spellings: Spellings


def parent_of(node: Element) -> Element:
    parent = node.getparent()
    assert parent is not None
    return parent


class Document:
    def __init__(self, text: str, limits: Limits, prefixes: Mapping[str, str]) -> None:
        start, end = bounds_of(text)
        if markup.DECLARATION.match(text, first := len(text) - len(text[start:].lstrip(SPACE))):
            start = first
        self.root = parsing.parse(text[:end], limits, start=start)
        self.limits, self.prefixes = limits, prefixes
        self.children = ChildIndex()
        self.is_edited = False
        self._source = text[start:end]
        self._removed: dict[Element, None] = {}

    @cached_property
    def namespaces(self) -> Namespaces:
        return Namespaces(self.root, self.prefixes)

    @cached_property
    def label(self) -> str | None:
        return labels.declared(self._source[:4096])

    @cached_property
    def has_undecoded_bytes(self) -> bool:
        return bool(markup.ILLEGAL.search(self._source))

    @cached_property
    def spellings(self) -> Spellings:
        """Made on first use, so that reading values never pays for it."""
        self._head, spellings = spell(self._source, top_nodes(self.root))
        return spellings

    @cached_property
    def _doctype(self) -> str:
        return markup.doctype_of(self._source)

    def text(self) -> str:
        return self.text_with({}) if self.is_edited else self._source

    def text_with(self, replacements: Mapping[Element, str]) -> str:
        """The whole text, had some of the top nodes been written another way."""
        spellings, pieces = self.spellings, list[str]()
        for node in top_nodes(self.root):
            text = replacements[node] if node in replacements else write(node, spellings)
            pieces += text, spellings[node].tail
        return "".join([self._head, *pieces])

    def spelling_of(self, gap: Gap) -> str:
        spelling = self.spellings[gap.holder]
        return spelling.tail if gap.is_tail else spelling.text

    def scope_of(self, element: Element | None) -> Scope:
        if element is None:
            return {}
        scope = self.spellings[element].scope
        return element.nsmap if scope is None else scope

    def fragment(self, text: str, parent: Element | None) -> Fragment:
        """Content as it would read inside `parent`. Raises `NodeError` or `LimitError`."""
        declarations = "".join(declaration(*each) for each in self.scope_of(parent).items())
        around = f"{self._doctype}<content{declarations}>", "</content>"
        depth = 0 if parent is None else 1 + sum(1 for _ in parent.iterancestors())
        try:
            wrapper = parsing.parse(text, self.limits, around=around, depth=depth)
        except ParseError as error:
            place, remedy = f"the node, {error.place}", f"{error.remedy}, or use setValue for text"
            raise NodeError(error.cause, place=place, remedy=remedy, data=error.data) from None
        nodes = list(wrapper)
        head, spellings = spell(text, nodes)
        for node, spelling in spellings.items():
            spelling.scope = node.nsmap
        return Fragment(wrapper, nodes, head, spellings)

    def fill(
        self, gap: Gap, fragment: Fragment, *, keep: Literal["before", "after"] | None = None
    ) -> None:
        """Put content in a gap, whose text is dropped unless it is kept before or after."""
        namespaces, parent = self.namespaces, gap.parent
        old = self.spelling_of(gap), gap.value
        new = fragment.head, fragment.wrapper.text or ""
        self.set_text(gap, *([old, new] if keep == "before" else [new]))
        self.spellings.update(fragment.spellings)
        if fragment.nodes:
            namespaces.learn(fragment.wrapper)
            self._open(parent)
        for node in fragment.nodes:
            if gap.is_tail:
                gap.holder.addnext(node)
            else:
                parent.insert(0, node)
            self.children.note_added(parent, node)
            gap = Gap(node, True)
        if keep == "after":
            self.set_text(gap, (self.spelling_of(gap), gap.value), old)

    def set_content(self, element: Element, fragment: Fragment) -> None:
        self._empty(element)
        self.fill(Gap(element, False), fragment)

    def replace(self, node: Element, fragment: Fragment) -> None:
        self.fill(Gap(node, True), fragment, keep="after")
        self.remove(node)

    def remove(self, node: Element) -> None:
        """An empty comment keeps the node's place until `sweep`.

        Joining the texts on either side at once would copy an ever longer gap for each removal.
        """
        parent, marker = parent_of(node), etree.Comment("")
        self.spellings[marker] = Spelling(markup.SEAM, "", "", self.spellings.pop(node).tail)
        self.children.note_removed(parent, node)
        self._empty(node)
        marker.tail = node.tail
        parent.replace(node, marker)
        self._removed[marker] = None
        self.is_edited = True

    def sweep(self) -> None:
        """Join the texts that removed nodes stood between, before a path can see them."""
        markers, self._removed = self._removed, {}
        for first in [each for each in markers if each.getprevious() not in markers]:
            gap = Gap.before(first)
            texts = [(self.spelling_of(gap), gap.value)]
            for marker in [first, *takewhile(markers.__contains__, first.itersiblings())]:
                texts.append((self.spellings.pop(marker).tail, marker.tail or ""))
                gap.parent.remove(marker)
            self.set_text(gap, *texts)

    def set_start_tag(self, element: Element, tag: str, key: str) -> None:
        """Take a tag that differs from the old one in the attribute that lxml calls `key`."""
        alone = tag if tag.endswith("/>") else f"{tag[:-1]}/>"
        parsed = self.fragment(alone, element.getparent()).nodes[0]
        element.set(key, parsed.get(key, ""))
        self.spellings[element].start = tag
        self.is_edited = True

    def remove_attribute(self, element: Element, tag: str, key: str) -> None:
        self.spellings[element].start = tag
        del element.attrib[key]
        self.is_edited = True

    def set_text(self, gap: Gap, *texts: tuple[str, str]) -> None:
        """Each text is given as it is spelled, and as it reads."""
        spelling = self.spellings[gap.holder]
        spelled, value = texts[0]
        if len(texts) > 1:
            spelled = markup.close_seams(markup.SEAM.join(text for text, _ in texts))
            value = "".join(text for _, text in texts)
        if gap.is_tail:
            spelling.tail, gap.holder.tail = spelled, value if spelled else None
        else:
            spelling.text, gap.holder.text = spelled, value if spelled else None
            if spelled:
                self._open(gap.holder)
        self.is_edited = True

    def _open(self, element: Element) -> None:
        spelling = self.spellings[element]
        if not spelling.end:
            spelling.end = f"</{markup.name_of(spelling.start)}>"
            spelling.start = f"{spelling.start[:-2]}>"

    def _empty(self, node: Element) -> None:
        spellings = self.spellings
        self.children.forget(node)
        if is_element(node):
            for inner in node.iterdescendants():
                del spellings[inner]
                self.children.forget(inner)
                self._removed.pop(inner, None)
            del node[:]
