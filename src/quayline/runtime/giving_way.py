"""Slows a long job of the supervisor's for as long as this machine's feeds need the cores."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from quayline import system

WorkerSeconds = Callable[[], Awaitable[float]]
"""The processor time that the workers have used so far."""

_SHORTEST_STRETCH = 0.05
_REST_PER_SECOND = 9
_LONGEST_REST = 1
_BUSY_SHARE = 0.1
"""Of all cores. Runners, and the kernel for sockets and syncs, then take as much again."""


class GivingWay:
    """A lower priority would not do: a thread that has it can hold Python's lock while it waits."""

    def __init__(self, worker_seconds: WorkerSeconds | None) -> None:
        self._worker_seconds = worker_seconds
        self._resumed = time.monotonic()
        self._reading: tuple[float, float] | None = None

    async def between_steps(self) -> None:
        worked = time.monotonic() - self._resumed
        if worked >= _SHORTEST_STRETCH:
            if await self._feeds_are_busy():
                await asyncio.sleep(min(worked * _REST_PER_SECOND, _LONGEST_REST))
            self._resumed = time.monotonic()

    async def _feeds_are_busy(self) -> bool:
        if self._worker_seconds is None:
            return False
        used, now = await self._worker_seconds(), time.monotonic()
        before, self._reading = self._reading, (used, now)
        if before is None:
            return False
        return (used - before[0]) / (now - before[1]) > _BUSY_SHARE * system.core_count()
