"""Reads a polled row: a column by its name, the row as a message, and a digest to know it by."""

import base64
import hashlib
import json
import marshal
from typing import Any

from quayline.errors import InvalidError
from quayline.formats import Format, charsets
from quayline.formats.textual import TextFormat

Row = dict[str, Any]

_JSON = json.JSONEncoder(ensure_ascii=False, default=lambda data: base64.b64encode(data).decode())


def as_json(value: Any) -> bytes:
    return charsets.encode(_JSON.encode(value), "utf-8")


def digest(value: Any) -> str:
    """Version 2 of marshal's format writes equal values alike, and is far quicker than JSON."""
    return hashlib.sha256(marshal.dumps(value, 2)).hexdigest()[:32]


def value_of(row: Row, column: str) -> Any:
    return row[name_of(row, column)]


def name_of(row: Row, column: str) -> str:
    """Databases differ in the letter case that they give to names."""
    if (name := column.strip('"`[]')) in row:
        return name
    for each in row:
        if each.casefold() == name.casefold():
            return each
    raise InvalidError(f"the query gives no column named {name}", remedy="add it to the SELECT")


def as_message(row: Row, column: str | None, message_format: Format[Any]) -> bytes:
    value = _JSON.encode(row) if column is None else value_of(row, column)
    if isinstance(value, bytes):
        return value
    text = "" if value is None else str(value)
    if isinstance(message_format, TextFormat):
        return message_format.from_sample(text)
    return charsets.encode(text, "utf-8")
