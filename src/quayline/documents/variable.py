"""Values that channels look up: text, a password or a table."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import Len, MaxLen

from quayline.content import Secret
from quayline.declarations import OneOf
from quayline.documents.base import Document
from quayline.errors import InvalidError, UnavailableError, suggest

MOST_ROWS = 2_000_000
VALUE_KEYS = ("value", "rows")
FLAG_KEYS = ("local", "holdsNoPatientData")


@dataclass(frozen=True, kw_only=True)
class Variable(Document):
    EXAMPLE: ClassVar = {
        "kind": "variable",
        "id": "sex-codes",
        "type": "table",
        "columns": ["hl7", "fhir"],
        "rows": [["F", "female"], ["M", "male"]],
    }

    kind: Literal["variable"]
    type: str
    local: bool = False
    """The value belongs to this engine: export leaves it out, and apply does not replace it."""
    holds_no_patient_data: bool = False
    """Lets assistants read the value. Only a person can set this."""


@dataclass(frozen=True, kw_only=True)
class TextVariable(Variable):
    """Text for scripts, tags and settings, as {v:id}."""

    type: Literal["text"]
    value: str | bool | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        self.require_value()
        return _as_text(self.value)

    def require_value(self) -> None:
        if self.value is None:
            raise _unset(self.id, f"set {self.id} VALUE")


@dataclass(frozen=True, kw_only=True)
class PasswordVariable(Variable):
    """A password for connectors and outgoing calls, as {v-pass:id}. Scripts cannot read it."""

    type: Literal["password"]
    value: Secret | None = None


@dataclass(frozen=True, kw_only=True)
class TableVariable(Variable):
    """A table of codes."""

    type: Literal["table"]
    columns: Annotated[tuple[str, ...], Len(1, 1000)]
    """The columns' names."""
    rows: Annotated[tuple[Any, ...], MaxLen(MOST_ROWS)] | None = field(default=None, repr=False)
    """Each is a list of values in the columns' order, or a map from their names."""

    def __post_init__(self) -> None:
        if len({name.casefold() for name in self.columns}) < len(self.columns):
            raise InvalidError("two columns have one name", place="columns", remedy="rename one")
        if self.rows is not None:
            object.__setattr__(self, "rows", tuple(starmap(self._row, enumerate(self.rows))))

    def require_value(self) -> None:
        """Rows that a file left out must not pass for an empty table."""
        if self.rows is None:
            raise _unset(self.id, f"import {self.id} FILE")

    def _row(self, index: int, row: Any) -> tuple[str, ...]:
        if type(row) is list and len(row) == len(self.columns) and {*map(type, row)} == {str}:
            return tuple(row)
        if isinstance(row, dict) and row.keys() <= set(self.columns):
            row = [row.get(name) for name in self.columns]
        fits = isinstance(row, list | tuple) and len(row) == len(self.columns)
        if not fits or any(isinstance(cell, dict | list) for cell in row):
            remedy = f"give a list of {len(self.columns)} values, or a map from the columns' names"
            cause = "this row does not fit the columns"
            raise InvalidError(cause, place=f"rows[{index}]", remedy=remedy)
        return tuple(map(_as_text, row))

    def column(self, name: str | None, usual: int) -> int:
        """A column's position, by its name in any letter case."""
        if name is None:
            return min(usual, len(self.columns) - 1)
        if (position := self._positions.get(name.casefold())) is None:
            cause = f'the table "{self.id}" has no such column'
            raise InvalidError(cause, remedy=suggest(name, self.columns), data=name)
        return position

    def look_up(self, value: str, from_column: str | None, to_column: str | None) -> str | None:
        """From the first row that matches exactly."""
        key = self.column(from_column, 0)
        if (index := self._indexes.get(key)) is None:
            index = self._indexes[key] = {row[key]: row for row in reversed(self.rows or ())}
        wanted, row = self.column(to_column, 1), index.get(value)
        return None if row is None else row[wanted]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name.casefold(): position for position, name in enumerate(self.columns)}

    @cached_property
    def _indexes(self) -> dict[int, dict[str, tuple[str, ...]]]:
        return {}


def _unset(variable_id: str, command: str) -> UnavailableError:
    """It is no fault of the message at hand, so that waits."""
    remedy = f"give it one: quayline variable {command}"
    return UnavailableError(f'the variable "{variable_id}" has no value yet', remedy=remedy)


def rows_for(columns: Any, old_columns: list[Any], rows: list[Any]) -> list[Any]:
    """Stored rows under new columns. Each value follows its column's name, if that has moved."""
    if columns == old_columns or not isinstance(columns, list):
        return rows
    new, old = ([str(name).casefold() for name in each] for each in (columns, old_columns))
    if len(new) == len(old) and all(old.index(n) == at for at, n in enumerate(new) if n in old):
        positions = list(range(len(old)))
    elif set(new) <= set(old):
        positions = [old.index(name) for name in new]
    else:
        cause = "the stored rows have other columns"
        remedy = "rename, reorder or drop columns in separate saves, or import the table again"
        raise InvalidError(cause, place="columns", remedy=remedy)
    listed = (
        [row.get(str(name)) for name in old_columns] if isinstance(row, dict) else row
        for row in rows
    )
    return [[row[at] for at in positions] for row in listed]


def _as_text(value: object) -> str:
    """YAML reads an empty cell as null, and true as no text."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


AnyVariable = Annotated[Variable, OneOf(lambda: [TextVariable, PasswordVariable, TableVariable])]
