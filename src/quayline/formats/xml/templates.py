"""Keeps a tag's value mere text wherever it stands in an XML template."""

import re
from collections.abc import Callable
from functools import lru_cache

from quayline.errors import NodeError
from quayline.formats.xml import markup

_CLOSED = re.compile(
    rf"(?:[^<]++|{markup.TAG}|{markup.COMMENT}|{markup.CDATA}|{markup.INSTRUCTION}"
    rf"|{markup.DOCTYPE})*+"
)
_IN_QUOTES = re.compile(rf"""<[^!"'][^"']*+(?:{markup.QUOTED}[^"']*+)*+(?:"[^"]*+|'[^']*+)""")
# The text on either side may be another tag's value, so the ends of a value are guarded too.
_COULD_END_CDATA = re.compile(r"\A(?=\]?>)|(?<=\]\])(?=>)|(?<=\])\Z")
_COULD_END_COMMENT = re.compile(r"\A(?=[->])|(?<=-)(?=-|\Z)")


def escape(value: str, before: str) -> str:
    return _escape_after(before)(markup.check_characters(value))


@lru_cache(maxsize=1024)
def _escape_after(before: str) -> Callable[[str], str]:
    unclosed = _CLOSED.sub("", before, count=1)
    if not unclosed:
        return markup.escape_text
    if unclosed.startswith("<![CDATA["):
        return _in_cdata
    if unclosed.startswith("<!--"):
        return _in_comment
    if _IN_QUOTES.fullmatch(unclosed):
        return _in_attribute
    cause = "a tag cannot stand for a name or for markup"
    raise NodeError(cause, remedy="put it in text or in an attribute's quotes, or mark it [raw]")


def _in_attribute(value: str) -> str:
    return markup.escape_attribute(value, "\"'")


def _in_cdata(value: str) -> str:
    return _COULD_END_CDATA.sub("]]><![CDATA[", value).replace("\r", "]]>&#13;<![CDATA[")


def _in_comment(value: str) -> str:
    return _COULD_END_COMMENT.sub(" ", value)
