"""Tells which files are finished, and in what order to take them."""

import math
import re
import time
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from quayline.connectors.files.base import Version

_NUMBER = re.compile(r"\d+")


class _Look(NamedTuple):
    number: int
    ended: float
    """By our own clock: a server's may be wrong."""


class Sightings:
    """Since which look at its folder each file has stayed the same."""

    def __init__(self, settle_seconds: float, *, by_time: bool) -> None:
        self.some_wait = False
        self._settle_seconds = settle_seconds
        self._by_time = by_time
        self._since: dict[tuple[str, Version], _Look] = {}
        self._looks = 0
        self._started = 0.0
        self._padded = cache(_padded)

    def note(self, started: float, *listings: Mapping[str, Version]) -> None:
        """Empty files never settle: they are how many programs start to write."""
        self._looks, self._started = self._looks + 1, started
        self._padded.cache_clear()
        now, before = _Look(self._looks, time.monotonic()), self._since
        files = (file for listing in listings for file in listing.items() if file[1].size)
        self._since = {file: before.get(file, now) for file in files}
        self.some_wait = not all(map(self._is_settled, self._since.values()))

    def ready(self, listing: Mapping[str, Version]) -> list[tuple[str, Version]]:
        """A listing can miss a file that is older than one it has. The next look finds that one,
        so a file waits for those ahead of it that were seen at most one look later."""
        ready, earliest_waiting = [], math.inf
        for file in self._in_order(file for file in listing.items() if file in self._since):
            look = self._since[file]
            if not self._is_settled(look):
                earliest_waiting = min(earliest_waiting, look.number)
            elif earliest_waiting > look.number + 1:
                ready.append(file)
        return ready

    def _is_settled(self, look: _Look) -> bool:
        return not self._settle_seconds or self._started - look.ended >= self._settle_seconds

    def _in_order(self, files: Iterable[tuple[str, Version]]) -> list[tuple[str, Version]]:
        """Servers tell whole seconds, so names often decide, and 9 must come before 10."""

        def rank(file: tuple[str, Version]) -> tuple[int, str]:
            name, version = file
            return version.modified * self._by_time, self._padded(name)

        return sorted(files, key=rank)


def _padded(name: str) -> str:
    return _NUMBER.sub(lambda number: number[0].zfill(20), name)
