"""Holds off Python's garbage collector for a short job in a runner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """Searching a large message for garbage, as it is parsed, takes longer than the parsing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
