"""Runs queries on a pool of sessions, each call in its own thread and within one deadline."""

import asyncio
import importlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from quayline.connections import network
from quayline.connections.base import Query, Rows, away, required
from quayline.connections.database.session import OnResult, Session, Target
from quayline.connections.database.settings import DatabaseSettings
from quayline.connections.database.urls import locate
from quayline.connections.threads import in_thread
from quayline.limits import Limits

T = TypeVar("T")

POOL_SIZE = 8


class _Call:
    """One transaction's work. It lets the loop reach whichever session its thread is using."""

    def __init__(self, queries: Sequence[Query], before_commit: OnResult | None = None) -> None:
        self.queries = queries
        self.before_commit = before_commit
        self.session: Session | None = None
        self._is_abandoned = False
        self._lock = threading.Lock()

    def use(self, session: Session) -> Session:
        with self._lock:
            self.session = session
            if self._is_abandoned:
                session.abandon()
        return session

    def release(self) -> Session | None:
        with self._lock:
            session, self.session = self.session, None
        return session

    def abandon(self) -> None:
        with self._lock:
            self._is_abandoned = True
            if self.session:
                self.session.abandon()


class Database:
    def __init__(self, settings: DatabaseSettings, limits: Limits, data_folder: Path) -> None:
        self._settings = settings
        self._location = locate(settings.url)
        self._limits = limits
        self._data_folder = data_folder
        self._slots = asyncio.Semaphore(POOL_SIZE)
        self._idle: list[Session] = []
        self._lock = threading.Lock()
        self._is_closed = False

    async def run(self, *queries: Query) -> Rows:
        return await self._call(_Call(queries), self._take_idle)

    async def run_into(self, read: Callable[[Rows], T], *queries: Query) -> T:
        reading = Future[T]()

        def read_now(result: Rows) -> None:
            try:
                reading.set_result(read(result))
            except Exception as error:
                reading.set_exception(error)

        # The loop takes what a thread sends it in order, so it reads before the call ends.
        send = asyncio.get_running_loop().call_soon_threadsafe
        await self._call(_Call(queries, lambda result: send(read_now, result)), self._take_idle)
        return reading.result(timeout=0)

    async def test(self) -> None:
        await self._call(_Call(()), lambda: None)

    async def close(self) -> None:
        """Calls under way finish first, and then close their own sessions."""
        with self._lock:
            self._is_closed = True
        while session := self._take_idle():
            await in_thread(session.close)

    async def _call(self, call: _Call, take: Callable[[], Session | None]) -> Rows:
        def end(work: "asyncio.Future[Rows]") -> None:
            work.exception()  # else asyncio logs the failure of a call that nobody waits for
            self._slots.release()  # the slot is the thread's, so stuck threads cannot pile up

        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                await self._slots.acquire()
                work = in_thread(lambda: self._transact(call, take()))
                work.add_done_callback(end)
                await asyncio.wait([work])
            return work.result()
        except TimeoutError:
            session = call.session
            raise network.timed_out(session.stage if session else "settings") from None
        finally:
            call.abandon()

    def _transact(self, call: _Call, session: Session | None) -> Rows:
        try:
            if session and not call.use(session).resume():
                session.close()
                session = None
            if session is None:
                session = call.use(self._driver(self._target))
                session.start()
            return session.finish(call.queries, call.before_commit)
        finally:
            if (used := call.release()) and not self._keep(used):
                used.close()

    def _take_idle(self) -> Session | None:
        with self._lock:
            return self._idle.pop() if self._idle else None

    def _keep(self, session: Session) -> bool:
        with self._lock:
            has_room = not self._is_closed and len(self._idle) < POOL_SIZE
            if is_kept := has_room and session.is_reusable and not session.is_abandoned:
                self._idle.append(session)
        return is_kept

    @property
    def _driver(self) -> Callable[[Target], Session]:
        product = self._location.product
        try:
            module = importlib.import_module(f"{__package__}.drivers.{product.driver}")
        except ImportError:
            cause = f"the driver for {product.title} is not installed"
            raise away("settings", cause, f"install quayline[{product.driver}]") from None
        driver: Callable[[Target], Session] = module.Driver
        return driver

    @cached_property
    def _target(self) -> Target:
        settings, tls = self._settings, self._settings.tls_in_force()
        # With a client certificate, the server may want no password.
        needs_password = self._location.host and not (tls and tls.certificate)
        has_password = needs_password or settings.password
        return Target(
            location=self._location,
            username=settings.username,
            password=required(settings.password, "password") if has_password else "",
            timeout_seconds=settings.timeout_seconds,
            tls=tls,
            context=tls.context() if tls else None,
            limits=self._limits,
            data_folder=self._data_folder,
        )
