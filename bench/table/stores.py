"""The rows about a channel that holds a million messages."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event

from bench.feed import Subject, measure
from bench.stock import SEED, multiply
from bench.table.figures import Figure, Run, ratio
from bench.table.traffic import Pace, Traffic, compared
from tests.support.assistant import SWITCH, Assistant
from tests.support.channels import port_of
from tests.support.hl7 import admission

_MESSAGES = 1_000_000
_COUNT = 8000
_FLAT = 1.05
_SECONDS_TO_THINK = 0.5
_OF = {"channelId": "feed-0"}


@contextmanager
def _stocked(run: Run, messages: int, fill: Callable[[Traffic, int], Pace]) -> Iterator[Traffic]:
    with run.engine() as engine:
        traffic = Traffic(engine)
        fill(traffic, SEED)
        engine.call("search_messages", **_OF)  # makes the index
        engine.stop()
        multiply(engine, "feed-0", messages)
        os.sync()
        engine.start()
        yield traffic


def _flat(work: str, full: Sequence[Pace], empty: Sequence[Pace]) -> Figure:
    sizes = ([each.megabytes for each in side] for side in (full, empty))
    return ratio(f"{work}, memory to an empty engine's", *sizes, "MB", most=_FLAT)


def stored(run: Run) -> Iterator[Figure]:
    messages, count = run.scaled(_MESSAGES), run.scaled(_COUNT)
    with _stocked(run, messages, Traffic.feed) as full, _stocked(run, SEED, Traffic.feed) as empty:
        ours, theirs = run.in_turn(partial(full.feed, count), partial(empty.feed, count))
    yield compared(f"{messages:,} stored, rate to an empty engine's", ours, theirs, least=0.9)
    yield _flat(f"{messages:,} stored", ours, theirs)


def waiting(run: Run) -> Iterator[Figure]:
    messages, count = run.scaled(_MESSAGES), run.scaled(_COUNT)
    stocked = partial(_stocked, run, fill=Traffic.take_in)
    with stocked(messages) as full, stocked(SEED) as empty:
        steps = (Traffic.take_in, Traffic.drain)
        works = (partial(step, traffic, count) for step in steps for traffic in (full, empty))
        taken, taken_by_empty, sent, sent_by_empty = run.in_turn(*works)
    work = f"{messages:,} waiting"
    yield compared(f"{work}, intake to an empty engine's", taken, taken_by_empty, least=0.9)
    yield compared(f"{work}, sending to an empty engine's", sent, sent_by_empty, least=0.9)
    yield _flat(work, sent, sent_by_empty)


def disturbed(run: Run) -> Iterator[Figure]:
    messages, count, done = run.scaled(_MESSAGES), run.scaled(_COUNT), Counter[str]()
    with _stocked(run, messages, Traffic.feed) as traffic, Assistant(traffic.engine) as assistant:
        engine, [document] = traffic.engine, traffic.documents
        engine.set(SWITCH, True)
        sample = assistant.push("feed-0", admission(1))
        assistant.run("feed-0", sample)

        def search(stopping: Event) -> None:
            """For what no message holds, so that it never rests."""
            while not stopping.is_set():
                engine.call("search_messages", text="no such words", **_OF)
                done["searches"] += 1

        def assist(stopping: Event) -> None:
            while not stopping.wait(_SECONDS_TO_THINK):
                assistant.call("get_status", **_OF)
                assistant.call("search_messages", limit=10, **_OF)
                assistant.call("test_step", sampleId=sample, **_OF)
                assistant.call("clear_test_session")
                done["tool calls"] += 4

        def feed() -> float:
            """From a process of its own, as the callers here would hold up one of our threads."""
            subject = Subject(engine.process.pid, port_of(document), traffic.sink_port)
            return measure(subject, ("--count", str(count)))["per_second"]

        def feed_amid_work() -> float:
            stopping = Event()
            engine.deploy(document | {"retention": {"days": 0}})
            with ThreadPoolExecutor() as pool:
                works = [pool.submit(work, stopping) for work in (search, assist)]
                try:
                    rate = feed()
                finally:
                    stopping.set()
                    engine.deploy(document)
            for work in works:
                work.result()
            time.sleep(1)
            return rate

        ours, theirs = run.in_turn(feed_amid_work, feed)
        done["messages pruned"] = engine.status("feed-0")["pruned"]
    figure = ratio("Amid searches, pruning and an assistant", ours, theirs, "a second", least=0.8)
    yield figure.with_basis(", ".join(f"{number:,} {what}" for what, number in done.items()))
