"""The values that go to a database, and the rows that come back, alike for every driver."""

import json
import math
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from types import NoneType
from typing import Any

from quayline.connections.base import Query
from quayline.errors import InvalidError, LimitError
from quayline.limits import Limits

Value = bool | int | float | bytes | str | None

# Even an empty row or value takes memory, so each counts for something.
_ROW_BYTES = 200
_VALUE_BYTES = 16
_ALWAYS_PLAIN = (str, int, NoneType, bytes)


def plain(value: Any) -> Value:
    if isinstance(value, _ALWAYS_PLAIN):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)  # JSON has no NaN or Infinity
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def bound(query: Query, mark: str) -> tuple[str, list[Value]]:
    """The SQL with the driver's mark, such as ? or ${}, for each value. And those values."""
    first, *rest = query.pieces
    if len(rest) != len(query.parameters):
        raise InvalidError("the SQL needs one value for each placeholder")
    marked = (f" {mark.format(number)} {piece}" for number, piece in enumerate(rest, 1))
    return first + "".join(marked), [plain(value) for value in query.parameters]


def too_large(limits: Limits) -> LimitError:
    return LimitError(
        f"the result is larger than the limit of {limits.message_bytes:,} bytes",
        remedy="select fewer rows or columns, or raise the setting limits.messageBytes",
    )


class Table:
    """Gathers one result's rows, and stops as soon as they pass the limit."""

    def __init__(self, limits: Limits) -> None:
        self.rows: list[dict[str, Value]] = []
        self._limits = limits
        self._columns: dict[str, None] = {}
        self._size = self._row_bytes = 0

    def name_columns(self, names: Iterable[str]) -> None:
        """A join can repeat a name. The second id is id_2, so that it hides nothing."""
        given = list(names)
        self._columns = {}
        for name in given:
            unique, number = name, 1
            while unique in self._columns or (number > 1 and unique in given):
                number += 1
                unique = f"{name}_{number}"
            self._columns[unique] = None
        self._row_bytes = _ROW_BYTES + _VALUE_BYTES * len(given)

    def add(self, row: Sequence[Any]) -> None:
        named: dict[str, Value] = {}
        self._size += self._row_bytes
        for name, given in zip(self._columns, row, strict=True):
            value = named[name] = given if type(given) in _ALWAYS_PLAIN else plain(given)
            if isinstance(value, str):
                self._size += len(value if value.isascii() else value.encode())
            elif isinstance(value, bytes):
                self._size += len(value)
        if self._size > self._limits.message_bytes:
            raise too_large(self._limits)
        self.rows.append(named)
