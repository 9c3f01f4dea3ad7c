"""Times each example, a lookup in a long and a short table, and a large and a small split.

python -m bench.examples [--only examples|tables|splits] [--folder DISK]
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil
from rich.console import Console
from rich.table import Table

from quayline.demo import traffic
from quayline.demo.examples import prepare_examples
from tests.support.engine import Engine, eventually, free_port
from tests.support.peers import Receiver, send

CONNECTIONS = 4
LOOKUPS_IN_A_MESSAGE = 20
MOST_GROWTH = 1.25
"""The larger job's CPU time for each message may be this many times the smaller's."""
HEADER = "MSH|^~\\&|LAB|GROVE|||20260314||ORU^R01|1|T|2.5.1\rPID|1||T1||Alder^Test\r"


class Timing(NamedTuple):
    name: str
    messages: int
    seconds: float
    cpu_seconds: float

    @property
    def cpu_microseconds_each(self) -> float:
        return self.cpu_seconds / self.messages * 1e6


def cpu_seconds(engine: Engine) -> float:
    """User and system time of the engine's processes, with those that have ended."""
    total, root = 0.0, psutil.Process(engine.process.pid)
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def timed(
    engine: Engine, channel: str, name: str, messages: int, outputs: int, feed: Callable[[], object]
) -> Timing:
    """From the first byte sent until the channel has delivered `outputs` more."""

    def delivered() -> int:  # read from disk, so that looking costs the engine nothing
        if errors := engine.stored(channel, "SELECT text FROM errors LIMIT 1"):
            sys.exit(f"{name} failed: {errors[0][0]}")
        query = "SELECT ifnull(max(id), 0) - (SELECT count(*) FROM outbound) FROM outputs"
        return int(engine.stored(channel, query)[0][0])

    wanted, cpu, began = delivered() + outputs, cpu_seconds(engine), time.perf_counter()
    feed()
    eventually(delivered, wanted, seconds=90)
    timing = Timing(name, messages, time.perf_counter() - began, cpu_seconds(engine) - cpu)
    print(f"{name}: {messages:,} in {timing.seconds:.1f} s", file=sys.stderr)
    return timing


def send_all(port: int, messages: list[bytes]) -> None:
    listener = {"source": {"connector": {"port": port}}}
    shares = [messages[first::CONNECTIONS] for first in range(CONNECTIONS)]
    with ThreadPoolExecutor(CONNECTIONS) as senders:
        codes = {
            code
            for some in senders.map(lambda share: send(listener, *share), shares)
            for code in some
        }
    if codes != {"AA"}:
        sys.exit(f"The engine answered {codes}")


def drop(folder: str, content: bytes) -> None:
    unfinished = Path(folder, "input.part")
    unfinished.write_bytes(content)
    unfinished.rename(unfinished.with_suffix(".csv"))


def deploy_examples(engine: Engine, lab: Receiver, pharmacy: Receiver) -> dict[str, str]:
    """With receivers outside the engine, and with no wait for a file to settle."""
    prepared = prepare_examples(engine.folder)
    documents = {each["id"]: each for each in prepared.documents if "stand-in" not in each["id"]}
    documents["lab-port"]["value"] = str(lab.port)
    documents["pharmacy-port"]["value"] = str(pharmacy.port)
    for name in ("roster-to-adt", "claims-to-database"):
        documents[name]["source"]["connector"] |= {"settleSeconds": 0, "pollSeconds": 0.1}
    engine.save(*documents.values())
    for name in documents:
        if documents[name]["kind"] == "channel":
            engine.control(name, "deploy")
    return prepared.values


def examples(engine: Engine) -> Iterator[Timing]:
    with Receiver() as lab, Receiver() as pharmacy:
        places = deploy_examples(engine, lab, pharmacy)

        def sending(port: str, invent: Callable[[int], bytes], count: int) -> Callable[[], None]:
            return partial(send_all, int(places[port]), [invent(each) for each in range(count)])

        def roster(count: int) -> Callable[[], None]:
            return partial(drop, places["roster-folder"], traffic.roster(1, rows=count))

        def claims(count: int) -> Callable[[], None]:
            return partial(drop, places["claims-folder"], traffic.claims(count, count=count))

        for channel, count, outputs_each, feed_of in (
            ("adt-fan-out", 1000, 1.75, partial(sending, "adt-port", traffic.admission)),
            ("oru-to-fhir", 300, 1, partial(sending, "results-port", traffic.lab_report)),
            ("roster-to-adt", 300, 1, roster),
            ("claims-to-database", 200, 1, claims),
            ("patient-query", 500, 1, partial(sending, "query-port", traffic.query)),
        ):
            timed(engine, channel, "warming up", 20, int(20 * outputs_each), feed_of(20))
            yield timed(engine, channel, channel, count, int(count * outputs_each), feed_of(count))
            engine.control(channel, "stop")


def deploy_mapping(engine: Engine, channel: str, function: dict[str, Any]) -> int:
    port = free_port()
    nodes = [
        {"id": "map", "type": "mapping", "functions": [function], "next": ["end"]},
        {"id": "end", "type": "destination", "connector": {"type": "discard"}},
    ]
    source = {"connector": {"type": "mllp", "port": port}, "next": ["map"]}
    engine.deploy({"kind": "channel", "id": channel, "source": source, "nodes": nodes})
    return port


def tables(engine: Engine) -> Iterator[Timing]:
    """The two take turns, so that a busy spell falls on both."""
    ports, chance = {}, random.Random(1)
    for size in (100, 100_000):
        name, rows = f"table-{size}", [[f"K{row:06}", f"V{row:06}"] for row in range(size)]
        engine.save(
            {
                "kind": "variable",
                "id": name,
                "type": "table",
                "columns": ["from", "to"],
                "rows": rows,
            }
        )
        translate = {"type": "table", "path": "OBX-3", "table": name, "notFound": "error"}
        ports[size] = deploy_mapping(engine, name, translate)

    def message(size: int) -> bytes:
        keys = chance.choices(range(size), k=LOOKUPS_IN_A_MESSAGE)
        return (HEADER + "".join(f"OBX|1|NM|K{key:06}\r" for key in keys)).encode()

    def run(size: int, count: int) -> Timing:
        feed = partial(send_all, ports[size], [message(size) for _ in range(count)])
        return timed(engine, f"table-{size}", f"table of {size:,} rows", count, count, feed)

    for size in ports:
        first = run(size, 1)
        yield first._replace(name=f"first use of a {first.name}")
    rounds = [[run(size, 400) for size in ports] for _ in range(11)]
    yield from map(middle, zip(*rounds, strict=True))


def splits(engine: Engine) -> Iterator[Timing]:
    port = deploy_mapping(engine, "split", {"type": "split", "path": "OBR"})

    def run(count: int) -> Timing:
        reports = (f"OBR|{each}||F{each}|PANEL\rOBX|1|NM|K||4.1\r" for each in range(count))
        feed = partial(send_all, port, [(HEADER + "".join(reports)).encode()])
        return timed(engine, "split", f"split into {count:,}", count, count, feed)

    run(20)
    before, large, *after = map(run, (5000, 50_000, 5000, 5000))
    yield from (middle((before, *after)), large)


def middle(timings: tuple[Timing, ...]) -> Timing:
    return timings[0]._replace(
        seconds=median(each.seconds for each in timings),
        cpu_seconds=median(each.cpu_seconds for each in timings),
    )


PARTS = {"examples": examples, "tables": tables, "splits": splits}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--folder", help="the disk to measure on; by default the temporary folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        engine = Engine(folder).start()
        try:
            results = {part: list(PARTS[part](engine)) for part in arguments.only}
        finally:
            engine.stop()

    table = Table("Work", "Messages", "Messages a second", "CPU for each, µs")
    for each in (timing for timings in results.values() for timing in timings):
        rate, cpu = each.messages / each.seconds, each.cpu_microseconds_each
        table.add_row(each.name, f"{each.messages:,}", f"{rate:,.0f}", f"{cpu:,.0f}")
    Console(width=120).print(table)
    growths = []
    for *_, small, large in (results[part] for part in results if part != "examples"):
        growths.append(large.cpu_microseconds_each / small.cpu_microseconds_each)
        print(f"CPU for each message, {large.name} / {small.name}: {growths[-1]:.2f}")
    if any(growth > MOST_GROWTH for growth in growths):
        sys.exit(f"A ratio is over {MOST_GROWTH}.")


if __name__ == "__main__":
    main()
