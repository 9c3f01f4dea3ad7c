"""A list of named tuples that crosses between processes quickly."""

from collections.abc import Iterable
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

T = TypeVar("T", bound=tuple[Any, ...])


class Records(list[T]):
    """It is pickled in columns, with no Python call for each record, and arrives as a list."""

    def __reduce__(self) -> tuple[Any, ...]:
        runs = [(kind, list(zip(*run, strict=True))) for kind, run in groupby(self, type)]
        return _from_columns, (runs,)


def _from_columns(runs: Iterable[tuple[type[T], list[tuple[Any, ...]]]]) -> list[T]:
    records: list[T] = []
    for kind, columns in runs:
        records += map(partial(tuple.__new__, kind), zip(*columns, strict=True))
    return records
