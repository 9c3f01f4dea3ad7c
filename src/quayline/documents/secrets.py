"""Takes passwords and keys out of a document for storage, and puts them back to run it."""

import copy
import re
from collections.abc import Iterator, Mapping
from typing import Any

from quayline.content import WITHHELD
from quayline.documents import KINDS
from quayline.documents.base import Json
from quayline.documents.connection import WebServiceConnection
from quayline.documents.library import Library
from quayline.documents.settings_tags import CONNECTOR, password_tag, with_variables
from quayline.errors import InvalidError
from quayline.validation import Leaf, leaves

_DECIDES_RECIPIENT = re.compile(
    r"(?i)(?:^|\.)(?:type|host\w*|port|user\w*|\w*url|\w*tls|security|clientId|headers?|secretIn"
    r"|connection|ignoreHostKey)(?:[.\[]|$)"
)
_FUNCTION = re.compile(r"nodes\[[^]]*\]\.functions\[[^]]*\](?=\.)")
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
    """The place of the connector or function that has a setting. Empty for a connection's."""
    return found[0] if (found := CONNECTOR.match(place) or _FUNCTION.match(place)) else ""


def password_uses(document: Json) -> Iterator[Leaf]:
    """The settings that hold a secret, or that send one through a tag."""
    for leaf in leaves(KINDS[document["kind"]], document):
        is_tagged = "outgoing" in leaf.checks and _PASSWORD_TAG.search(str(leaf.value))
        if is_tagged or (leaf.is_secret and leaf.value is not None):
            yield leaf


def decides_recipient(leaf: Leaf) -> bool:
    key = leaf.place.removeprefix(owner_of(leaf.place))
    return not leaf.is_secret and bool(_DECIDES_RECIPIENT.search(key))


def recipients(document: Json, library: Library) -> dict[str, dict[str, Any]]:
    """By owner: the settings that decide who gets its passwords, with references followed."""
    declared = KINDS[document["kind"]]
    found: dict[str, dict[str, Any]] = {}
    for leaf in leaves(declared, with_variables(declared, document, library)[0]):
        owner = owner_of(leaf.place)
        if (owner or document["kind"] != "channel") and decides_recipient(leaf):
            value: Any = str(leaf.value)
            if "webService" in leaf.checks:
                value = value, _route_of(library.objects.get(("connection", value)))
            found.setdefault(owner, {})[leaf.place.removeprefix(owner)] = value
    return found


def sending(leaf: Leaf, recipients_by_owner: Mapping[str, object]) -> object:
    """Which password goes where, and how."""
    owner = owner_of(leaf.place)
    return leaf.place.removeprefix(owner), leaf.value, recipients_by_owner.get(owner)


def _route_of(connection: object) -> object:
    if not isinstance(connection, WebServiceConnection):
        return None
    return (
        connection.url,
        connection.headers,
        connection.tls and connection.tls.ca,
        *connection.addresses(),
    )
