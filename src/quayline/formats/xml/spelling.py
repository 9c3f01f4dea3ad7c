"""How each node of a tree is written in the source, which lxml does not keep."""

import re
from dataclasses import dataclass

from quayline.formats.xml import markup
from quayline.formats.xml.namespaces import Scope
from quayline.formats.xml.parsing import Element

_GAP = rf"[^<]*+(?:(?:{markup.CDATA}|{markup.DOCTYPE})[^<]*+)*+"
_HEAD = re.compile(rf"(?:{markup.DECLARATION.pattern})?{_GAP}")
_TOKEN = re.compile(rf"({markup.TAG}|{markup.COMMENT}|{markup.INSTRUCTION})({_GAP})")


@dataclass(slots=True)
class Spelling:
    start: str
    """A start tag, or the whole of an empty-element tag, a comment or an instruction."""
    text: str
    end: str
    tail: str
    scope: Scope | None = None
    """For an added element, because lxml rewrites its prefixes when it joins a tree."""


Spellings = dict[Element, Spelling]


def is_element(node: Element) -> bool:
    return isinstance(node.tag, str)


def top_nodes(root: Element) -> list[Element]:
    return [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]


def spell(text: str, tops: list[Element]) -> tuple[str, Spellings]:
    """The text before the first of some sibling nodes, and the spelling of all within them."""
    head = _HEAD.match(text)
    assert head
    spellings: list[Spelling] = []
    unclosed: list[Spelling] = []
    for token in _TOKEN.finditer(text, head.end()):
        tag, gap = token.groups()
        if tag[1] == "/":
            closed = unclosed.pop()
            closed.end, closed.tail = tag, gap
        elif tag[-2] == "/" or tag[1] in "!?":
            spellings.append(Spelling(tag, "", "", gap))
        else:
            unclosed.append(Spelling(tag, gap, "", ""))
            spellings.append(unclosed[-1])
    nodes = [node for top in tops for node in top.iter()]
    return head[0], dict(zip(nodes, spellings, strict=True))


def write(node: Element, spellings: Spellings) -> str:
    """A node without its tail."""
    pieces: list[str] = []
    unclosed: list[tuple[Element, Spelling]] = []
    for each in node.iter():
        parent = each.getparent()
        while unclosed and unclosed[-1][0] is not parent:
            closed = unclosed.pop()[1]
            pieces += closed.end, closed.tail
        spelling = spellings[each]
        pieces += spelling.start, spelling.text
        unclosed.append((each, spelling))
    for _, closed in reversed(unclosed):
        pieces += closed.end, closed.tail
    pieces.pop()
    text = "".join(pieces)
    return markup.close_seams(text) if markup.SEAM in text else text
