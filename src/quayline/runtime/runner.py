"""The runner process. It runs users' code, and owns no socket but its link and no stored data."""

import mmap
import pickle
import socket
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from quayline import system
from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError
from quayline.limits import MIB
from quayline.pipeline.effects import RecordedEffects
from quayline.pipeline.failures import Facts, Failure, FailureKind, storable
from quayline.pipeline.intake import Intake, take_in
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.pipeline.plan import Plan
from quayline.pipeline.program import Program
from quayline.runtime.trial_steps import TEST_MESSAGE_ID, TakenStep, take_step
from quayline.runtime.wire import HEADER, PROGRESS, Kind, pack

# Results go back at least this often, so that slow messages do not keep finished ones waiting.
_BATCH_SECONDS = 0.05
# Parsing is the engine's work, so a short limit on scripts must not cut it off.
_LEAST_SECONDS_FOR_SOURCE = 60


class Runner:
    def __init__(self, progress: mmap.mmap) -> None:
        self._progress = progress
        self._programs: dict[str, Program] = {}
        self._message_id = 0
        self._seconds = 0.0

    def load(self, key: str, plan: Plan, forget: Sequence[str]) -> None:
        for old in forget:
            del self._programs[old]
        self._programs[key] = Program(plan)
        # QuickJS limits its own heap. This stops a script that grows a message without end.
        limits = plan.limits
        system.cap_memory(256 * MIB + 2 * limits.script_memory_bytes + 32 * limits.message_bytes)

    def run_batch(self, key: str, batch: Sequence[Incoming]) -> list[Outcome]:
        """The outcomes of as many of the first messages as time allows, and at least of one."""
        program = self._programs[key]
        outcomes, deadline = [], time.monotonic() + _BATCH_SECONDS
        for incoming in batch:
            effects = self._begin(program, incoming.id)
            try:
                outcomes.append(program.run_message(incoming, effects))
            except Exception as error:
                outcomes.append(Outcome(incoming.id, [SOURCE], (), [_crash(error, effects)]))
            if time.monotonic() > deadline:
                break
        return outcomes

    def take_in(self, key: str, frame: bytes) -> Intake:
        program = self._programs[key]
        self._begin(program, TEST_MESSAGE_ID).entering(SOURCE)
        return take_in(program.plan.format, frame)

    def take_step(self, key: str, node: str, state: bytes) -> TakenStep:
        program = self._programs[key]
        effects = self._begin(program, TEST_MESSAGE_ID)
        try:
            return take_step(program, node, state, effects)
        except Exception as error:
            return TakenStep(failure=_crash(error, effects))

    def compute(self, seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
        """For work on users' input that has no bound on its time, such as a pattern or an XPath."""
        self._message_id, self._seconds = TEST_MESSAGE_ID, seconds
        self._watch("", None)
        return function(*arguments)

    def _begin(self, program: Program, message_id: int) -> RecordedEffects:
        self._message_id, self._seconds = message_id, program.plan.limits.script_seconds
        return RecordedEffects(self._watch)

    def _watch(self, node: str, function: int | None) -> None:
        index = -1 if function is None else function
        PROGRESS.pack_into(self._progress, 0, self._message_id, index, node.encode())
        least = _LEAST_SECONDS_FOR_SOURCE if node == SOURCE else 0
        system.end_process_after(max(self._seconds, least))


def _crash(error: Exception, effects: RecordedEffects) -> Failure:
    kind = FailureKind.MEMORY if isinstance(error, MemoryError) else FailureKind.CRASH
    facts = Facts(kind=kind, node=effects.node or SOURCE, function=effects.function)
    return Failure(facts, storable(repr(error)), storable(traceback.format_exc()))


def serve(link: socket.socket, runner: Runner) -> None:
    reader = link.makefile("rb")
    while header := reader.read(HEADER.size):
        _, call_id, (method, arguments) = pickle.loads(reader.read(HEADER.unpack(header)[0]))
        try:
            kind, result = Kind.RETURN, getattr(runner, method)(*arguments)
        except QuaylineError as error:
            kind, result = Kind.RAISE, error
        system.end_process_after(0)
        link.sendall(pack(kind, call_id, result))


def _die_quietly(kind: type[BaseException], *_: Any) -> None:
    """An exception's own text could quote a message."""
    if not issubclass(kind, ConnectionError):
        print(f"a runner stopped on {kind.__name__}", file=sys.stderr)


def main() -> None:
    parent, link, progress = map(int, sys.argv[1:])
    system.live_only_with(parent)
    sys.excepthook = _die_quietly
    connection = socket.socket(fileno=link)
    connection.setblocking(True)
    serve(connection, Runner(mmap.mmap(progress, PROGRESS.size)))


if __name__ == "__main__":
    main()
