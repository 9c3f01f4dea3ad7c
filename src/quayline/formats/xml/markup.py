"""XML's lexical forms, and text made safe to stand among them."""

import re
from collections.abc import Iterator

from quayline.errors import NodeError

LOCAL_NAME = r"[^\x00-@\[-^`{-\xbf][^\x00-,/:-@\[-^`{-\xb6]*+"
NAME = rf"(?:{LOCAL_NAME}:)?{LOCAL_NAME}"
QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
COMMENT = r"<!--(?s:.*?)-->"
INSTRUCTION = r"<\?(?s:.*?)\?>"
CDATA = r"<!\[CDATA\[(?s:.*?)\]\]>"
TAG = rf"""<[^!?<>"'][^<>"']*+(?:{QUOTED}[^<>"']*+)*+>"""
_SUBSET = rf"""\[(?:[^\]"'<]++|{QUOTED}|{COMMENT}|{INSTRUCTION}|<(?!!--|\?))*+\]"""
DOCTYPE = rf"""<!DOCTYPE(?:[^\["'>]++|{QUOTED}|{_SUBSET})*+>"""
DECLARATION = re.compile(r"<\?xml\s[^<>]*+>")
ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SEAM = "\x00"
"""Marks where two texts have come together. No document can hold it."""

_SPACE = r"[ \t\r\n]"
_TAG_NAME = re.compile(r"</?([^ \t\r\n/>]*+)")
_ATTRIBUTE = re.compile(rf"{_SPACE}++([^ \t\r\n=]++){_SPACE}*+={_SPACE}*+({QUOTED})")
_BEFORE_DOCTYPE = re.compile(rf"(?:[^<]++|{COMMENT}|{INSTRUCTION})*+({DOCTYPE})?")
_TOKEN = re.compile(rf"(?P<tag>{TAG})|{COMMENT}|{CDATA}|{INSTRUCTION}|{DOCTYPE}|<(?s:.*)")
_STRAY_AMPERSAND = re.compile(rf"&(?!(?:{NAME}|#[0-9]++|#x[0-9a-fA-F]++);)")
_HOLDS_MARKUP = re.compile(rf"<(?:[!?]|{LOCAL_NAME})")
_CDATA_END_AT_SEAM = re.compile(r"(\]\x00*+\]\x00++|\]\x00++\])>")
_LINE_END_AT_SEAM = re.compile(r"\r\x00++\n")


def name_of(tag: str) -> str:
    found = _TAG_NAME.match(tag)
    assert found
    return found[1]


def attributes_of(tag: str) -> Iterator[re.Match[str]]:
    """Each attribute with the spaces before it. The groups are its name and its quoted value."""
    at = 1 + len(name_of(tag))
    while found := _ATTRIBUTE.match(tag, at):
        yield found
        at = found.end()


def with_attributes(tag: str, attributes: str) -> str:
    """A start tag with more attributes after its last."""
    end = len(tag.removesuffix(">").removesuffix("/").rstrip(" \t\r\n"))
    return f"{tag[:end]}{attributes}{tag[end:]}"


def doctype_of(text: str) -> str:
    found = _BEFORE_DOCTYPE.match(text)
    return (found and found[1]) or ""


def without_declaration(node: str) -> str:
    """Lets the whole of one message be a node of another."""
    found = DECLARATION.match(node)
    return node[found.end() :].strip(" \t\r\n") if found else node


def tags_of(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each tag, with the change that it makes to the depth."""
    for found in _TOKEN.finditer(text):
        if tag := found["tag"]:
            yield found, -1 if tag[1] == "/" else int(tag[-2] != "/")


def sole_element(content: str) -> str | None:
    """The local name of the one element that is all of the content, but for spaces."""
    text, depth = content.strip(" \t\r\n"), 0
    if text.startswith("<") and not text.startswith(("<!", "<?")):
        for found, change in tags_of(text):
            if not (depth := depth + change):
                return name_of(text).rpartition(":")[2] if found.end() == len(text) else None
    return None


def check_characters(text: str) -> str:
    if found := ILLEGAL.search(text):
        raise NodeError(
            "XML cannot hold this character, even escaped",
            place=f"offset {found.start()}",
            remedy="remove it, or encode the value as Base64",
            data=found[0],
        )
    return text


def escape_text(value: str) -> str:
    return _without_tags(check_characters(value).replace("&", "&amp;")).replace("\r", "&#13;")


def escape_attribute(value: str, quotes: str) -> str:
    """A reader turns a tab or a line break in an attribute into a space, unless it is escaped."""
    text = escape_text(value).replace("\n", "&#10;").replace("\t", "&#9;")
    return _without_quotes(text, quotes)


def confine_content(node: str) -> str:
    """Markup stays as it is, to be checked. In mere text, stray marks are escaped."""
    if _HOLDS_MARKUP.search(check_characters(node)):
        return node
    return _STRAY_AMPERSAND.sub("&amp;", node).replace("<", "&lt;").replace("]]>", "]]&gt;")


def confine_attribute(node: str, quote: str) -> str:
    text = _STRAY_AMPERSAND.sub("&amp;", check_characters(node)).replace("<", "&lt;")
    return _without_quotes(text, quote)


def close_seams(text: str) -> str:
    """Joins texts so that each still reads as it did alone."""
    text = _LINE_END_AT_SEAM.sub("\r&#10;", _CDATA_END_AT_SEAM.sub(r"\1&gt;", text))
    return text.replace(SEAM, "")


def _without_tags(text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;")


def _without_quotes(text: str, quotes: str) -> str:
    for quote in quotes:
        text = text.replace(quote, "&quot;" if quote == '"' else "&apos;")
    return text
