"""The runner process. It runs users' code, and owns no socket but its link and no stored data."""

import mmap
import os
import pickle
import socket
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from quayline import system
from quayline.content import storable
from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError, UnavailableError
from quayline.limits import MIB
from quayline.pipeline import asides
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.intake import Intake
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.pipeline.plan import Plan
from quayline.pipeline.program import Program
from quayline.records import Records
from quayline.runtime.remote_world import RemoteWorld, Variables
from quayline.runtime.trial_steps import TEST_MESSAGE_ID, TakenStep, take_step
from quayline.runtime.wire import HEADER, PROGRESS, Kind, pack
from quayline.scripting.effects import Effects

if TYPE_CHECKING:
    from quayline.proof.cases import Case, Unknown
    from quayline.proof.results import Verdict
    from quayline.runtime.replay.replayer import Job, Replayer, Trip
    from quayline.storage.stored_messages import Received

# Results go back at least this often, so that slow messages do not keep finished ones waiting.
_BATCH_SECONDS = 0.05
# Parsing is the engine's work, so a short limit on scripts must not cut it off.
_LEAST_SECONDS_FOR_PARSING = 60


Setting = tuple[str, str, bool]
"""The plan's key, the library's version, and whether this is a test."""


class Runner:
    _program: Program
    _world: RemoteWorld

    def __init__(self, link: socket.socket, progress: mmap.mmap) -> None:
        self._link = link
        self._reader = link.makefile("rb")
        self._progress = progress
        self._programs: dict[str, Program] = {}
        self._variables: Variables = {}
        self._library_version = ""
        self._stage_answers: tuple[str, Callable[..., Any]] = "", self._ask
        self._effects: Effects | None = None
        self._replayer: Replayer | None = None
        self._message_id = 0
        self._seconds = 0.0

    def serve(self) -> None:
        while True:
            _, call_id, (method, arguments) = self._receive()
            try:
                kind, result = Kind.RETURN, getattr(self, method)(*arguments)
            except QuaylineError as error:
                kind, result = Kind.RAISE, error
            system.end_process_after(0)
            self._link.sendall(pack(kind, call_id, result))
            self._effects = result = arguments = None

    def load(self, key: str, plan: Plan, forget: Sequence[str]) -> None:
        for old in forget:
            self._programs.pop(old).sandbox.close()
        self._programs[key] = Program(plan)
        # QuickJS limits its own heap. This stops a script that grows a message without end.
        limits = plan.limits
        system.cap_memory(256 * MIB + 2 * limits.script_memory_bytes + 32 * limits.message_bytes)

    def run_batch(self, setting: Setting, batch: Sequence[Incoming]) -> list[Outcome]:
        """The outcomes of as many of the first messages as time allows, and at least of one."""
        program = self._take_up(setting)
        outcomes, deadline = Records[Outcome](), time.monotonic() + _BATCH_SECONDS
        courtesy = system.Courtesy()
        for incoming in batch:
            courtesy.give_way()
            effects = self._begin(incoming.id)
            try:
                outcome = program.run_message(incoming, effects)
            except UnavailableError:
                if outcomes:
                    break
                raise
            except Exception as error:
                effects.keep_only(0)
                outcome = Outcome(incoming.id, [SOURCE], (), [_crash(error, effects)])
            outcomes.append(outcome)
            # Spawned messages go ahead of the rest of the batch.
            if time.monotonic() > deadline or (outcome.changes and outcome.spawned):
                break
        return outcomes

    def take_in(
        self, setting: Setting, frames: dict[int, bytes], metadata: str, replying: bool
    ) -> dict[int, Intake]:
        """Frames are numbered from 1, so that a death can be blamed on one."""
        program = self._take_up(setting)
        return {
            number: asides.take_in_with_scripts(
                program, partial(self._begin, number), frame, metadata, replying
            )
            for number, frame in frames.items()
        }

    def run_scheduled(self, setting: Setting, script_id: str, script: str) -> Outcome:
        return asides.run_scheduled(self._take_up(setting), self._begin(), script_id, script)

    def run_response(self, setting: Setting, *arguments: Any) -> Outcome:
        return asides.run_response(self._take_up(setting), self._begin(), *arguments)

    def tag_values(self, setting: Setting, *arguments: Any) -> dict[str, str]:
        return asides.tag_values(self._take_up(setting), self._begin(), *arguments)

    def take_step(
        self, setting: Setting, node: str, state: bytes | Incoming, first_id: int
    ) -> TakenStep:
        program, effects = self._take_up(setting), self._begin()
        try:
            return take_step(program, node, state, first_id, self._begin)
        except Exception as error:
            return TakenStep(failure=_crash(error, self._effects or effects))

    def replay(self, job: "Job", batch: Sequence["Received"]) -> "Trip":
        from quayline.runtime.replay.replayer import Replayer  # late: few runners need it

        def mark(stage: int, node: str, function: int | None, is_parsing: bool) -> None:
            self._message_id = stage
            self._mark(node, function, _LEAST_SECONDS_FOR_PARSING * is_parsing)

        self._seconds = job.plans[0].limits.script_seconds
        self._replayer = self._replayer or Replayer(job, self._ask, mark)
        return self._replayer.replay(job, batch)

    def verify(self, key: str, case: "Case", unknown: "Unknown") -> "Verdict":
        """It shares no world, and so no variable's value, with the runner's other work."""
        from quayline.proof.judging import broken_off, judge  # late: few runners need it
        from quayline.proof.runs import run_case

        def watch(node: str, function: int | None, is_parsing: bool = True) -> None:
            self._mark(node, function, _LEAST_SECONDS_FOR_PARSING * is_parsing)

        program, expect = self._programs[key], case.checks.expect
        self._message_id, self._seconds = TEST_MESSAGE_ID, program.plan.limits.script_seconds
        if self._stage_answers[0] != key:  # a long table should cross once for all its samples
            self._stage_answers = key, cache(self._ask)
        watch(SOURCE, None)
        try:
            run = run_case(program, case, self._stage_answers[1], unknown, watch)
            watch("expect", None)
            return judge(program.plan, expect, run)
        except Exception as error:
            return broken_off(expect, _crash(error))

    def compute(self, seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
        """For work on users' input that has no bound on its time, such as a pattern or an XPath."""
        self._message_id, self._seconds = TEST_MESSAGE_ID, seconds
        self._mark("", None)
        return function(*arguments)

    def _take_up(self, setting: Setting) -> Program:
        key, version, is_test = setting
        if version != self._library_version:
            self._library_version, self._variables = version, {}
        program = self._program = self._programs[key]
        zone = program.plan.channel.zone
        self._world = RemoteWorld(self._ask, self._variables, zone, is_test=is_test)
        self._seconds = program.plan.limits.script_seconds
        return program

    def _begin(self, message_id: int = TEST_MESSAGE_ID) -> Effects:
        if self._effects and self._effects.changes:
            self._world.caches.absorb(self._effects.changes)
        self._message_id = message_id
        self._effects = Effects(self._program.plan, self._world, self._watch)
        return self._effects

    def _watch(self, node: str, function: int | None, is_parsing: bool) -> None:
        self._world.seconds_to_wait = self._program.plan.limits.script_wait_seconds
        self._mark(node, function, _LEAST_SECONDS_FOR_PARSING * is_parsing)

    def _mark(self, node: str, function: int | None, least_seconds: float = 0) -> None:
        index = -1 if function is None else function
        PROGRESS.pack_into(self._progress, 0, self._message_id, index, node.encode())
        system.allow_at_least(max(self._seconds, least_seconds))

    def _ask(self, method: str, *arguments: Any) -> Any:
        self._link.sendall(pack(Kind.CALL, 0, (method, arguments)))
        kind, _, answer = self._receive()
        if kind == Kind.RAISE:
            raise answer
        return answer

    def _receive(self) -> Any:
        if not (header := self._reader.read(HEADER.size)):
            os._exit(0)  # an exception could be caught by the script that is waiting
        return pickle.loads(self._reader.read(HEADER.unpack(header)[0]))


def _crash(error: Exception, effects: Effects | None = None) -> Failure:
    kind = FailureKind.MEMORY if isinstance(error, MemoryError) else FailureKind.CRASH
    node, function = (effects.node, effects.function) if effects else (SOURCE, None)
    facts = Facts(kind=kind, node=node or SOURCE, function=function)
    return Failure(facts, storable(repr(error)), storable(traceback.format_exc()))


def _die_quietly(kind: type[BaseException], *_: Any) -> None:
    """An exception's own text could quote a message."""
    if not issubclass(kind, ConnectionError):
        print(f"a runner stopped on {kind.__name__}", file=sys.stderr)


def main() -> None:
    parent, link, progress = map(int, sys.argv[1:])
    system.live_only_with(parent)
    system.interrupt_nobody()
    sys.excepthook = _die_quietly
    connection = socket.socket(fileno=link)
    connection.setblocking(True)
    Runner(connection, mmap.mmap(progress, PROGRESS.size)).serve()


if __name__ == "__main__":
    main()
