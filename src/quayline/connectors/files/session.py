"""Runs work on files in a thread of its own, and gives each of its steps a deadline."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from quayline.connections import network
from quayline.connections.base import AwayError
from quayline.connections.threads import in_thread
from quayline.connectors.files.base import FileSystem
from quayline.connectors.files.steps import Files

T = TypeVar("T")
OpenSystem = Callable[[], FileSystem]

_IDLE_SECONDS = 20
"""Servers and firewalls drop a quiet connection, so we let go of it first."""


class Visit:
    """A thread and its connections. Work gets one as its argument."""

    def __init__(self, first: OpenSystem, second: OpenSystem) -> None:
        self.files = Files(first)
        self.other_files = Files(second)
        """For the far end of a copy."""
        self._loop = asyncio.get_running_loop()
        self._jobs: SimpleQueue[tuple[Callable[[Visit], Any], Future[Any]] | None] = SimpleQueue()
        self._is_over = False
        self._awaited: asyncio.Task[Any] | None = None
        self.ended = in_thread(self._serve)

    def wait_for(self, step: Callable[[], Awaitable[T]]) -> T:
        """From the thread: have the event loop do something."""

        async def unless_over() -> T:
            if self._is_over:
                raise network.lost("request")
            self._awaited = asyncio.current_task()
            return await step()

        return asyncio.run_coroutine_threadsafe(unless_over(), self._loop).result()

    async def run(self, work: Callable[["Visit"], T], seconds: float) -> T:
        job: Future[T] = Future()
        job.set_running_or_notify_cancel()
        outcome, left = asyncio.wrap_future(job), seconds
        self._jobs.put((work, job))
        try:
            while not (await asyncio.wait([outcome], timeout=left))[0]:
                now, left = time.monotonic(), seconds
                for files in (self.files, self.other_files):
                    left = min(left, (files.busy_since or now) + seconds - now)
                    if left <= 0:
                        raise files.timed_out()
        except BaseException:
            outcome.cancel()
            self.files.cut()
            self.other_files.cut()
            raise
        return outcome.result()

    def end(self) -> None:
        self._is_over = True
        self._jobs.put(None)
        if self._awaited:
            self._awaited.cancel()

    def _serve(self) -> None:
        for work, job in iter(self._jobs.get, None):
            try:
                job.set_result(work(self))
            except Exception as error:
                job.set_exception(error)
        self.files.close()
        self.other_files.close()


class Session:
    """One piece of work at a time. The connections last until they fail or go unused."""

    def __init__(self, seconds: float, first: OpenSystem, second: OpenSystem | None = None) -> None:
        self._seconds = seconds
        self._systems = first, second or first
        self._visit: Visit | None = None
        self._last: Visit | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def run(self, work: Callable[[Visit], T]) -> T:
        if self._idle:
            self._idle.cancel()
        self._visit = self._visit or await self._new_visit()
        try:
            return await self._visit.run(work, self._seconds)
        except (AwayError, asyncio.CancelledError):
            self.close()
            raise
        finally:
            self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.close)

    def close(self) -> None:
        if self._visit:
            self._last, self._visit = self._visit, None
            self._last.end()

    async def _new_visit(self) -> Visit:
        """Nothing frees a thread from a dead mount, so it is waited for, and never outnumbered."""
        if self._last and not (await asyncio.wait([self._last.ended], timeout=self._seconds))[0]:
            raise self._last.files.timed_out()
        return Visit(*self._systems)
