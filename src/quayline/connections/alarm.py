"""A time-out that is cheap to move with each exchange."""

import asyncio
from collections.abc import Callable
from math import inf


class Alarm:
    """One timer serves many deadlines, since setting one costs as much as a small frame."""

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = self._timer_at = inf

    def set(self, deadline: float) -> None:
        """By the loop's clock. It replaces the last one."""
        self._deadline = deadline
        if deadline < self._timer_at:
            self._start_timer(deadline)

    def stop(self) -> None:
        """For good. It lets go of its owner, whose buffers would else wait for the collector."""
        self._start_timer(inf)
        self._ring = lambda: None

    def _start_timer(self, at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer_at = at
        self._timer = asyncio.get_running_loop().call_at(at, self._look) if at < inf else None

    def _look(self) -> None:
        is_due = self._deadline <= self._timer_at
        self._start_timer(inf if is_due else self._deadline)
        if is_due:
            self._ring()
