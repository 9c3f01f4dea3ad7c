"""The types that cross between scripts and Python. The prelude converts by the same keys."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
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
Moment = datetime | date
"""A time with its zone, or a day, which is the same in every zone."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Convert = Callable[[Call, Any], Any]


@dataclass(frozen=True)
class ScriptType:
    key: str
    shown: str
    """As TypeScript writes it."""
    to_python: Convert | None = None
    to_script: Convert | None = None
    shown_as_result: str = ""
    """If that differs, since the arguments decide which type it is."""


def _moment_to_python(call: Call, value: Any) -> Moment | str:
    """A time crosses as milliseconds, and a day as its year, month and day."""
    try:
        if isinstance(value, list):
            return date(*value)
        return value if isinstance(value, str) else _EPOCH + timedelta(milliseconds=value)
    except (OverflowError, ValueError):
        raise InvalidError("the date is not within the years 1 to 9999") from None


def _moment_to_script(call: Call, moment: Moment) -> int | list[int]:
    if isinstance(moment, datetime):
        return (moment - _EPOCH) // timedelta(milliseconds=1)
    return [moment.year, moment.month, moment.day]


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
    str | bytes: ScriptType("data", "string | Uint8Array", shown_as_result="any"),
    Message: ScriptType("message", "Message", Call.message, Call.hold),
    Body: ScriptType("body", "Message | string | Uint8Array | object", as_body),
    Moment | str: ScriptType("moment", "Date | string | number", _moment_to_python),
    Moment: ScriptType("date", "Date", _moment_to_python, _moment_to_script),
    None: ScriptType("void", "void"),
}


def script_type(annotation: Any) -> tuple[ScriptType, bool]:
    """The type, and whether null may stand in for it."""
    members = get_args(annotation)
    if nullable := NoneType in members:
        annotation = reduce(or_, [each for each in members if each is not NoneType])
    if annotation not in _TYPES:
        raise TypeError(f"{annotation} cannot cross between scripts and Python")
    return _TYPES[annotation], nullable
