"""Samples each process's memory and open files, and says whether they grew."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil

from tests.support.engine import Engine

FEWEST_SAMPLES = 20
# Open files move with the lanes and runners, and by one at each channel's first checkpoint.
_MEMORY_SHARE, _MEGABYTES, _FILES = 0.05, 3, 10


class Sample(NamedTuple):
    pss: float
    rss: float
    files: float


class Trend(NamedTuple):
    role: str
    samples: int
    early: Sample
    late: Sample

    @classmethod
    def of(cls, role: str, samples: list[Sample]) -> "Trend":
        """The first quarter of a life is left out: modules load and caches fill in it."""
        quarter = len(samples) // 4
        early, late = (
            Sample(*map(median, zip(*some, strict=True)))
            for some in (samples[quarter : 2 * quarter], samples[-quarter:])
        )
        return cls(role, len(samples), early, late)

    def faults(self) -> Iterator[str]:
        # PSS alone also rises when another program that shared a library ends.
        grown = min(self.late.pss - self.early.pss, self.late.rss - self.early.rss)
        if grown > self.early.pss * _MEMORY_SHARE + _MEGABYTES:
            yield f"{self.role}: memory grew"
        if self.late.files > self.early.files + _FILES:
            yield f"{self.role}: open files grew"


class Growth:
    def __init__(self) -> None:
        self._lives: dict[tuple[str, psutil.Process], list[Sample]] = defaultdict(list)

    def sample(self, engine: Engine) -> None:
        supervisor = psutil.Process(engine.process.pid)
        children = [
            (role, each) for role in ("worker", "runner") for each in engine.processes(role)
        ]
        for role, process in [("supervisor", supervisor), *children]:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_full_info()
                sample = Sample(memory.pss / 1e6, memory.rss / 1e6, process.num_fds())
                self._lives[role, process].append(sample)

    def trends(self) -> list[Trend]:
        """Of each process that lived long enough, since a kill hides any growth."""
        lives = [(role, samples) for (role, _), samples in self._lives.items()]
        return [
            Trend.of(role, samples) for role, samples in lives if len(samples) >= FEWEST_SAMPLES
        ]
