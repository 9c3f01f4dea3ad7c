"""A process's few connections, which all of its channels share."""

import asyncio
import threading
from collections.abc import Iterable
from functools import partial

from quayline.connections.threads import in_thread
from quayline.storage.database import Row, StorageError
from quayline.storage.postgres.server import SECONDS_TO_ANSWER, Server
from quayline.storage.postgres.session import DURABLY, Part, Session, Step


class _Idle:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._sessions: list[Session] = []

    def close(self) -> None:
        while session := self._any():
            session.close()

    def _any(self) -> Session | None:
        try:
            while not (session := self._sessions.pop()).is_usable:
                pass
        except IndexError:
            return None
        return session


class BlockingPool(_Idle):
    def __init__(self, server: Server, size: int, seconds: float) -> None:
        super().__init__(server)
        self.seconds = seconds
        """How long the server may stay silent."""
        self._places = threading.Semaphore(size)

    def take(self) -> Session:
        self._server.require_answering()
        if not self._places.acquire(timeout=self.seconds):
            raise StorageError("the engine's database is busy", remedy="try again")
        try:
            return self._any() or Session(self._server, SECONDS_TO_ANSWER)
        except BaseException:
            self._places.release()
            raise

    def give_back(self, session: Session) -> None:
        self._sessions.append(session)
        self._places.release()


class Pool(_Idle):
    """For the event loop."""

    def __init__(self, server: Server, size: int) -> None:
        super().__init__(server)
        self._places = asyncio.Semaphore(size)

    async def take(self) -> Session:
        await self._places.acquire()
        try:
            self._server.require_answering()
            return self._any() or await in_thread(partial(Session, self._server, SECONDS_TO_ANSWER))
        except BaseException:
            self._places.release()
            raise

    def give_back(self, session: Session) -> None:
        self._sessions.append(session)
        self._places.release()

    async def transact(
        self,
        part: Part,
        steps: Iterable[Step],
        *,
        durable: bool = False,
        seconds: float = SECONDS_TO_ANSWER,
    ) -> list[Row]:
        session = await self.take()
        try:
            return await session.exchange(part, [DURABLY, *steps] if durable else steps, seconds)
        finally:
            self.give_back(session)
