"""Limits how often strangers may try something. Every limit lapses by itself."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from quayline.errors import LimitError

_SECONDS = 15 * 60


class TooOftenError(LimitError):
    def __init__(self, seconds: float) -> None:
        minutes = math.ceil(seconds / 60)
        remedy = f"try again in {minutes} minute{'s' * (minutes != 1)}"
        super().__init__("there have been too many attempts", remedy=remedy)
        self.seconds = math.ceil(seconds)


@dataclass
class _Window:
    ends_at: float
    used: int = 0


class Allowance:
    """So many tries for each key, in the quarter of an hour from its first."""

    def __init__(self, tries: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._tries = tries
        self._clock = clock
        self._windows: OrderedDict[Hashable, _Window] = OrderedDict()

    def require(self, key: Hashable) -> None:
        now = self._clock()
        while self._windows and next(iter(self._windows.values())).ends_at <= now:
            self._windows.popitem(last=False)
        if (window := self._windows.get(key)) and window.used >= self._tries:
            raise TooOftenError(window.ends_at - now)

    def spend(self, key: Hashable) -> int:
        """How many are left. A refused try does not prolong the wait."""
        self.require(key)
        window = self._windows.setdefault(key, _Window(self._clock() + _SECONDS))
        window.used += 1
        return self._tries - window.used

    def refund(self, key: Hashable) -> None:
        if window := self._windows.get(key):
            window.used -= 1
