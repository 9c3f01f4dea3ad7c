"""A disk that is full, as far as an engine's workers can tell."""

import resource
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def disk_full(engine):
    if sys.platform != "linux":
        pytest.skip("only Linux can limit another process")
    workers = engine.processes("worker")
    for worker in workers:
        worker.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    try:
        yield
    finally:
        for worker in workers:
            worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
