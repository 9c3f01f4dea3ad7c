"""A channel's schema as its one writer uses it. Every transaction proves that it still is that.

As with SQLite, commits do not wait for the disk, and `sync` then waits once for all of them.
"""

import asyncio
import re
import secrets
from collections.abc import Callable, Sequence

from quayline.connections.threads import in_thread
from quayline.storage.bulk import in_bulk
from quayline.storage.database import (
    MARKING,
    FencedError,
    Mark,
    Row,
    Statements,
    StorageError,
    migrations,
)
from quayline.storage.postgres.dialect import limited
from quayline.storage.postgres.pools import Pool
from quayline.storage.postgres.schema import VERSION
from quayline.storage.postgres.server import SECONDS_TO_ANSWER, AwayError
from quayline.storage.postgres.session import COMMON, DURABLY, ONCE, Part, Step

_MARKING_AS_ONE = "WITH gone AS ({}) {}".format(*MARKING.split(";"))
_ENTER = "SELECT FROM quayline.enter(?, ?, ?)"
_CLAIM = "SELECT FROM quayline.claim(?, ?, ?)"
# A commit waits only if its transaction wrote to the log, which locking a row does.
_WRITE_TO_LOG = "SELECT FROM quayline.parts WHERE name = ? FOR KEY SHARE"
_WIDE_TABLES = ("messages", "outputs", "responses", "replies", "edits")
_ROW_BYTES = 200
_WEIGHT = f"length(body) + {_ROW_BYTES}"
_SECONDS_TO_SCAN = 120


class ChannelSchema:
    def __init__(self, pool: Pool, part: Part, migrate: Callable[[], object]) -> None:
        self.guard: tuple[str, Row] | None = None
        self.is_lost = True
        self._pool = pool
        self._part = part
        self._migrate = migrate
        self._entering: Step = (_ENTER, [(part.schema, part.lock_id, 0)])
        self._syncing: list[Step] = [DURABLY, (_WRITE_TO_LOG, [(part.schema,)])]
        self._turn = asyncio.Lock()
        self._bytes: int | None = None

    async def claim(self) -> None:
        self.is_lost, self._bytes = True, None
        versions = await self._pool.transact(COMMON, [(VERSION, [(self._part.schema,)])])
        if versions != [(len(migrations("messages")),)]:
            await in_thread(self._migrate)
        claim = [(self._part.schema, self._part.lock_id, secrets.randbits(63))]
        # The guard also runs last, in case this process was frozen on the way.
        steps = [*self._guarding, (_CLAIM, claim), *self._guarding]
        # It syncs, since the writer is about to rely on all that it finds.
        await self._pool.transact(self._part, [*steps, *self._syncing])
        self._entering, self.is_lost = (_ENTER, claim), False

    async def take_turn(self) -> None:
        await self._turn.acquire()

    def end_turn(self) -> None:
        self._turn.release()

    async def read(self, statement: str, parameters: Row = (), size: int = 0) -> list[Row]:
        step = (limited(statement, size) if size else statement, [parameters])
        seconds = _SECONDS_TO_SCAN if "count(*)" in statement else SECONDS_TO_ANSWER
        rows = await self._transact([step], seconds)
        return [row[:-1] for row in rows] if size else rows

    async def glance(self, statement: str, parameters: Row = ()) -> list[Row]:
        return await self.read(statement, parameters)

    async def write(self, statements: Statements, *, erasing: bool = False) -> None:
        steps: list[Step] = [*in_bulk(statements)]
        if erasing:
            steps = [(_weighing(statement), rows) for statement, rows in steps]
        if not steps:
            return
        freed = await self._transact([*self._guarding, *steps], is_write=True)
        if self._bytes is not None:
            bodies = (row[-1] for rows in statements.values() for row in rows)
            self._bytes += sum(len(each) + _ROW_BYTES for each in bodies if type(each) is bytes)
            self._bytes -= sum(size for size, *_ in freed if type(size) is int)

    async def mark(self, marks: Sequence[Mark], *, more_follow: bool) -> None:
        """It numbers and reads nothing, so it may run beside another's turn."""
        await self.write({_MARKING_AS_ONE: [mark.row() for mark in marks]})

    async def sync(self) -> None:
        entering = self._entering
        try:
            await self._transact(self._syncing)
        except BaseException:
            self.is_lost |= entering is self._entering
            raise

    async def used_bytes(self) -> int:
        """Tables do not shrink when rows go, so bodies are added up once and then kept in step."""
        if self._bytes is None:
            sums = [f"SELECT CAST(sum({_WEIGHT}) AS INTEGER) FROM {it}" for it in _WIDE_TABLES]
            rows = await self._transact([(each, ONCE) for each in sums], _SECONDS_TO_SCAN)
            self._bytes = sum(size or 0 for (size,) in rows)
        return self._bytes

    async def close_if_idle(self) -> None:
        pass

    async def close(self) -> None:
        pass

    @property
    def _guarding(self) -> list[Step]:
        return [(self.guard[0], [self.guard[1]])] if self.guard else []

    async def _transact(
        self, steps: list[Step], seconds: float = SECONDS_TO_ANSWER, *, is_write: bool = False
    ) -> list[Row]:
        entering = self._entering  # before any wait: a sync vouches only for this claim's commits
        session = await self._pool.take()
        try:
            return await session.exchange(self._part, [entering, *steps], seconds)
        except BaseException as error:
            is_refusal = isinstance(error, StorageError) and not isinstance(error, AwayError)
            is_in_doubt = isinstance(error, FencedError) or (is_write and not is_refusal)
            self.is_lost |= is_in_doubt and entering is self._entering
            raise
        finally:
            self._pool.give_back(session)


def _weighing(statement: str) -> str:
    is_wide = re.match(rf"DELETE FROM ({'|'.join(_WIDE_TABLES)}) ", statement)
    return f"{statement} RETURNING {_WEIGHT}" if is_wide else statement
