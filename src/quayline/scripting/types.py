"""The types that cross between scripts and Python. The prelude converts by the same keys."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_
from types import NoneType
from typing import Any, NewType, get_args

from quayline.errors import InvalidError
from quayline.formats import Message
from quayline.scripting.call import Body, Call

JsonText = NewType("JsonText", str)
"""Any value that JSON can hold. Scripts see the value, and Python its text."""
Record = dict[str, Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Convert = Callable[[Call, Any], Any]


@dataclass(frozen=True)
class ScriptType:
    key: str
    shown: str
    """As TypeScript writes it."""
    to_python: Convert | None = None
    to_script: Convert | None = None


def _moment(call: Call, value: Any) -> Any:
    try:
        return value if isinstance(value, str) else _EPOCH + timedelta(milliseconds=value)
    except OverflowError:
        raise InvalidError("the date is not within the years 1 to 9999") from None


def as_body(call: Call, value: Any) -> Any:
    return call.message(value) if isinstance(value, int) else value


_TYPES: dict[Any, ScriptType] = {
    str: ScriptType("string", "string"),
    int: ScriptType("integer", "number"),
    float: ScriptType("number", "number"),
    bool: ScriptType("boolean", "boolean"),
    list[str]: ScriptType("strings", "string[]"),
    object: ScriptType("text", "any"),
    JsonText: ScriptType("json", "any"),
    Record: ScriptType("record", "Record<string, any>"),
    list[Record]: ScriptType("records", "Record<string, any>[]"),
    str | Record: ScriptType("record", "any"),
    bytes: ScriptType("bytes", "Uint8Array"),
    str | bytes: ScriptType("data", "string | Uint8Array"),
    Message: ScriptType("message", "Message", Call.message, Call.hold),
    Body: ScriptType("body", "Message | string | Uint8Array", as_body),
    datetime | str: ScriptType("moment", "Date | string", _moment),
    datetime: ScriptType(
        "date", "Date", _moment, lambda _, moment: (moment - _EPOCH) // timedelta(milliseconds=1)
    ),
    None: ScriptType("void", "void"),
}


def script_type(annotation: Any) -> tuple[ScriptType, bool]:
    """The type, and whether null may stand in for it."""
    members = get_args(annotation)
    if NoneType in members:
        return _TYPES[reduce(or_, [each for each in members if each is not NoneType])], True
    return _TYPES[annotation], False
