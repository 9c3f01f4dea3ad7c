"""Bytes to messages and back, and node paths. No I/O."""

from typing import Any

from quayline.formats.base import Format, Message
from quayline.plugins import Registry

__all__ = ["FORMATS", "Format", "Message"]

FORMATS: Registry[type[Format[Any]]] = Registry(
    "format",
    {
        "hl7": "quayline.formats.hl7:Hl7",
    },
)
