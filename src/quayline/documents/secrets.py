"""Takes passwords and keys out of a document for storage, and puts them back to run it."""

import copy
import re
from collections.abc import Iterator, Mapping
from typing import Any

from quayline.content import WITHHELD
from quayline.documents import KINDS
from quayline.documents.base import Json
from quayline.documents.library import Library
from quayline.documents.settings_tags import CONNECTOR, password_tag, with_variables
from quayline.errors import InvalidError
from quayline.validation import Leaf, leaves

_DECIDES_RECIPIENT = re.compile(
    r"(?i)(?:^|\.)(?:type|host\w*|port|user\w*|\w*url|\w*tls|security|clientId|headers?|secretIn"
    r"|connection|ignoreHostKey)(?:[.\[]|$)"
)
_PASSWORD_TAG = re.compile(r"(?i)\{(?:v|ws)-pass[\[:]")


def secret_leaves(document: Json) -> list[Leaf]:
    found = leaves(KINDS[document["kind"]], document)
    return [leaf for leaf in found if leaf.is_secret and leaf.value is not None]


def take_secrets(document: Json) -> dict[str, str]:
    """Gives those that are written out, and leaves in their place what says where they are."""
    given = {}
    for leaf in secret_leaves(document):
        value = leaf.value
        mark: str | Json = WITHHELD
        if (
            isinstance(value, dict)
            and isinstance(value.get("env"), str)
            and value.keys() <= {"env", "value"}
        ):
            value, mark = value.get("value", WITHHELD), {"env": value["env"]}
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise InvalidError("this is no password", place=leaf.place, remedy="write {env: NAME}")
        if value != WITHHELD and (mark != WITHHELD or not password_tag(value)):
            given[leaf.place], leaf.holder[leaf.key] = str(value), mark
    return given


def with_secrets(document: Json, secrets: Mapping[str, str]) -> Json:
    """A copy, ready to be checked. A secret that is not stored is left unset."""
    if document["kind"] == "variable" and document.get("type") != "password":
        return document  # a long table is not worth copying
    whole = copy.deepcopy(document)
    for leaf in secret_leaves(whole):
        if not password_tag(leaf.value):
            leaf.holder[leaf.key] = secrets.get(leaf.place)
    return whole


def owner_of(place: str) -> str:
    """The place of the connector that a setting belongs to. Empty for a connection's."""
    return found[0] if (found := CONNECTOR.match(place)) else ""


def password_uses(document: Json) -> Iterator[Leaf]:
    """The settings that hold a secret, or that send one through a tag."""
    for leaf in leaves(KINDS[document["kind"]], document):
        in_settings = document["kind"] != "channel" or owner_of(leaf.place)
        is_tagged = isinstance(leaf.value, str) and _PASSWORD_TAG.search(leaf.value)
        if (leaf.is_secret and leaf.value is not None) or (
            in_settings and leaf.checks and is_tagged
        ):
            yield leaf


def recipients(document: Json, library: Library) -> dict[str, dict[str, Any]]:
    """By owner: the settings that decide who gets its passwords, with variables filled in."""
    declared = KINDS[document["kind"]]
    found: dict[str, dict[str, Any]] = {}
    for leaf in leaves(declared, with_variables(declared, document, library)[0]):
        owner = owner_of(leaf.place)
        is_setting = owner or document["kind"] != "channel"
        if (
            is_setting
            and not leaf.is_secret
            and _DECIDES_RECIPIENT.search(leaf.place[len(owner) :])
        ):
            found.setdefault(owner, {})[leaf.place] = str(leaf.value)
    return found
