"""A channel's schema as its one writer uses it. Every transaction proves that it still is that.

As with SQLite, commits do not wait for the disk, and `sync` then waits once for all of them.
"""

import asyncio
import re
import secrets
from collections.abc import Callable, Iterable, Sequence

from quayline.connections.threads import in_thread
from quayline.storage.bulk import in_bulk
from quayline.storage.database import (
    MARKING,
    UNGUARDED,
    FencedError,
    Guard,
    Mark,
    Row,
    Statements,
    StorageError,
    migrations,
)
from quayline.storage.postgres.dialect import as_one, limited
from quayline.storage.postgres.pools import Pool
from quayline.storage.postgres.schema import VERSION
from quayline.storage.postgres.server import SECONDS_TO_ANSWER, AwayError
from quayline.storage.postgres.session import COMMON, DURABLY, ONCE, Part, Step

_CLAIM = "SELECT FROM quayline.claim(?, ?)"
# Calling a function would slow each mark, so that is done only to fail.
_CHECK = """WHERE EXISTS (SELECT 1 FROM quayline.writers WHERE part = ? AND token = ?) AND {}
    OR quayline.require(false)"""
# A statement takes its locks before its snapshot, so it sees any claim that it had to wait for.
_ENTER = f"WITH locking AS (DELETE FROM outbound WHERE false) SELECT {_CHECK}"
_CHECKED_MARKING = as_one(MARKING, _CHECK)
# A commit waits only if its transaction wrote to the log, which locking a row does.
_WRITE_TO_LOG = "SELECT FROM quayline.parts WHERE name = ? FOR KEY SHARE"
_WIDE_TABLES = ("messages", "outputs", "responses", "replies", "edits")
_ROW_BYTES = 200
_WEIGHT = f"length(body) + {_ROW_BYTES}"
_SECONDS_TO_SCAN = 120


class ChannelSchema:
    def __init__(self, pool: Pool, part: Part, migrate: Callable[[], object]) -> None:
        self.guard = UNGUARDED
        self.is_lost = True
        self._pool = pool
        self._part = part
        self._migrate = migrate
        self._claimed: Row = (part.schema, 0)
        self._syncing: list[Step] = [DURABLY, (_WRITE_TO_LOG, [(part.schema,)])]
        self._turn = asyncio.Lock()
        self._bytes: int | None = None

    async def claim(self) -> None:
        self.is_lost, self._bytes = True, None
        versions = await self._pool.transact(COMMON, [(VERSION, [(self._part.schema,)])])
        if versions != [(len(migrations("messages")),)]:
            await in_thread(self._migrate)
        claim = (self._part.schema, secrets.randbits(63))
        # The guard also runs last, in case this process was frozen on the way.
        steps = [self.guard.step, (_CLAIM, [claim]), self.guard.step]
        # It syncs, since the writer is about to rely on all that it finds.
        await self._pool.transact(self._part, [*steps, *self._syncing])
        self._claimed, self.is_lost = claim, False

    async def take_turn(self) -> None:
        await self._turn.acquire()

    def end_turn(self) -> None:
        self._turn.release()

    async def read(self, statement: str, parameters: Row = (), size: int = 0) -> list[Row]:
        step = (limited(statement, size) if size else statement, [parameters])
        seconds = _SECONDS_TO_SCAN if "count(*)" in statement else SECONDS_TO_ANSWER
        rows = await self._transact([self._entering(), step], seconds)
        return [row[:-1] for row in rows] if size else rows

    async def glance(self, statement: str, parameters: Row = ()) -> list[Row]:
        return await self.read(statement, parameters)

    async def write(self, statements: Statements, *, erasing: bool = False) -> None:
        steps: list[Step] = [*in_bulk(statements)]
        if erasing:
            steps = [(_weighing(statement), rows) for statement, rows in steps]
        if not steps:
            return
        freed = await self._transact([self._entering(self.guard), *steps], is_write=True)
        self._weigh((row[-1] for rows in statements.values() for row in rows), freed)

    async def mark(self, marks: Sequence[Mark], *, more_follow: bool) -> None:
        """It numbers and reads nothing, so it may run beside another's turn.

        It is one statement, since a lane waits for it and each further one takes time.
        """
        right = self._claimed + self.guard.parameters
        step = _CHECKED_MARKING.format(self.guard.condition), [it.row() + right for it in marks]
        await self._transact([step], is_write=True)
        self._weigh(mark.response for mark in marks)

    async def sync(self) -> None:
        claimed = self._claimed
        try:
            await self._transact([self._entering(), *self._syncing])
        except BaseException:
            self.is_lost |= claimed is self._claimed
            raise

    async def used_bytes(self) -> int:
        """Tables do not shrink when rows go, so bodies are added up once and then kept in step."""
        if self._bytes is None:
            sums = [f"SELECT CAST(sum({_WEIGHT}) AS INTEGER) FROM {it}" for it in _WIDE_TABLES]
            steps: list[Step] = [self._entering(), *((each, ONCE) for each in sums)]
            rows = await self._transact(steps, _SECONDS_TO_SCAN)
            self._bytes = sum(size or 0 for (size,) in rows)
        return self._bytes

    async def close_if_idle(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def _weigh(self, added: Iterable[object], freed: Iterable[Row] = ()) -> None:
        if self._bytes is not None:
            self._bytes += sum(len(each) + _ROW_BYTES for each in added if type(each) is bytes)
            self._bytes -= sum(size for size, *_ in freed if type(size) is int)

    def _entering(self, guard: Guard = UNGUARDED) -> tuple[str, list[Row]]:
        """Made before any wait, since a sync vouches only for the commits of this claim."""
        return _ENTER.format(guard.condition), [self._claimed + guard.parameters]

    async def _transact(
        self, steps: list[Step], seconds: float = SECONDS_TO_ANSWER, *, is_write: bool = False
    ) -> list[Row]:
        claimed = self._claimed
        session = await self._pool.take()
        try:
            return await session.exchange(self._part, steps, seconds)
        except BaseException as error:
            is_refusal = isinstance(error, StorageError) and not isinstance(error, AwayError)
            is_in_doubt = isinstance(error, FencedError) or (is_write and not is_refusal)
            self.is_lost |= is_in_doubt and claimed is self._claimed
            raise
        finally:
            self._pool.give_back(session)


def _weighing(statement: str) -> str:
    is_wide = re.match(rf"DELETE FROM ({'|'.join(_WIDE_TABLES)}) ", statement)
    return f"{statement} RETURNING {_WEIGHT}" if is_wide else statement
