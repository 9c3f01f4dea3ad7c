"""A background loop that works when woken, backs off when it cannot, and survives any error."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from quayline.errors import UnavailableError

log = logging.getLogger(__name__)

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 10.0
_SECONDS_TO_FINISH = 5


def seconds_asked(error: Exception) -> float:
    """How long the peer has asked us to wait, or 0."""
    return getattr(error, "retry_after", None) or 0


class Chore:
    """`step` says whether there may be more to do, or raises `UnavailableError` to be retried."""

    def __init__(self, name: str, step: Callable[[], Awaitable[bool]]) -> None:
        self.fault: str | None = None
        self.stopping = False
        self._name = name
        self._step = step
        self._woken = asyncio.Event()
        self._hurried = asyncio.Event()
        self._pause = _FIRST_PAUSE
        self._task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self._task is not None

    def start(self) -> None:
        if self._task is None:
            self.stopping, self._pause = False, _FIRST_PAUSE
            self._task = asyncio.create_task(self._run(), name=self._name)

    def wake(self) -> None:
        self._woken.set()

    def hurry(self) -> None:
        """Wake it even from a nap or a back-off."""
        self._pause = _FIRST_PAUSE
        self._hurried.set()
        self._woken.set()

    def made_progress(self) -> None:
        if self.fault:
            log.info("%s works again", self._name)
            self.fault, self._pause = None, _FIRST_PAUSE

    async def nap(self, seconds: float) -> None:
        """Sleep, but not past a `hurry` or a stop."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._hurried.wait(), max(seconds, 0))

    async def stop(self) -> None:
        """The step under way may finish, within reason."""
        if task := self._task:
            self.stopping = True
            self.hurry()
            await asyncio.wait([task], timeout=_SECONDS_TO_FINISH)
            task.cancel()
            await asyncio.wait([task])
            self._task, self.fault = None, None

    async def _run(self) -> None:
        while not self.stopping:
            self._woken.clear()
            self._hurried.clear()
            try:
                more = await self._step()
            except UnavailableError as error:
                await self._back_off(error.cause, seconds_asked(error))
            except Exception:
                log.exception("%s failed", self._name)
                await self._back_off("the engine failed; see its log")
            else:
                self.made_progress()
                await (asyncio.sleep(0) if more else self._woken.wait())

    async def _back_off(self, fault: str, asked: float = 0) -> None:
        if fault != self.fault:
            log.warning("%s is waiting: %s", self._name, fault)
        self.fault = fault
        await self.nap(max(self._pause, asked))
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
