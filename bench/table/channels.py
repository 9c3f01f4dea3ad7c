"""The rows about many channels."""

import time
from collections.abc import Iterator
from functools import partial

from bench.feed import cpu_seconds, megabytes
from bench.table.figures import Figure, Run
from bench.table.traffic import Traffic, compared

_BUSY, _IDLE = 50, 300
_CYCLE_SECONDS = 60
"""All that an idle engine does comes round within this."""
_SECONDS_TO_SETTLE = 80
"""Messages are then indexed and files closed. Spare runners end within the cycle after it."""


def busy(run: Run) -> Iterator[Figure]:
    with run.engine() as engine:
        traffic = Traffic(engine, _BUSY)
        for connections, count in ((8, run.scaled(10_000)), (1, run.scaled(3000))):
            feed = partial(traffic.feed, count, connections)
            traffic.feed(_BUSY * 10, 1)  # so that every script is compiled
            many, one = run.in_turn(feed, partial(feed, channels=1))
            work = f"{_BUSY} busy channels to one, senders for each: {connections}"
            yield compared(work, many, one, least=1)


def idle(run: Run) -> Iterator[Figure]:
    with run.engine() as engine:
        pid, traffic = engine.process.pid, Traffic(engine)
        alone = traffic.feed(1, 1).megabytes
        traffic.add(_IDLE)
        just_used = traffic.feed(_IDLE + 1, 1).megabytes
        time.sleep(_SECONDS_TO_SETTLE)
        before = cpu_seconds(pid)
        time.sleep(_CYCLE_SECONDS)
        share = (cpu_seconds(pid) - before) / _CYCLE_SECONDS * 100
        each, at_first = ((size - alone) / _IDLE for size in (megabytes(pid), just_used))
    basis = f"{at_first:.2f} MB just after a message"
    yield Figure(f"{_IDLE} idle channels, memory of each", each, "MB", most=1, basis=basis)
    yield Figure(f"{_IDLE} idle channels, CPU of all", share, "% of a core", most=2)
