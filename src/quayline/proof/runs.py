"""Takes a sample through every branch of its channel, and gathers all that comes of it."""

import copy
import json
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from quayline import clock
from quayline.documents.nodes import SOURCE
from quayline.documents.stubs import Stubs, moment_of
from quayline.errors import LimitError, QuaylineError
from quayline.formats import Format
from quayline.pipeline.asides import run_scheduled, take_in_with_scripts
from quayline.pipeline.failures import Failure
from quayline.pipeline.nodes import CompiledNode, Step
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.pipeline.passage import passage
from quayline.pipeline.program import Program
from quayline.proof.cases import Case, Unknown
from quayline.proof.results import Section, branch
from quayline.proof.stubbed_world import StubbedWorld, StubError
from quayline.scripting.changes import HandOver, LogLine, NewMessage
from quayline.scripting.effects import Effects, Watch
from quayline.scripting.scope import Scope

MOST_MESSAGES = 1000
_SEED = "verify"


class Sent(NamedTuple):
    section: Section
    to: str
    format: Format[Any]
    body: bytes


@dataclass(repr=False)
class Run:
    sample: bytes
    sent: list[Sent] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    log: list[LogLine] = field(default_factory=list)
    reached: dict[str, None] = field(default_factory=dict)
    ends: dict[str, None] = field(default_factory=dict)
    """The nodes and branches at which a message's way ended, short of a destination."""
    lacking: StubError | None = None
    """It broke off the run."""


def run_case(
    program: Program, case: Case, ask: Callable[..., Any], unknown: Unknown, watch: Watch
) -> Run:
    stubs = case.checks.stubs or Stubs()
    run, world = Run(case.body), StubbedWorld(stubs, ask, unknown)
    program, latest = _noting_ways(program, run), Effects(program.plan, world, watch)

    def begin() -> Effects:
        nonlocal latest
        world.caches.absorb(latest.changes)
        run.log += latest.log_lines
        latest = Effects(program.plan, world, watch)
        return latest

    try:
        with clock.fixed(moment_of(stubs.now), _SEED):
            for outcome in _outcomes(program, begin, _bytes_of(program, case), stubs):
                run.failures += outcome.failures
                run.sent += _sent(program, outcome)
    except StubError as error:
        run.lacking = error
    except QuaylineError as error:
        run.failures.append(Failure.of(error, latest.node or SOURCE, latest.function))
    run.log += latest.log_lines
    as_json = program.plan.format_named("json", "utf-8")
    for connection, call in world.calls:
        body = call.to_json().encode(errors="backslashreplace")
        run.sent.append(Sent("connections", connection, as_json, body))
    return run


def _bytes_of(program: Program, case: Case) -> bytes:
    if case.text_format is None:
        return case.body
    return program.plan.format_named(case.text_format).from_sample(case.body.decode())


def _noting_ways(program: Program, run: Run) -> Program:
    def noted(node: CompiledNode, scope: Scope, effects: Effects) -> Step:
        run.reached[way := node.id] = None
        changes = len(effects.changes)
        step = node.run(scope, effects)
        if step.condition_met is not None:
            run.reached[way := branch(node.id, step.condition_met)] = None
        has_spawned = any(isinstance(each, NewMessage) for each in effects.changes[changes:])
        if not (step.output or has_spawned) and (scope.discarded or not step.next):
            run.ends[way] = None
        return step

    noting = copy.copy(program)
    noting.nodes = {
        name: CompiledNode(name, partial(noted, node)) for name, node in program.nodes.items()
    }
    return noting


def _outcomes(
    program: Program, begin: Callable[[], Effects], frame: bytes, stubs: Stubs
) -> Iterator[Outcome]:
    for script in program.plan.channel.scheduled("beforeStart"):
        yield run_scheduled(program, begin(), script.id, script.script)
    metadata = json.dumps(stubs.metadata)
    intake = take_in_with_scripts(program, begin, frame, metadata, replying=True)
    early = [intake.outcome, *(member.outcome for member in intake.members)]
    outcomes = [each._replace(failures=()) for each in early if each]
    yield from outcomes
    yield Outcome(0, failures=[each.failure for each in intake.members if each.failure])
    sound = (each for each in intake.members if not each.failure)
    inbound = deque(NewMessage(each.body, metadata, each.context) for each in sound)
    inbound += (new for each in outcomes for new in _started(each))
    count = 0
    while inbound:
        first = inbound.popleft()
        incoming = Incoming(count + 1, first.metadata, first.context, first.body)
        for outcome in passage(program, begin, incoming):
            if (count := count + 1) > MOST_MESSAGES:
                cause = f"a sample may give rise to {MOST_MESSAGES:,} messages at most"
                raise LimitError(cause, remedy="shorten it, or look for a loop")
            inbound += _started(outcome)
            yield outcome


def _started(outcome: Outcome) -> list[NewMessage]:
    """What a script put at the end of the inbound queue."""
    return [each for each in outcome.changes if isinstance(each, NewMessage) and not each.after]


def _sent(program: Program, outcome: Outcome) -> Iterator[Sent]:
    plan = program.plan
    for output in outcome.outputs:
        encoding = plan.channel.destinations[output.node].encoding
        yield Sent(
            "destinations", output.node, plan.format_named(output.format, encoding), output.body
        )
    if reply := outcome.reply:
        yield Sent("reply", "", plan.format, reply.body)
    for change in outcome.changes:
        if isinstance(change, HandOver):
            yield Sent("channels", change.channel_id, plan.format_named(change.format), change.body)
