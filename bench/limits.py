"""Goes past each limit, and floods each listener, with memory capped: python -m bench.limits

Each row gives the time until the engine refused, how far its memory grew, and whether a sound
message was served meanwhile. It exits with 1 if any was not. Linux only, for prlimit.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from quayline.limits import Limits
from tests.support.channels import channel, destination, mapping
from tests.support.engine import Engine, RefusedError, eventually
from tests.support.floods import MIB, Crowd, Gauge, push
from tests.support.hl7 import admission
from tests.support.hub import Hub
from tests.support.listeners import SOURCES, listener_on
from tests.support.peers import send

CAP = ["prlimit", f"--data={4096 * MIB}"]
LISTENERS = [*SOURCES, "rest", "mcp", "hub"]
SCRIPTS = {
    "limits.scriptSeconds": "for (;;);",
    "limits.scriptMemoryBytes": "for (const all = []; ; ) all.push(new Uint8Array(1e6).fill(1));",
    "limits.scriptWaitSeconds": "qie.pause(601000);",
    "limits.spawnedMessages": "for (;;) qie.spawnNewMessage(message);",
    "cache key": "channelCache.setValue('k'.repeat(1001), 'v');",
    "cache value": "channelCache.setValue('k', 'v'.repeat(65 * 1024 * 1024));",
}

Outcome = tuple[float | None, bool]
"""The seconds until the refusal, if one is due, and whether all went as it should."""


def seconds_until(look: Callable[[], object], most: float = 200) -> float:
    started = time.monotonic()
    eventually(look, seconds=most)
    return time.monotonic() - started


def endless(listener: Any, largest: int) -> Outcome:
    wire = listener.wire(2 * largest + 20 * MIB)  # past what REST reads, too
    with listener.connect() as connection:
        started = time.monotonic()
        with suppress(OSError):
            connection.sendall(wire)
        is_refused = listener.verdict(connection) == listener.refused
        return time.monotonic() - started, is_refused and listener.serves()


def noise(listener: Any, largest: int) -> Outcome:
    """No frame, or a header without end."""
    with Crowd([listener.connect()]) as crowd:
        push(crowd, b"POST / HTTP/1.1\r\nX: " + b"x" * 3 * largest, 1)
        return None, listener.serves()


def half_sent(listener: Any, largest: int) -> Outcome:
    """Then a large message of a sound sender, who gets a turn once the others are hung up on."""
    wire = listener.wire(size := min(largest, listener.largest) - 1000)
    with Crowd(listener.connect() for _ in range(40)) as crowd:
        push(crowd, wire[:-100], 1)
        is_served = listener.serves()
        waited = seconds_until(crowd.hung_up_on) if 40 * size > 4 * largest else None
    return waited, is_served and listener.serves(size)


def deaf(listener: Any, largest: int) -> Outcome:
    listener.control_id = "1" * 4000  # an ACK repeats it
    with Crowd(listener.connect() for _ in range(4)) as crowd:
        push(crowd, listener.wire(5000) * 2000, 1)
        listener.control_id = "1"
        return None, listener.serves()


def crowded(listener: Any, drip: bytes) -> Outcome:
    """1,100 callers, and the time until a sound one gets in. With TLS, their handshakes stall."""
    drops = (bytes([each]) for each in drip)

    def is_served() -> bool:
        push(crowd, next(drops, b""), 0.05)
        time.sleep(0.5)
        return listener.serves()

    with Crowd() as crowd:
        crowd += (listener.knock() for _ in range(1100))
        return seconds_until(is_served), True


def idle(listener: Any, largest: int) -> Outcome:
    return crowded(listener, b"")


def dripping(listener: Any, largest: int) -> Outcome:
    handshake = b"\x16\x03\x01\x10\x00".ljust(1000, b"\x01")
    return crowded(listener, handshake if listener.is_tls else listener.wire(1000)[:-10])


FLOODS = {each.__name__: each for each in (endless, noise, half_sent, deaf, idle, dripping)}


@contextmanager
def capped(kind: type[Engine], largest: int) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        engine = kind(Path(folder))
        stack.callback(engine.stop)
        engine.start(prefix=CAP)
        if kind is Engine:
            engine.set("limits.messageBytes", largest)
        yield engine


def row(name: str, engine: Engine, attempt: Callable[[], Outcome]) -> bool:
    with Gauge(engine, with_runners=True) as gauge:
        try:
            seconds, is_sound = attempt()
        except (AssertionError, OSError) as error:
            seconds, is_sound, name = None, False, f"{name} ({error!r})"
        took = "" if seconds is None else f"{seconds:.2f} s"
        verdict = "ok" if is_sound else "FAILED"
        print(f"{name:32} {took:>9} {gauge.growth / MIB:6.0f} MiB  {verdict}", flush=True)
    return is_sound


def flood(name: str, floods: list[str], largest: int) -> bool:
    """An engine for each flood, since freed memory would hide the growth of the next."""
    outcomes, largest = [], Limits.message_bytes if name == "hub" else largest
    for each in floods:
        with capped(Hub if name == "hub" else Engine, largest) as engine:
            listener = listener_on(engine, "rest" if name == "hub" else name)
            assert listener.serves()
            attempt = partial(FLOODS[each], listener, largest)
            outcomes.append(row(f"{name} {each}", engine, attempt))
    return all(outcomes)


def past_in_a_script(engine: Engine, script: str) -> Outcome:
    guarded = f"if (message.getValue('MSH-10') == 'past') {{ {script} }}"
    engine.deploy(document := channel(mapping(guarded), destination()))
    send(document, admission("past"), admission("sound"))
    seconds = seconds_until(lambda: engine.errors(document["id"]), 700)
    eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 1)
    return seconds, True


def past_nesting(engine: Engine, name: str, message: bytes) -> Outcome:
    engine.deploy(document := channel(format=name))
    started = time.monotonic()
    send(document, message)
    return time.monotonic() - started, ("limit", "source") in engine.errors(document["id"])


def past_in_a_document(engine: Engine, document: dict[str, Any], figure: int) -> Outcome:
    started = time.monotonic()
    try:
        engine.save(document)
    except RefusedError as error:
        return time.monotonic() - started, f" {figure} " in str(error).replace(",", "")
    return None, False


def pass_the_other_limits(largest: int) -> bool:
    table = {"kind": "variable", "id": "codes", "type": "table", "columns": ["a"]}
    deep: Any = []
    for _ in range(101):
        deep = [deep]
    documents = {
        "nodes": (channel(*(destination(name=f"out-{each}") for each in range(1001))), 1000),
        "script's size": (channel(mapping("//".ljust(MIB + 1)), destination()), MIB),
        "table's rows": (table | {"rows": [["x"]] * 2_000_001}, 2_000_000),
        "document's depth": (table | {"rows": deep}, 100),
    }
    nested = {"json": b"[" * 500_000 + b"]" * 500_000, "xml": b"<a>" * 99_999 + b"</a>" * 99_999}
    with capped(Engine, largest) as engine:
        engine.deploy(channel())
        attempts = {
            **{name: partial(past_in_a_script, engine, it) for name, it in SCRIPTS.items()},
            **{f"nesting of {it}": partial(past_nesting, engine, it, nested[it]) for it in nested},
            **{name: partial(past_in_a_document, engine, *it) for name, it in documents.items()},
        }
        outcomes = [row(name, engine, attempt) for name, attempt in attempts.items()]
    return all(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    targets = [*LISTENERS, "others"]
    parser.add_argument("--only", nargs="+", choices=targets, default=targets)
    parser.add_argument("--floods", nargs="+", choices=FLOODS, default=[*FLOODS])
    parser.add_argument("--message-mib", type=int, default=64, help="limits.messageBytes")
    parser.add_argument("--at-once", type=int, default=1, help="how many listeners side by side")
    options = parser.parse_args()
    largest = options.message_mib * MIB

    def run(name: str) -> bool:
        if name == "others":
            return pass_the_other_limits(largest)
        return flood(name, options.floods, largest)

    with ThreadPoolExecutor(options.at_once) as pool:
        sys.exit(not all([*pool.map(run, options.only)]))


if __name__ == "__main__":
    main()
