"""Times the reference feed through the engine and through the bare relay, in turn.

python -m bench.feed [--rounds 5] [--work NAME...] [--database]

With --database, an engine on PostgreSQL takes turns with one on SQLite.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil
from rich.console import Console
from rich.table import Table

from tests.support.databases import Postgres
from tests.support.engine import Engine, eventually, free_port
from tests.support.reference import TOOLS, Reference, feed_command

WORK = {
    "8-connections": ("--connections", "8", "--count", "20000"),
    "1-connection": ("--connections", "1", "--count", "5000"),
    "70-KB": ("--connections", "8", "--count", "1000", "--observations", "1000"),
}


@dataclass(frozen=True)
class Subject:
    pid: int
    port: int
    sink_port: int


Start = Callable[[Path], AbstractContextManager[Subject]]


@contextmanager
def engine_in(folder: Path, database: str = "") -> Iterator[Subject]:
    engine = Engine(folder, database=database).start()
    try:
        reference = Reference(engine)
        yield Subject(engine.process.pid, reference.port, reference.sink_port)
    finally:
        engine.stop()


@contextmanager
def engine_on_postgres_in(folder: Path) -> Iterator[Subject]:
    """The server has PostgreSQL's defaults, syncs to the same disk, and shares the cores."""
    with (
        Postgres(folder.parent, durable=True) as server,
        engine_in(folder, server.new_database()) as subject,
    ):
        yield subject


@contextmanager
def relay_in(folder: Path) -> Iterator[Subject]:
    port, sink_port = free_port(), free_port()
    options = ["--port", str(port), "--sink-port", str(sink_port), "--folder", str(folder)]
    relay = subprocess.Popen([sys.executable, TOOLS / "bare_relay.py", *options])
    try:
        eventually(lambda: is_listening(port))
        yield Subject(relay.pid, port, sink_port)
    finally:
        relay.terminate()
        relay.wait()


def is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def megabytes(pid: int) -> float:
    """PSS of a process and its descendants. macOS has no PSS, so there it is RSS."""
    total = 0
    root = psutil.Process(pid)
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, with those that have ended."""
    total, root = 0.0, psutil.Process(pid)
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def measure(subject: Subject, work: tuple[str, ...]) -> dict[str, float]:
    readings, finished = [], threading.Event()

    def watch_memory() -> None:
        while not finished.wait(0.5):
            readings.append(megabytes(subject.pid))

    watcher = threading.Thread(target=watch_memory)
    watcher.start()
    command = feed_command(subject.port, subject.sink_port, *work)
    feed = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    finished.set()
    watcher.join()
    if feed.returncode:
        sys.exit(f"The feed found a fault: {feed.stdout.decode()}")
    return json.loads(feed.stdout) | {"megabytes": max([*readings, megabytes(subject.pid)])}


def in_turn(
    name: str, pair: tuple[Start, Start], rounds: int, scratch: str | None
) -> tuple[list[dict[str, float]], list[dict[str, float]]]:
    """The figures of each round, for each of the pair. Both are started afresh every time."""
    ours, theirs = [], []
    for number in range(1, rounds + 1):
        print(f"{name}: round {number} of {rounds}", file=sys.stderr)
        for start, results in zip(pair, (ours, theirs), strict=True):
            with tempfile.TemporaryDirectory(dir=scratch) as folder, start(Path(folder)) as subject:
                results.append(measure(subject, WORK[name]))
    return ours, theirs


def compare(name: str, pair: tuple[Start, Start], rounds: int, scratch: str | None) -> list[str]:
    ours, theirs = in_turn(name, pair, rounds, scratch)

    def both(key: str, digits: int) -> str:
        middles = (median(each[key] for each in results) for results in (ours, theirs))
        return " / ".join(f"{middle:,.{digits}f}" for middle in middles)

    ratios = [a["per_second"] / b["per_second"] for a, b in zip(ours, theirs, strict=True)]
    return [
        name,
        both("per_second", 0),
        f"{median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})",
        both("ack_p50_ms", 1),
        both("ack_p99_ms", 1),
        both("megabytes", 0),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--folder", help="the disk to measure on; by default the temporary folder")
    parser.add_argument("--database", action="store_true", help="compare PostgreSQL with SQLite")
    arguments = parser.parse_args()
    title, pair = "Engine / bare relay", (engine_in, relay_in)
    if arguments.database:
        title, pair = "PostgreSQL / SQLite", (engine_on_postgres_in, engine_in)
    headings = ["Work", "Messages a second", "Ratio", "ACK p50, ms", "ACK p99, ms", "PSS, MB"]
    table = Table(*headings, title=f"{title}, medians")
    for name in arguments.work:
        table.add_row(*compare(name, pair, arguments.rounds, arguments.folder))
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
