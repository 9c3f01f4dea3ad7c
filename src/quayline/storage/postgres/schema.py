"""Opens a schema at this release's version, and gives transactions on it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from quayline.errors import UnavailableError
from quayline.storage.database import Database, Row, StorageError, migrations
from quayline.storage.postgres.dialect import limited, translate_migration
from quayline.storage.postgres.pools import BlockingPool
from quayline.storage.postgres.session import COMMON, DURABLY, ONCE, Part, Session, Step

# The first number sets our advisory locks apart from other programs'.
_LOCK = "SELECT FROM pg_advisory_xact_lock(20824, ?)"
_PARTS = """CREATE SCHEMA IF NOT EXISTS quayline; CREATE TABLE quayline.parts
    (name text PRIMARY KEY, kind text NOT NULL, version integer NOT NULL)"""
VERSION = "SELECT version FROM quayline.parts WHERE name = ?"
_HAS_PARTS = "SELECT 1 FROM pg_tables WHERE schemaname = 'quayline' AND tablename = 'parts'"
_SET_VERSION = """INSERT INTO quayline.parts VALUES (?, ?, ?)
    ON CONFLICT (name) DO UPDATE SET version = excluded.version"""


def too_new(schema: str) -> UnavailableError:
    cause = "a newer release of Quayline wrote this schema of the database"
    return UnavailableError(cause, place=schema, remedy="upgrade Quayline")


class Schema(Database):
    """It holds a connection only for a statement or a transaction."""

    def __init__(self, pool: BlockingPool, part: Part, *, sync_each_commit: bool) -> None:
        self._pool = pool
        self._part = part
        self._opening: list[Step] = [(_LOCK, [(part.lock_id,)]), *[DURABLY] * sync_each_commit]
        self._session: Session | None = None

    def version(self) -> int:
        if self._part == COMMON and not self.run(_HAS_PARTS):
            return 0
        return self.one(VERSION, (self._part.schema,)) or 0

    def migrate(self) -> None:
        part, scripts = self._part, migrations(self._part.kind)
        if self.version() == len(scripts):
            return
        with self:
            if (version := self.version()) > len(scripts):  # another node may have been first
                raise too_new(part.schema)
            if not version:
                self._script(_PARTS if part == COMMON else f'CREATE SCHEMA "{part.schema}"')
            for script in scripts[version:]:
                self._script(script if part == COMMON else translate_migration(part.kind, script))
            self.run(_SET_VERSION, (part.schema, part.kind, len(scripts)))

    def drop(self) -> None:
        with self:
            self.run("DELETE FROM quayline.writers WHERE part = ?", (self._part.schema,))
            self.run("DELETE FROM quayline.parts WHERE name = ?", (self._part.schema,))
            self._script(f'DROP SCHEMA IF EXISTS "{self._part.schema}" CASCADE')

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self._run(statement, [parameters])

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self._run(statement, list(rows))

    def up_to(self, size: int, statement: str, parameters: Sequence[Any]) -> list[Row]:
        return [row[:-1] for row in self.run(limited(statement, size), parameters)]

    def close(self) -> None:
        pass

    def _run(self, statement: str, rows: Sequence[Sequence[Any]]) -> list[Row]:
        if self._session:
            return self._session.run(self._part, [(statement, rows)], self._pool.seconds)
        opening = [] if statement.lstrip().startswith("SELECT") else self._opening
        session = self._pool.take()
        try:
            return session.run(self._part, [*opening, (statement, rows)], self._pool.seconds)
        finally:
            self._pool.give_back(session)

    def _script(self, script: str) -> None:
        assert self._session
        self._session.run_script(self._part, script, self._pool.seconds)

    def _begin(self) -> None:
        session = self._pool.take()
        try:
            session.run(self._part, [("BEGIN", ONCE), *self._opening], self._pool.seconds)
        except BaseException:
            self._pool.give_back(session)
            raise
        self._session = session

    def _end(self, *, commit: bool) -> None:
        assert self._session
        try:
            if commit:
                self.run("COMMIT")
            else:
                with suppress(StorageError):  # a closed connection rolls back too
                    self.run("ROLLBACK")
                self._session.forget_schema()
        finally:
            self._pool.give_back(self._session)
            self._session = None
