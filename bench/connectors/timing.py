"""Times one load of one case, through the engine or through its bare loop."""

import inspect
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import uvloop

from bench.connectors.cases import Case, In, Job, Out, Store
from bench.feed import is_listening
from tests.support.channels import channel, destination, mllp
from tests.support.engine import Engine, eventually, free_port
from tests.support.peers import RetryingSender

_PATIENCE = 600


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    seconds_until_routed: float = 0


class ThroughEngine:
    """In: until all is stored, with routing going on beside it. Out: a full queue is resumed."""

    def __init__(self, case: Case, engine: Engine) -> None:
        self._case, self._engine, self._total = case, engine, 0
        self._port = free_port()
        if isinstance(case, In):
            own = channel(source=case.settings) | {"nodes": []}
            own["source"]["next"] = []
        else:
            own = channel(destination(case.settings), source=mllp(self._port))
        engine.save(*case.documents, own | {"id": case.name, **case.channel_keys})
        for other in (each for each in case.documents if each["kind"] == "channel"):
            engine.control(other["id"], "deploy")
        engine.control(case.name, "deploy")
        case.callback(engine.control, case.name, "stop")

    def time(self, messages: Sequence[bytes]) -> Timing:
        case, control = self._case, self._engine.control
        self._earlier, self._total = self._total, self._total + len(messages)
        if isinstance(case, Out):
            control(case.name, "pause", "out")
            with RetryingSender(self._port, _PATIENCE) as sender:
                for message in messages:
                    sender.send(message)
            self._await(lambda status: status["queues"]["outbound"] == len(messages))
            timing = self._time(lambda: control(case.name, "resume", "out"))
            assert case.arrived() == self._total
            return timing
        if not case.is_polled:
            return self._time(lambda: case.offer(messages))
        control(case.name, "pause")
        case.offer(messages)
        return self._time(lambda: control(case.name, "resume"))

    def _time(self, begin: Callable[[], object]) -> Timing:
        used, started = self._cpu_seconds(), time.perf_counter()
        begin()
        self._await(self._is_through)
        seconds = time.perf_counter() - started
        spent = sum(t - used.get(pid, 0) for pid, t in self._cpu_seconds().items())
        self._await(lambda status: not any(status["queues"].values()))
        return Timing(seconds, spent, time.perf_counter() - started)

    def _is_through(self, status: dict[str, Any]) -> bool:
        """Messages count as received before their sync, but none is routed until a sync is over."""
        if isinstance(self._case, Out):
            return not status["queues"]["outbound"]
        return status["received"] == self._total and status["discarded"] > self._earlier

    def _await(self, is_done: Callable[[dict[str, Any]], bool]) -> None:
        started = time.perf_counter()
        while not is_done(status := self._engine.status(self._case.name)):
            assert not status["errors"], status["errors"]
            waited = time.perf_counter() - started
            assert waited < _PATIENCE, status
            time.sleep(max(waited / 20, 0.01))  # each look costs the engine time

    def _cpu_seconds(self) -> dict[int, float]:
        """Of workers and runners. The supervisor only answers our questions."""
        used = {}
        for child in psutil.Process(self._engine.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                used[child.pid] = sum(child.cpu_times()[:2])
        return used


class ThroughBareLoop:
    def __init__(self, case: Case, process: Executor) -> None:
        self._case, self._process, self._total = case, process, 0

    def time(self, messages: Sequence[bytes]) -> Timing:
        case = self._case
        self._total += len(messages)
        if isinstance(case, In) and case.is_polled:
            case.offer(messages)
        queued = messages if isinstance(case, Out) else ()
        job = case.settings, case.documents, len(messages)
        running = self._process.submit(_run_bare, type(case).bare, job, queued, case.folder.parent)
        if isinstance(case, In) and not case.is_polled:
            eventually(lambda: running.done() or is_listening(case.settings["port"]))
            started = time.perf_counter()
            case.offer(messages)
            return Timing(time.perf_counter() - started, running.result(_PATIENCE).cpu_seconds)
        timing = running.result(_PATIENCE)
        assert not isinstance(case, Out) or case.arrived() == self._total
        return timing


def _run_bare(
    bare: Callable[[Job], Any], job: tuple[Any, Any, int], queued: Sequence[bytes], scratch: Path
) -> Timing:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        store = Store(Path(folder) / "queue.db")
        store.add(queued)
        used, started = time.process_time(), time.perf_counter()
        if inspect.iscoroutine(running := bare(Job(*job, store))):
            uvloop.run(running)
        assert store.count == job[-1]
        return Timing(time.perf_counter() - started, time.process_time() - used)
