"""Drafts the elements and attributes that a path names but a document lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from quayline.errors import NodeError
from quayline.formats.xml import markup
from quayline.formats.xml.document import Document
from quayline.formats.xml.namespaces import Namespaces, Scope
from quayline.formats.xml.parsing import Element
from quayline.formats.xml.steps import Step
from quayline.formats.xml.xpath import Name

_MOST_SKIPPED = 1000
_MOST_NAMES = 100


@dataclass
class _Draft:
    name: Name
    attributes: dict[Name, str] = field(default_factory=dict)
    children: list["_Draft"] = field(default_factory=list)
    content: str = ""
    whole: str = ""
    """Markup that stands in place of all the rest."""

    def grow(self, steps: Sequence[Step], leaf: "Leaf") -> None:
        if not steps or not (name := steps[0].name):
            self.content, self.children = leaf.content(), []
            self.whole = self.content if not steps and leaf.is_named(self.name) else ""
        elif name.is_attribute:
            self.attributes[name] = leaf.attribute('"')
        else:
            step = steps[0]
            alike = [] if step.conditions else [one for one in self.children if one.name == name]
            added = _drafts(step, len(alike))
            self.children += added
            [*alike, *added][(step.position or 1) - 1].grow(steps[1:], leaf)

    def write(self, namespaces: Namespaces, scope: Scope) -> str:
        if self.whole:
            return self.whole
        name, declaration = namespaces.spell(self.name, scope)
        declarations, attributes = {declaration: None}, []
        for attribute, text in self.attributes.items():
            spelled, declaration = namespaces.spell(attribute, scope)
            declarations[declaration] = None
            attributes.append(f' {spelled}="{text}"')
        tag = "".join([name, *declarations, *attributes])
        content = self.content + "".join(child.write(namespaces, scope) for child in self.children)
        return f"<{tag}>{content}</{name}>" if content else f"<{tag}/>"


@dataclass(frozen=True)
class Leaf:
    """What is being set: a plain value, or a node as XML encodes it."""

    text: str
    is_value: bool
    is_content: bool = False
    """Whether it goes inside an element even if it has that element's name."""
    only_ascii: bool = False

    def content(self) -> str:
        if self.is_value:
            return self._narrowed(markup.escape_text(self.text))
        return markup.confine_content(markup.without_declaration(self.text))

    def attribute(self, quote: str) -> str:
        if self.is_value:
            return self._narrowed(markup.escape_attribute(self.text, quote))
        return markup.confine_attribute(self.text, quote)

    def is_named(self, name: Name) -> bool:
        may_replace = not self.is_value and not self.is_content
        return may_replace and markup.sole_element(self.content()) == name.local

    def _narrowed(self, text: str) -> str:
        return text.encode("ascii", "xmlcharrefreplace").decode() if self.only_ascii else text


def draft(
    document: Document, parent: Element | None, steps: Sequence[Step], existing: int, leaf: Leaf
) -> str:
    """New children of `parent`, of which `existing` already pass the first step's conditions."""
    _check_size(steps, existing)
    if steps[-1].name is None or not steps[-1].name.is_attribute:
        # Content that is sound alone cannot close the elements that are drafted round it.
        document.fragment(leaf.content(), parent)
    drafts = _drafts(steps[0], existing)
    if not drafts:
        raise cannot_create()
    drafts[-1].grow(steps[1:], leaf)
    scope = document.scope_of(parent)
    return "".join(each.write(document.namespaces, scope) for each in drafts)


def cannot_create() -> NodeError:
    cause = "nothing matches, and the path does not say what to create"
    return NodeError(cause, remedy="end it with names, positions and tests such as [@use='home']")


def _check_size(steps: Sequence[Step], existing: int) -> None:
    names = len(steps) + sum(len(each.names) for step in steps for each in step.conditions)
    if names > _MOST_NAMES:
        raise NodeError(
            f"the path has more than {_MOST_NAMES} names to create", remedy="use setNode"
        )
    if sum((step.position or 1) - 1 for step in steps) - existing > _MOST_SKIPPED:
        cause = f"the position is more than {_MOST_SKIPPED:,} past the last element"
        raise NodeError(cause, remedy="add the elements in order")


def _drafts(step: Step, existing: int) -> list[_Draft]:
    assert step.name
    count = (step.position or 1) - existing
    if step.name.local == "*":
        raise cannot_create()
    drafts = [_Draft(step.name) for _ in range(count)]
    for each in drafts:
        for names, value in step.conditions:
            each.grow([Step("", name) for name in names], Leaf(value, is_value=True))
    return drafts
