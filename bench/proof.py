"""Times a replay of the reference feed through two revisions, beside the live feed itself.

python -m bench.proof [--count 100000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event, Thread

from rich.console import Console
from rich.table import Table

from bench.feed import cpu_seconds, megabytes
from tests.support.engine import Engine
from tests.support.reference import Reference, verdict
from tests.support.replays import report_of, with_script

_WORTH_SETTLING = 20_000
CHANGES = {
    "none differs": ("", 0),
    "1 in 50 differs": ("if (qie.getMessageId() % 50 == 0) message.setNode('PID-8', 'Z');", 50),
    "all differ": ("message.setNode('PID-8', 'Z');", 1),
}


def measured(engine: Engine, count: int, work: Callable[[], float | None]) -> list[str]:
    """`work` may give its own rate."""
    pid, finished = engine.process.pid, Event()
    readings = [megabytes(pid)]

    def watch_memory() -> None:
        while not finished.wait(0.25):
            readings.append(megabytes(pid))

    watcher = Thread(target=watch_memory)
    watcher.start()
    cpu, began = cpu_seconds(pid), time.monotonic()
    try:
        rate = work() or count / (time.monotonic() - began)
    finally:
        finished.set()
        watcher.join()
    cost = (cpu_seconds(pid) - cpu) / count * 1000
    return [
        f"{count:,}",
        f"{rate:,.0f}",
        f"{cost:.3f}",
        f"{readings[0]:.0f}",
        f"{max(readings):.0f}",
    ]


def replay(engine: Engine, document: dict, count: int, every: int) -> None:
    report = report_of(engine, document, last=count)
    expected = (count, count // every if every else 0)
    if (report["compared"], report["different"]) != expected:
        raise SystemExit(f"Expected {expected}, but the replay says: {report['summary']}")


def settle(engine: Engine) -> None:
    """The search index catches up once a minute, and belongs to no replay's figure."""
    before = 0.0
    while (now := cpu_seconds(engine.process.pid)) - before > 1:
        before = now
        time.sleep(62)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help="a multiple of 500")
    count = parser.parse_args().count
    table = Table("Work", "Messages", "A second", "CPU each, ms", "PSS before, MB", "Peak, MB")
    with tempfile.TemporaryDirectory() as folder, Engine(Path(folder)) as engine:
        reference = Reference(engine)

        def feed() -> float:
            return verdict(reference.feed(count, "--connections", "8"))["per_second"]

        table.add_row("Live feed", *measured(engine, count, feed))
        deployed = engine.call("get_object", kind="channel", id="reference")["object"]
        if count >= _WORTH_SETTLING:
            settle(engine)
        runs = [(name, count) for name in CHANGES] + [("all differ", count // 10)]
        for name, size in runs:
            script, every = CHANGES[name]
            saved = with_script(deployed, script or "// the same", node=1)
            work = partial(replay, engine, saved, size, every)
            table.add_row(f"Replay: {name}", *measured(engine, size, work))
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
