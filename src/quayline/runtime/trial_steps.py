"""One step of a test run, as a runner takes it."""

import pickle
from dataclasses import dataclass, field

from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError
from quayline.formats import Message
from quayline.formats.textual import TextMessage
from quayline.pipeline.effects import RecordedEffects
from quayline.pipeline.failures import Failure, NodeFailedError
from quayline.pipeline.nodes import Step, run_node
from quayline.pipeline.outcomes import Incoming, LogLine
from quayline.pipeline.program import Program

TEST_MESSAGE_ID = 1


@dataclass(frozen=True, kw_only=True, repr=False)
class TakenStep:
    next: tuple[str, ...] = ()
    condition_met: bool | None = None
    discarded: bool = False
    failure: Failure | None = None
    message: str | None = None
    log: list[LogLine] = field(default_factory=list)
    state: bytes = b""
    """What the next step starts from. Only a runner opens it."""


def take_step(program: Program, node: str, state: bytes, effects: RecordedEffects) -> TakenStep:
    """For the source, `state` is the sample itself."""
    try:
        if node == SOURCE:
            scope = program.run_source(Incoming(TEST_MESSAGE_ID, state), effects)
            step = Step(program.plan.channel.source.next)
        else:
            scope = pickle.loads(state)
            step = run_node(program.nodes[node], scope, effects)
        return TakenStep(
            next=step.next,
            condition_met=step.condition_met,
            discarded=scope.discarded,
            message=_shown(scope.message),
            log=effects.log_lines,
            state=pickle.dumps(scope),
        )
    except NodeFailedError as error:
        return TakenStep(failure=error.failure, log=effects.log_lines)
    except QuaylineError as error:
        return TakenStep(failure=Failure.of(error, node), log=effects.log_lines)


def _shown(message: Message) -> str:
    if isinstance(message, TextMessage):
        return message.to_text().encode(errors="backslashreplace").decode()
    return message.format.to_sample(message.to_bytes())
