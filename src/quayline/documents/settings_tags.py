"""Fills in the tags that stand for a setting: {v:name}, and the password tags."""

import copy
import re
from dataclasses import replace
from typing import Any

from quayline.documents.base import DEFAULT_ZONE, Json
from quayline.documents.library import Library
from quayline.documents.variable import TextVariable
from quayline.errors import ExpressionError, InvalidError, QuaylineError
from quayline.expressions.tags import Tag, TagKind, compile_template, replace_tags
from quayline.validation import Leaf, leaves

CONNECTOR = re.compile(r"(?:source|nodes\[(?P<node>[^]]*)\])\.connector(?=\.)")
_SHARED_KEYS = ("kind", "id", "zone", "description", "type")
_MENTION = re.compile(r"\{(?:v|v-pass|ws-pass)[\[:]", re.IGNORECASE)


def password_tag(value: object) -> Tag | None:
    """The tag, if a secret setting is one tag that names a password. {v:name} serves too."""
    if not isinstance(value, str) or not _MENTION.match(value):
        return None
    try:
        template = compile_template(value)
    except ExpressionError:
        return None
    if len(template.parts) != 1 or not template.tags:
        return None
    [tag] = template.tags
    return tag if tag.is_password else replace(tag, kind=TagKind.VARIABLE_PASSWORD)


def with_variables(declared: Any, raw: Json, library: Library) -> tuple[Json, list[QuaylineError]]:
    """A copy of the document with its settings filled in, and what could not be."""
    if raw.get("kind") == "variable":
        return raw, []  # it has no settings, and a long table is not worth copying
    filled, problems = copy.deepcopy(raw), list[QuaylineError]()
    zone = str(raw.get("zone", DEFAULT_ZONE))
    is_all_settings = raw.get("kind") in ("connection", "alert")
    for leaf in leaves(declared, filled):
        in_settings = (
            leaf.place not in _SHARED_KEYS if is_all_settings else CONNECTOR.match(leaf.place)
        )
        if in_settings and isinstance(leaf.value, str) and _MENTION.search(leaf.value):
            try:
                leaf.holder[leaf.key] = _filled(leaf, library, zone)
            except QuaylineError as error:
                problems.append(error.within(leaf.place))
    return filled, problems


def _filled(leaf: Leaf, library: Library, zone: str) -> Any:
    if leaf.is_secret:
        tag = password_tag(leaf.value)
        secret = library.password(tag, zone) if tag else None
        return leaf.value if tag is None else secret and secret.expose()
    is_template = bool({"template", "outgoing"} & {*leaf.checks})
    # In a body or a statement a variable is a value like any other, escaped for each message.
    is_path = bool({"folder", "remoteFolder"} & {*leaf.checks})
    if {"script", "statement"} & {*leaf.checks} or (is_template and not is_path):
        return leaf.value

    def fixed_text(tag: Tag) -> str | None:
        if tag.is_password and not is_template:
            cause = "a password can stand only in a secret setting, or in what is sent"
            raise InvalidError(cause, remedy="use a text variable")
        if tag.kind is not TagKind.VARIABLE:
            return None
        text = tag.settle(library.find(TextVariable, tag.path, zone).text)
        return text.replace("{", "{OPEN_BRACE}") if is_template else text

    return replace_tags(leaf.value, fixed_text)
