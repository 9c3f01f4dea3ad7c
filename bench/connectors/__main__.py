"""Times each connector, in and out, beside a bare loop on the same library.

python -m bench.connectors [NAME...] [--loads small large] [--rounds 1]
"""

import argparse
import importlib
import multiprocessing
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any

from rich.console import Console
from rich.table import Table

from bench.connectors.cases import SMALL, Case
from bench.connectors.timing import ThroughBareLoop, ThroughEngine, Timing
from quayline.connectors import CONNECTORS
from tests.support.engine import Engine

NAMES = [name for name in CONNECTORS.names() if Path(__file__).with_name(f"{name}.py").exists()]
_WARM_UP = 10
_CHANNEL_NUMBERS = count(1)


def compare(
    case_type: type[Case],
    engine: Engine,
    process: Executor,
    shared: Callable[[type], Any],
    arguments: argparse.Namespace,
) -> Iterator[list[str]]:
    numbers = count(1)
    with ExitStack() as stack:

        def started() -> Case:
            name = f"bench-{next(_CHANNEL_NUMBERS)}"
            (engine.folder / name).mkdir()
            case = stack.enter_context(case_type(name, engine.folder / name, shared))
            case.start()
            return case

        ours, bare = ThroughEngine(case := started(), engine), ThroughBareLoop(started(), process)

        def both(size: int, amount: int) -> tuple[Timing, Timing]:
            messages = [case.message(number, size) for number in islice(numbers, amount)]
            return ours.time(messages), bare.time(messages)

        both(SMALL, _WARM_UP)
        for load, (size, amount) in case_type.loads.items():
            if not arguments.loads or load in arguments.loads:
                yield [
                    load,
                    *figures([both(size, amount) for _ in range(arguments.rounds)], amount),
                ]


def figures(rounds: list[tuple[Timing, Timing]], amount: int) -> list[str]:
    ours, bare = (
        Timing(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
    )
    ratios = [theirs.seconds / mine.seconds for mine, theirs in rounds]
    routed = median(theirs.seconds / mine.seconds_until_routed for mine, theirs in rounds)
    return [
        " / ".join(f"{amount / each.seconds:,.0f}" for each in (ours, bare)),
        f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        f"{routed:.2f}",
        " / ".join(f"{each.cpu_seconds / amount * 1000:,.2f}" for each in (ours, bare)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--loads", nargs="+", help="by default all: small, large and any others")
    parser.add_argument("--cases", nargs="+", help="classes, such as FromSqlite; by default all")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--folder", help="the disk to measure on; by default the temporary folder")
    arguments = parser.parse_args()
    if not set(arguments.names) <= set(NAMES):
        parser.error(f"choose from {', '.join(NAMES)}")
    headings = [
        "Connector",
        "Way",
        "Peer",
        "Load",
        "Messages a second",
        "Ratio",
        "Routed too",
        "CPU each, ms",
    ]
    table = Table(*headings, title="Engine / bare loop, medians")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=arguments.folder))
        process = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        stack.callback(lambda: [child.kill() for child in multiprocessing.active_children()])
        shared = cache(lambda server: stack.enter_context(server()))
        engine = Engine(folder).start()
        stack.callback(engine.stop)
        for name in arguments.names or NAMES:
            cases = importlib.import_module(f"bench.connectors.{name}").CASES
            for case in (it for it in cases if it.__name__ in (arguments.cases or [it.__name__])):
                for row in compare(case, engine, process, shared, arguments):
                    table.add_row(name, case.direction, case.__name__, *row)
                    print(name, case.direction, case.__name__, *row, sep="  ", file=sys.stderr)
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
