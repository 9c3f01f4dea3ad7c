"""Reads a polled row: a column by its name, the row as a message, and a digest to know it by."""

import base64
import hashlib
import json
import marshal
from collections.abc import Iterable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from quayline.errors import InvalidError, NodeError
from quayline.formats import Format, charsets
from quayline.formats.textual import TextFormat

Row = dict[str, Any]

_WIDEN = "it is kept in UTF-8: edit it, or set formatOptions.encoding to utf-8, and resubmit it"
_JSON = json.JSONEncoder(ensure_ascii=False, default=lambda data: base64.b64encode(data).decode())


class Messages(NamedTuple):
    bodies: list[bytes]
    unfit: list[tuple[InvalidError, bytes]]
    """Those outside the channel's character set, in UTF-8."""
    may_hold_batches: bool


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


def as_messages(rows: Sequence[Row], column: str | None, message_format: Format[Any]) -> Messages:
    """Of one query's rows."""
    if column is None or not rows:
        values: Iterable[Any] = map(_JSON.encode, rows)
    else:
        values = map(itemgetter(name_of(rows[0], column)), rows)
    is_text = isinstance(message_format, TextFormat)
    encode = message_format.from_sample if is_text else partial(charsets.encode, encoding="utf-8")
    messages, unfit = [], []
    for it in values:
        try:
            messages.append(it if type(it) is bytes else encode("" if it is None else str(it)))
        except NodeError as error:
            refusal = InvalidError(error.cause, place=error.place, remedy=_WIDEN)
            unfit.append((refusal, str(it).encode(errors="backslashreplace")))
    may_hold_batches = column is not None and not all(map(message_format.is_plain, messages))
    return Messages(messages, unfit, may_hold_batches)
