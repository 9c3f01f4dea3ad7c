"""One step of a test run, as a runner takes it."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError
from quayline.formats import Message
from quayline.formats.textual import TextMessage
from quayline.pipeline.asides import run_scheduled, take_in_with_scripts
from quayline.pipeline.failures import Failure, NodeFailedError
from quayline.pipeline.nodes import run_node
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.pipeline.plan import Plan
from quayline.pipeline.program import Program
from quayline.scripting.changes import Change, LogLine
from quayline.scripting.effects import Effects
from quayline.scripting.scope import Context, Scope

TEST_MESSAGE_ID = 1
MOST_SPAWNED_SHOWN = 100
_SPAWNED_CHARACTERS_SHOWN = 40_000


class Snapshot(NamedTuple):
    text: str
    format: str
    """As `Plan.format_named` takes it."""


@dataclass(frozen=True, kw_only=True, repr=False)
class TakenStep:
    next: tuple[str, ...] = ()
    condition_met: bool | None = None
    discarded: bool = False
    failure: Failure | None = None
    message: str | None = None
    """The one that the run goes on with."""
    before: Snapshot | None = None
    after: Snapshot | None = None
    """The message that entered the node, as the node left it."""
    reply: str | None = None
    log: list[LogLine] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    state: bytes = b""
    """What the next step starts from, if the message is kept. Only a runner opens it."""
    spawned: list[Incoming] = field(default_factory=list)
    spawned_shown: list[Snapshot] = field(default_factory=list)
    """Of the first few."""


def take_step(
    program: Program,
    node: str,
    state: bytes | Incoming,
    first_id: int,
    begin: Callable[[], Effects],
) -> TakenStep:
    """For the source, `state` is the sample itself. Spawned messages count from `first_id`."""
    started: list[Effects] = []

    def begin_noted() -> Effects:
        started.append(begin())
        return started[-1]

    try:
        if node == SOURCE and isinstance(state, bytes):
            taken = _source_step(program, state, first_id, begin_noted)
        else:
            taken = _node_step(program, node, state, first_id, begin_noted())
        taken = _with_spawned_shown(program, taken, begin_noted())
    except NodeFailedError as error:
        taken = TakenStep(failure=error.failure)
    except QuaylineError as error:
        taken = TakenStep(failure=Failure.of(error, started[-1].node or node, started[-1].function))
    changes = [change for each in started for change in each.changes]
    reply = Outcome(0, changes=changes).reply
    return replace(
        taken,
        log=[line for each in started for line in each.log_lines],
        changes=changes,
        reply=reply.body.decode(errors="backslashreplace") if reply else None,
    )


def _source_step(
    program: Program, sample: bytes, first_id: int, begin: Callable[[], Effects]
) -> TakenStep:
    """A batch's members count as spawned."""
    channel = program.plan.channel
    for script in channel.scheduled("beforeStart"):
        _require_none(run_scheduled(program, begin(), script.id, script.script).failures)
    members = take_in_with_scripts(program, begin, sample, "{}", replying=True).members
    _require_none([member.failure for member in members if member.failure])
    members = [member for member in members if not Context.of(member.context).discarded]
    if len(members) == 1:
        incoming = Incoming(TEST_MESSAGE_ID, "{}", members[0].context, members[0].body)
        scope, _ = program.begin(incoming, Context.of(incoming.context), begin())
        after = snapshot(program.plan, scope.message)
        return TakenStep(
            next=channel.source.next, message=after.text, after=after, state=pickle.dumps(scope)
        )
    spawned = [
        Incoming(at, "{}", each.context, each.body) for at, each in enumerate(members, first_id)
    ]
    return TakenStep(next=channel.source.next if spawned else (), discarded=True, spawned=spawned)


def _node_step(
    program: Program, node: str, state: bytes | Incoming, first_id: int, effects: Effects
) -> TakenStep:
    effects.entering(node, parsing=True)
    scope: Scope = pickle.loads(state) if isinstance(state, bytes) else _scope_of(program, state)
    before = snapshot(program.plan, scope.message)
    step = run_node(program.nodes[node], scope, effects)
    after = snapshot(program.plan, scope.message)
    new = Outcome(0, changes=effects.changes).spawned
    return TakenStep(
        next=program.onward[node] if new else step.next,
        condition_met=step.condition_met,
        discarded=scope.discarded,
        message=after.text,
        before=before,
        after=after,
        state=b"" if scope.discarded else pickle.dumps(scope),
        spawned=[
            Incoming(at, each.metadata, each.context, each.body)
            for at, each in enumerate(new, first_id)
        ],
    )


def _with_spawned_shown(program: Program, taken: TakenStep, effects: Effects) -> TakenStep:
    effects.entering(SOURCE, parsing=True)
    shown: list[Snapshot] = []
    for incoming in taken.spawned[:MOST_SPAWNED_SHOWN]:
        child = snapshot(program.plan, _scope_of(program, incoming).message)
        taken = taken if shown else replace(taken, message=child.text)
        if sum(len(each.text) for each in [*shown, child]) > _SPAWNED_CHARACTERS_SHOWN:
            break
        shown.append(child)
    return replace(taken, spawned_shown=shown)


def _scope_of(program: Program, incoming: Incoming) -> Scope:
    return program.scope_of(incoming, Context.of(incoming.context))


def _require_none(failures: Sequence[Failure]) -> None:
    if failures:
        raise NodeFailedError(failures[0])


def snapshot(plan: Plan, message: Message) -> Snapshot:
    return Snapshot(_shown(message), plan.name_of(message.format))


def _shown(message: Message) -> str:
    if isinstance(message, TextMessage):
        return message.to_text().encode(errors="backslashreplace").decode()
    return message.format.to_sample(message.to_bytes())
