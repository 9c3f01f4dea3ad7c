"""Copies an SQLite file into the schema that mirrors it, and reads it back to compare."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from typing import Any

import psycopg

from quayline.storage.database import Row, StorageError
from quayline.storage.postgres.dialect import escaped, tables, unescaped
from quayline.storage.postgres.session import Part
from quayline.storage.sqlite import SqliteDatabase

Connection = psycopg.Connection[Any]
_COLUMNS = """SELECT attname, atttypid, attidentity != '' FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""


def copy(source: SqliteDatabase, target: Connection, part: Part) -> Iterator[int]:
    """Yields the size of each row. What the schema had is replaced."""
    with target.transaction():
        for table in reversed(tables(part.kind)):
            target.execute(f"DELETE FROM {_named(part, table)}")
        for table in tables(part.kind):
            names, types, counters = _columns(target, part, table)
            statement = f"COPY {_named(part, table)} FROM STDIN (FORMAT binary)"
            with target.cursor().copy(statement) as stream:
                stream.set_types(types)
                for row in source.connection.execute(f"SELECT {names} FROM {table}"):
                    stream.write_row(_with_texts(escaped, row))
                    yield sum(len(each) if isinstance(each, str | bytes) else 8 for each in row)
            for column in counters:
                counter = f"pg_get_serial_sequence('{_named(part, table)}', '{column}')"
                target.execute(
                    f"SELECT setval({counter}, max({column})) FROM {_named(part, table)}"
                )


def compare(source: SqliteDatabase, target: Connection, part: Part) -> int:
    """Gives the number of rows, all of which are the same."""
    total = 0
    for table in tables(part.kind):
        names, types, _ = _columns(target, part, table)
        wanted = _fingerprint(source.connection.execute(f"SELECT {names} FROM {table}"))
        with target.cursor().copy(
            f"COPY {_named(part, table)} TO STDOUT (FORMAT binary)"
        ) as stream:
            stream.set_types(types)
            found = _fingerprint(_with_texts(unescaped, row) for row in stream.rows())
        if found != wanted:
            remedy = "the SQLite files are still the engine's; check the server, and try again"
            place = f"{part.schema}.{table}"
            raise StorageError("the copy differs from the original", place=place, remedy=remedy)
        total += wanted[0]
    return total


def _named(part: Part, table: str) -> str:
    return f'"{part.schema}".{table}'


def _columns(target: Connection, part: Part, table: str) -> tuple[str, list[int], list[str]]:
    """All names, their types, and the names of those that count up by themselves."""
    rows = target.execute(_COLUMNS, [_named(part, table)]).fetchall()
    counters = [name for name, _, counts in rows if counts]
    return ", ".join(row[0] for row in rows), [row[1] for row in rows], counters


def _with_texts(change: Callable[[str], str], row: Row) -> Row:
    return tuple(change(each) if isinstance(each, str) else each for each in row)


def _fingerprint(rows: Iterable[Row]) -> tuple[int, int]:
    """Their number, and a sum of digests that does not depend on their order."""
    count = total = 0
    for row in rows:
        spelt = repr([sha256(it).digest() if isinstance(it, bytes) else it for it in row])
        count, total = count + 1, total + int.from_bytes(sha256(spelt.encode()).digest())
    return count, total
