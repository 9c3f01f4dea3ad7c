"""Has one statement do the work of many alike.

Each costs an answer from PostgreSQL, or in SQLite a fight with other threads for Python's lock.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from quayline.storage.database import Row, Statements

_SIZES = (64, 16, 8, 4, 2)
_INSERT = re.compile(r"(INSERT INTO \w+ VALUES )(\([?, ]+\))")
_DELETE = re.compile(r"(DELETE FROM \w+ WHERE \w+) = \?")


def in_bulk(statements: Statements) -> Iterator[tuple[str, Sequence[Row]]]:
    """The same changes in the same order, and no statement without rows."""
    for statement, rows in statements.items():
        done = 0
        for size in _SIZES:
            if len(rows) - done >= size and (wide := _for_rows(statement, size)):
                starts = range(done, len(rows) - size + 1, size)
                yield wide, [tuple(chain(*rows[at : at + size])) for at in starts]
                done += size * len(starts)
        if done < len(rows):
            yield statement, rows[done:]


@lru_cache(maxsize=128)
def _for_rows(statement: str, count: int) -> str | None:
    if found := _INSERT.fullmatch(statement):
        return found[1] + ", ".join([found[2]] * count)
    if found := _DELETE.fullmatch(statement):
        return f"{found[1]} IN ({', '.join('?' * count)})"
    return None
