"""Copies a node with all that is in it, within a message or from one to another."""

import re

from quayline.errors import NodeError
from quayline.formats import Message
from quayline.formats.delimited.message import DelimitedMessage

_ELEMENT = re.compile(r"<([^\s<>/!?]+)")


def copy_node(origin: Message, from_path: str, message: Message, to_path: str) -> None:
    if origin.format.name != message.format.name or not origin.get_count(from_path):
        # Nothing to copy empties a node that is there, and makes none.
        if (value := origin.get_value(from_path)) or message.get_count(to_path):
            message.set_value(to_path, value)
    elif origin.format.name == "xml":
        _copy_xml(origin, from_path, message, to_path)
    elif isinstance(origin, DelimitedMessage) and isinstance(message, DelimitedMessage):
        message.set_node(to_path, _respelled(origin.get_node(from_path), origin, message))
    else:
        message.set_node(to_path, origin.get_node(from_path))


def _copy_xml(origin: Message, from_path: str, message: Message, to_path: str) -> None:
    """An element's text holds its own name, which must become that of the one it is copied to."""
    node, value = origin.get_node(from_path), origin.get_value(from_path)
    theirs = _ELEMENT.match(node)
    if not theirs or re.fullmatch(r"<[^<=]*>(?:[^<]*</[^<]*)?", node):
        message.set_value(to_path, value)
        return
    if not message.get_count(to_path):
        message.set_value(to_path, "")
    if ours := _ELEMENT.match(message.get_node(to_path)):
        rest = re.sub(r"</[^<]*\Z", lambda _: f"</{ours[1]}>", node[theirs.end() :])
        message.set_node(to_path, ours[0] + rest)
    else:
        message.set_value(to_path, value)


def _delimiters(message: DelimitedMessage) -> tuple[str, ...]:
    """Outermost first. One that the message does without is empty."""
    return message.syntax.field, message.syntax.repetition, *message.syntax.inner


def _respelled(node: str, origin: DelimitedMessage, message: DelimitedMessage) -> str:
    """A template's message need not have the sender's delimiters."""
    theirs, ours = _delimiters(origin), _delimiters(message)
    if theirs == ours or origin.syntax.tag_of(node) in origin.syntax.headers:
        return node
    encoding = origin.format.encoding_of(origin.to_text()[:4096])

    def respell(text: str, depth: int) -> str:
        if depth == len(theirs):
            return message.syntax.escape(origin.syntax.unescape(text, lambda: encoding))
        parts = origin.syntax.split(text, theirs[depth]) if theirs[depth] else [text]
        if len(parts) > 1 and not ours[depth]:
            raise NodeError("this message lacks a delimiter for that", remedy="copy its parts")
        return ours[depth].join(respell(part, depth + 1) for part in parts)

    return respell(node, 0)
