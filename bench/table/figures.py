"""How a row is run, and what it reports."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import TypeVar

from tests.support.engine import Engine

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    rounds: int
    size: float
    folder: str | None

    def scaled(self, messages: int) -> int:
        return round(messages * self.size)

    def in_turn(self, *works: Callable[[], T]) -> list[tuple[T, ...]]:
        """For each piece of work, what it gave in each round."""
        rounds = [[work() for work in works] for _ in range(self.rounds)]
        return list(zip(*rounds, strict=True))

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            engine = Engine(Path(folder), database="")
            try:
                yield engine.start()
            finally:
                engine.stop()


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str = ""
    least: float | None = None
    most: float | None = None
    basis: str = ""

    @property
    def holds(self) -> bool:
        enough = self.least is None or self.value >= self.least
        return enough and (self.most is None or self.value <= self.most)

    def cells(self) -> list[str]:
        bounds = (("at least", self.least), ("at most", self.most))
        target = "".join(f"{how} {bound:g}" for how, bound in bounds if bound is not None)
        verdict = ("yes" if self.holds else "NO") if target else ""
        return [self.work, f"{self.value:.3g} {self.unit}".strip(), target, verdict, self.basis]

    def with_basis(self, more: str) -> "Figure":
        return replace(self, basis=f"{self.basis}; {more}")


def ratio(
    work: str, ours: Sequence[float], theirs: Sequence[float], unit: str, **target: float
) -> Figure:
    """The median of the rounds' ratios."""
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    pair = " / ".join(
        f"{each:,.0f}" if each >= 100 else f"{each:.3g}" for each in (median(ours), median(theirs))
    )
    basis = f"{pair} {unit}, {min(ratios):.2f} to {max(ratios):.2f}"
    return Figure(work, median(ratios), basis=basis, **target)
