"""The cache that channels share. Every process opens it."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from quayline.storage.database import Database, Row
from quayline.storage.store import Store

IS_CURRENT = "coalesce(expires_at > ?, TRUE)"
_IS_ENTRY = "zone = ? AND namespace = ? AND key = ?"


class Address(NamedTuple):
    zone: str
    """Empty for the global scope."""
    namespace: str
    key: str


class SharedCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database: Database | None = None
        self._thread = ThreadPoolExecutor(1)  # another process's lock must not stop the event loop

    async def get(self, address: Address) -> str | None:
        statement = f"SELECT value FROM entries WHERE {_IS_ENTRY} AND {IS_CURRENT}"
        rows = await self.run(statement, *address, time.time())
        return rows[0][0] if rows else None

    async def put(
        self, address: Address, value: str | None, seconds: float | None, literals: frozenset[str]
    ) -> None:
        if value is None:
            await self.run(f"DELETE FROM entries WHERE {_IS_ENTRY}", *address)
            return
        now, known = time.time(), (address.namespace in literals, address.key in literals)
        await self.run(
            """INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?);
            DELETE FROM entries WHERE rowid IN
                (SELECT rowid FROM entries WHERE expires_at < ? LIMIT 100)""",
            *(*address, *known, seconds and now + seconds, value, now),
        )

    async def run(self, statement: str, *parameters: Any) -> list[Row]:
        def work() -> list[Row]:
            if self._database is None:
                self._database = self._store.open("shared_cache")
            return self._database.run(statement, parameters)

        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown()
        if self._database:
            self._database.close()
