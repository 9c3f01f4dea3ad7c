"""Has lxml check a document and build its tree, loading nothing from outside the text."""

import re
from functools import lru_cache

from lxml import etree

from quayline.errors import LimitError, ParseError, QuaylineError
from quayline.formats.json.document_text import place_of
from quayline.formats.xml import markup
from quayline.limits import Limits

Element = etree._Element

STAND_INS = re.compile("[\U000ef800-\U000effff]")
"""Unassigned characters that stand in the tree for bytes which did not decode."""

_UNDECODED = re.compile("[\ud800-\udfff]")
_ENDS_EARLY = "the XML ends too soon", "check that the whole document was sent"
_STRAY_MARK = "a name is due here", "in text, write & as &amp; and < as &lt;"
_NAMESPACE = re.compile(r"""(\sxmlns(?::[\w.-]++)?\s*+=\s*+)("[^"<]*+"|'[^'<]*+')""")
_NOT_IN_URI = re.compile(r"[ \t\r\n\\]|(?![\x00-\x7f])\w")
# libxml2's own messages quote the document, so its codes are put in our words.
_FAULTS = {
    "DOCUMENT_EMPTY": ("no element starts here", "check that the message is XML"),
    "DOCUMENT_END": ("text follows the root element", "send one document in each message"),
    "TAG_NAME_MISMATCH": ("this end tag is not that of the open element", "close each in turn"),
    "NOT_FINISHED": _ENDS_EARLY,
    "NAME_REQUIRED": _STRAY_MARK,
    "SEMICOL_MISSING": ("a reference lacks its semicolon", _STRAY_MARK[1]),
    "LT_IN_ATTRIBUTE": ("an attribute holds <", "close its quotes, or write < as &lt;"),
    "ATTRIBUTE_REDEFINED": ("an attribute is given twice", "remove one"),
    "ATTRIBUTE": ("an attribute needs a value in quotes", 'write it like name="value"'),
    "UNDECLARED_ENTITY": (
        "this entity is not defined in the document, and external ones are never loaded",
        "write the character itself, or a reference such as &#160;",
    ),
    "INVALID_CHAR": ("XML cannot hold this character", "remove it, or check the character set"),
    "RESERVED_XML_NAME": ("an XML declaration stands after the start", "move it to the top"),
    "UNDEFINED_NAMESPACE": ("a prefix is not declared", "add its xmlns attribute"),
    "NS_URI": ("a namespace's name is no URI", "percent-encode its quotes and brackets"),
    "ID_": ("an ID is repeated or is no name", "give each element its own"),
    "HYPHEN_IN_COMMENT": ("a comment holds two hyphens in a row", "put a space between them"),
}


def parse(
    text: str, limits: Limits, *, start: int = 0, around: tuple[str, str] = ("", ""), depth: int = 0
) -> Element:
    """The root of `text[start:]`, or of the element that `around` wraps it in at that depth."""
    opening, closing = around
    whole = f"{opening}{text[start:]}{closing}"
    root, faults = _read(whole, recover=False)
    if faults and _is_about_a_uri(faults[0]):
        # It is well formed to write xmlns:schemaLocation="urn:hl7-org:v3 CDA.xsd". But libxml2
        # overlooks some faults after such a one, so a copy without it is what gets judged.
        root, faults = _read(whole, recover=True)
        if not (faults := [fault for fault in faults if not _is_about_a_uri(fault)]):
            whole = _with_sound_uris(whole)
            faults = _read(whole, recover=False)[1]
    for fault in faults:
        if "depth in document" in fault.message:
            raise _too_deep(text, limits, depth)
        at = start + _offset(whole, fault.line, fault.column) - len(opening)
        raise _explained(fault, text, min(max(at, 0), len(text)))
    if root is None:
        raise ParseError("the XML is not well formed", place=place_of(text, start))
    if not opening:
        _check_entities(root, text)
    room = limits.nesting - depth + bool(opening)
    if whole.count("<") > room and _is_deeper(root, room):
        raise _too_deep(text, limits, depth)
    return root


def with_stand_ins(text: str) -> str:
    return _UNDECODED.sub(lambda found: chr(ord(found[0]) - 0xD800 + 0xEF800), text)


def too_many_nodes() -> LimitError:
    cause = "a step of a path would hold more than ten million nodes, or the path is too long"
    return LimitError(cause, remedy="split the document with formatOptions.splitBy")


def _read(text: str, *, recover: bool) -> tuple[Element | None, list[etree._LogEntry]]:
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities="internal",
        load_dtd=False,
        huge_tree=True,
        recover=recover,
    )
    try:
        root = etree.fromstring(_utf8(text) or b" ", parser)
    except etree.XMLSyntaxError:
        root = None
    # lxml itself overlooks an error that a warning follows, and then drops an unknown entity.
    return root, list(parser.error_log.filter_from_errors())


def _is_about_a_uri(fault: etree._LogEntry) -> bool:
    return "NS_URI" in fault.type_name


def _with_sound_uris(text: str) -> str:
    """Of the same length, so that offsets hold."""
    return _NAMESPACE.sub(lambda found: found[1] + _NOT_IN_URI.sub("/", found[2]), text)


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return with_stand_ins(text).encode()


def _offset(text: str, line: int, column: int) -> int:
    """libxml2 ends lines at line feeds only."""
    return len(text) - len(text.split("\n", max(line - 1, 0))[-1]) + column - 1


def _explained(fault: etree._LogEntry, text: str, at: int) -> QuaylineError:
    place, code = place_of(text, at), fault.type_name
    if "RESOURCE_LIMIT" in code or "ENTITY_LOOP" in code:
        cause = "entities expand to many times the size of the document, or without end"
        return LimitError(cause, place=place, remedy="write their text out")
    known = (words for part, words in _FAULTS.items() if part in code)
    cause, remedy = next(known, ("the XML is not well formed", "check the markup there"))
    return ParseError(cause, place=place, remedy=remedy, data=fault.message)


def _check_entities(root: Element, text: str) -> None:
    """An element that an entity brings has no text of its own in the document to edit."""
    subset = root.getroottree().docinfo.internalDTD
    if subset is not None and any("<" in (each.content or "") for each in subset.iterentities()):
        raise ParseError(
            "an entity holds markup",
            place=place_of(text, text.find("<!DOCTYPE")),
            remedy="write the markup out where it is used",
        )


@lru_cache(maxsize=512)
def _reaches(depth: int) -> etree.XPath:
    return etree.XPath(f"boolean({'/*' * depth})")


def _is_deeper(root: Element, depth: int) -> bool:
    try:
        return bool(_reaches(depth + 1)(root))
    except etree.XPathEvalError:
        raise too_many_nodes() from None


def _too_deep(text: str, limits: Limits, depth: int) -> LimitError:
    for found, change in markup.tags_of(text):
        if change >= 0 and depth >= limits.nesting:
            return limits.too_deep(place_of(text, found.start()))
        depth += change
    return limits.too_deep()
