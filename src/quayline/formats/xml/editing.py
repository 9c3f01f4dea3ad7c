"""Sets, adds and removes the nodes of a document."""

import re

from quayline.errors import NodeError, ParseError
from quayline.formats.json.document_text import SPACE
from quayline.formats.xml import creating, markup
from quayline.formats.xml.creating import Leaf
from quayline.formats.xml.document import Document, Gap
from quayline.formats.xml.namespaces import RESERVED
from quayline.formats.xml.parsing import Element
from quayline.formats.xml.selecting import Attribute, Node, first, select, written_attribute
from quayline.formats.xml.spelling import is_element, write
from quayline.formats.xml.steps import Step, simple_ending
from quayline.formats.xml.xpath import Name

NEW_DOCUMENT = '<?xml version="1.0" encoding="UTF-8"?>\n<message/>'


class Editor:
    """Holds the document, because a change outside the root's content makes a new one."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @property
    def is_new(self) -> bool:
        """An empty `message` gives way to whatever root is set first."""
        root = self.document.root
        is_bare = root.tag == "message" and next(iter(root), None) is None
        return is_bare and write(root, self.document.spellings) == "<message/>"

    def reload(self, text: str) -> None:
        self.document = Document(text, self.document.limits, self.document.prefixes)

    def set(self, node: Node, leaf: Leaf) -> None:
        document = self.document
        if isinstance(node, str):
            raise computed()
        if isinstance(node, Attribute):
            found = written_attribute(node, document)
            document.set_start_tag(node.element, _with_value(found, leaf), node.key)
        elif isinstance(node, Gap):
            document.fill(node, document.fragment(leaf.content(), node.parent))
        elif not is_element(node):
            self.replace(node, _remark(node, leaf.text) if leaf.is_value else leaf.content())
        elif leaf.is_named(Name("", str(node.tag).rpartition("}")[2])):
            self.replace(node, leaf.content().strip(SPACE))
        else:
            document.set_content(node, document.fragment(leaf.content(), node))

    def create(self, path: str, leaf: Leaf) -> None:
        steps = simple_ending(path)
        for at in reversed(range(len(steps))):
            if not steps[at].parent_path:
                self._create_root(steps, leaf)
                return
            if (parent := first(self.document, steps[at].parent_path)) is not None:
                self._create_in(as_element(parent), steps[at:], path, leaf)
                return
        raise creating.cannot_create()

    def append(self, parent: Element, content: str) -> None:
        self.document.fill(
            Gap.last_in(parent), self.document.fragment(content, parent), keep="before"
        )

    def insert(self, node: Node, content: str, *, after: bool) -> None:
        document = self.document
        if isinstance(node, str | Attribute):
            raise NodeError("this node has no siblings in order", remedy="use setNode")
        if isinstance(node, Gap):
            gap, follows_text = node, after
        elif node.getparent() is None:
            text = write(node, document.spellings)
            document.fragment(content, None)
            self._rewrite({node: text + content if after else content + text})
            return
        else:
            gap, follows_text = Gap(node, True) if after else Gap.before(node), not after
        fragment = document.fragment(content, gap.parent)
        document.fill(gap, fragment, keep="before" if follows_text else "after")

    def remove(self, nodes: list[Node]) -> None:
        document, tops = self.document, dict[Element, str]()
        if any(isinstance(node, str) for node in nodes):
            raise computed()
        if any(node is document.root for node in nodes):
            raise NodeError("a document needs its root element", remedy="use message.discard()")
        # Backwards, so that a node goes before the element that holds it.
        for node in reversed(nodes):
            if isinstance(node, Attribute):
                found = written_attribute(node, document)
                tag = found.string[: found.start()] + found.string[found.end() :]
                document.remove_attribute(node.element, tag, node.key)
            elif isinstance(node, Gap):
                document.set_text(node, ("", ""))
            elif not isinstance(node, str) and node.getparent() is None:
                tops[node] = ""
            elif not isinstance(node, str):
                document.remove(node)
        if tops:
            self._rewrite(tops)

    def replace(self, node: Element, content: str) -> None:
        parent = node.getparent()
        fragment = self.document.fragment(content, parent)
        if parent is None:
            self._rewrite({node: content})
        else:
            self.document.replace(node, fragment)

    def _rewrite(self, replacements: dict[Element, str]) -> None:
        try:
            self.reload(self.document.text_with(replacements))
        except ParseError as error:
            cause = "a document has one root element, with only comments and instructions beside it"
            raise NodeError(cause, remedy="use addChild", data=error.cause) from None

    def _create_root(self, steps: tuple[Step, ...], leaf: Leaf) -> None:
        name = steps[0].name
        if not self.is_new or not name or name.is_attribute:
            cause = "the path does not start at the document's root element"
            raise NodeError(cause, remedy="start it with the root's name, or with /*")
        self.replace(self.document.root, creating.draft(self.document, None, steps, 0, leaf))

    def _create_in(self, parent: Element, steps: tuple[Step, ...], path: str, leaf: Leaf) -> None:
        document, step = self.document, steps[0]
        if step.name is None:
            self.append(parent, leaf.content())
            return
        if step.name.is_attribute:
            self._add_attribute(parent, step.name, leaf)
            return
        namesakes = document.children.find(parent, document.namespaces.tags(step.name), None)
        existing = len(namesakes)
        if step.conditions:
            own_path = steps[1].parent_path if len(steps) > 1 else path.rstrip()
            unnumbered = own_path.removesuffix(f"[{step.position}]")
            passing = {node for run in select(document, unnumbered) for node in run}
            existing = len(passing.intersection(namesakes))
        content = creating.draft(document, parent, steps, existing, leaf)
        if namesakes:
            self.insert(namesakes[-1], content, after=True)
        else:
            self.append(parent, content)

    def _add_attribute(self, element: Element, name: Name, leaf: Leaf) -> None:
        document = self.document
        old, scope = document.spellings[element].start, document.scope_of(element)
        spelled, declaration = document.namespaces.spell(name, scope)
        if found := next((one for one in markup.attributes_of(old) if one[1] == spelled), None):
            tag = _with_value(found, leaf)
        else:
            quote = '"'
            tag = markup.with_attributes(old, f'{declaration} {spelled}="{leaf.attribute(quote)}"')
        if declaration or spelled.partition(":")[0] == "xmlns":
            # A namespace changes what every name inside the element means.
            self.replace(element, tag + write(element, document.spellings)[len(old) :])
        else:
            prefix = Name.of(spelled).prefix
            uri = RESERVED.get(prefix) or scope[prefix] if prefix else ""
            document.set_start_tag(element, tag, f"{{{uri}}}{name.local}" if uri else name.local)


def as_element(node: Node) -> Element:
    if isinstance(node, str | Attribute | Gap) or not is_element(node):
        raise NodeError("only an element has children and attributes", remedy="name an element")
    return node


def computed() -> NodeError:
    return NodeError("the path gives a result, not a node", remedy="name an element or attribute")


def _with_value(attribute: re.Match[str], leaf: Leaf) -> str:
    tag, (start, end) = attribute.string, attribute.span(2)
    return f"{tag[: start + 1]}{leaf.attribute(tag[start])}{tag[end - 1 :]}"


def _remark(node: Element, value: str) -> str:
    """A comment or an instruction like this one, holding the value. Neither has escapes."""
    target = getattr(node, "target", None)
    if "?>" in value if target else "--" in f"{value}-":
        cause = "the value holds the mark that ends a comment or an instruction"
        raise NodeError(cause, remedy="put a space inside it")
    markup.check_characters(value)
    return f"<?{target} {value}?>" if target else f"<!--{value}-->"
