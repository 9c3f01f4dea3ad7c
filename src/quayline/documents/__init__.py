"""What users save, and the rules of its shape."""

from typing import Any

from quayline.documents.alert import Alert
from quayline.documents.base import Json
from quayline.documents.channel import Channel
from quayline.documents.connection import AnyConnection
from quayline.documents.published import PublishedFunctions
from quayline.documents.variable import AnyVariable
from quayline.errors import InvalidError, suggest

KINDS: dict[str, Any] = {
    "variable": AnyVariable,
    "connection": AnyConnection,
    "function": PublishedFunctions,
    "channel": Channel,
    "alert": Alert,
}
"""Each kind may refer to those above it."""


def kind_of(document: Json) -> str:
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        cause = "this key is missing" if kind is None else "unknown kind"
        data = kind if isinstance(kind, str) else ""
        raise InvalidError(cause, place="kind", remedy=suggest(data, KINDS), data=data)
    return kind
