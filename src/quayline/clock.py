"""The time and the random numbers that a channel can read. Both can be fixed for one run."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

# A script that loops until some time has passed must still end.
_READINGS_BEFORE_TICKING = 10_000
_TICK_SECONDS = 0.001


@dataclass(slots=True)
class _Fixed:
    moment: float
    seed: str
    readings: int = 0
    draws: dict[str, int] = field(default_factory=dict)


_fixed: ContextVar[_Fixed | None] = ContextVar("fixed", default=None)


@contextmanager
def fixed(moment: float, seed: str) -> Iterator[None]:
    """Within it the time is `moment`, in seconds since 1970, and `seed` decides what is random."""
    token = _fixed.set(_Fixed(moment, seed))
    try:
        yield
    finally:
        _fixed.reset(token)


def is_fixed() -> bool:
    return _fixed.get() is not None


def seconds() -> float:
    if (held := _fixed.get()) is None:
        return time.time()
    held.readings += 1
    return held.moment + max(held.readings - _READINGS_BEFORE_TICKING, 0) * _TICK_SECONDS


def now(zone: tzinfo | None = None) -> datetime:
    return datetime.fromtimestamp(seconds(), zone)


def stamp(pattern: str) -> str:
    """The local time, by a `strftime` pattern."""
    return time.strftime(pattern, time.localtime(seconds()))


def let_pass(duration: float) -> None:
    """A fixed clock moves on by a script's pauses."""
    if held := _fixed.get():
        held.moment += duration


def random_bytes(count: int, purpose: str) -> bytes:
    """Each purpose has its own sequence, so that a new draw for one does not shift the others."""
    if (held := _fixed.get()) is None:
        return os.urandom(count)
    draw = held.draws[purpose] = held.draws.get(purpose, 0) + 1
    return hashlib.shake_128(f"{purpose} {draw} {held.seed}".encode()).digest(count)
