"""Values that channels look up: text, a password or a table."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import Len, MaxLen

from quayline.content import Secret
from quayline.declarations import OneOf
from quayline.documents.base import Document
from quayline.errors import InvalidError, suggest

MOST_ROWS = 2_000_000
VALUE_KEYS = ("value", "rows")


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
        if self.value is None:
            remedy = f"give it one: quayline variable set {self.id} VALUE"
            raise InvalidError(f'the variable "{self.id}" has no value yet', remedy=remedy)
        return _as_text(self.value)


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
    rows: Annotated[tuple[Any, ...], MaxLen(MOST_ROWS)] = field(default=(), repr=False)
    """Each is a list of values in the columns' order, or a map from their names."""

    def __post_init__(self) -> None:
        if len({name.casefold() for name in self.columns}) < len(self.columns):
            raise InvalidError("two columns have one name", place="columns", remedy="rename one")
        object.__setattr__(self, "rows", tuple(map(self._row, range(len(self.rows)))))

    def _row(self, index: int) -> tuple[str, ...]:
        row = self.rows[index]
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
            index = self._indexes[key] = {row[key]: row for row in reversed(self.rows)}
        wanted, row = self.column(to_column, 1), index.get(value)
        return None if row is None else row[wanted]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name.casefold(): position for position, name in enumerate(self.columns)}

    @cached_property
    def _indexes(self) -> dict[int, dict[str, tuple[str, ...]]]:
        return {}


def _as_text(value: object) -> str:
    """YAML reads an empty cell as null, and true as no text."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


AnyVariable = Annotated[Variable, OneOf(lambda: [TextVariable, PasswordVariable, TableVariable])]
