"""What users save, and the rules of its shape."""

from typing import Any

from quayline.documents.alert import Alert
from quayline.documents.channel import Channel
from quayline.documents.connection import AnyConnection
from quayline.documents.published import PublishedFunctions
from quayline.documents.variable import AnyVariable

KINDS: dict[str, Any] = {
    "variable": AnyVariable,
    "connection": AnyConnection,
    "function": PublishedFunctions,
    "channel": Channel,
    "alert": Alert,
}
"""Each kind may refer to those above it."""
