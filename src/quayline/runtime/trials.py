"""Test runs: a saved sample goes through the saved channel, a node for each call."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from quayline.content import Content
from quayline.documents.nodes import SOURCE
from quayline.errors import (
    InvalidError,
    NotFoundError,
    QuaylineError,
    RunInProgressError,
    suggest,
)
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.outcomes import LogLine
from quayline.pipeline.plan import Plan
from quayline.runtime.runners import RunnerDiedError, Runners
from quayline.runtime.trial_steps import TakenStep

PATIENCE_SECONDS = 5
ABANDONED_SECONDS = 60
UNUSED_SECONDS = 30 * 60


class EndReason(StrEnum):
    DESTINATION = "destination"
    END_OF_PATH = "endOfPath"
    DISCARDED = "discarded"
    SCRIPT_ERROR = "scriptError"
    STOPPED = "stopped"


@dataclass(frozen=True, kw_only=True)
class StepContent:
    message: str | None = field(default=None, repr=False)
    log: list[LogLine] = field(default_factory=list, repr=False)
    error_text: str | None = field(default=None, repr=False)
    error_stack: str | None = field(default=None, repr=False)


@dataclass(kw_only=True)
class Trial:
    """A run, as it stands after its latest step."""

    channel_id: str
    sample_id: str
    sample_from_assistant: bool
    content: Content[StepContent]
    used_at: float
    node: str = SOURCE
    node_type: str = SOURCE
    next_nodes: tuple[str, ...] = ()
    destination_is_next: bool = False
    condition_met: bool | None = None
    error: Facts | None = None
    end_reason: EndReason | None = None
    state: bytes = field(repr=False)
    step: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self.step is not None and not self.step.done()

    def stop(self) -> None:
        if self.step:
            self.step.cancel()
        self.step, self.next_nodes, self.state = None, (), b""
        self.end_reason = self.end_reason or EndReason.STOPPED


class Trials:
    """One run for each owner, which is a token."""

    def __init__(self, runners: Runners, clock: Callable[[], float] = time.monotonic) -> None:
        self._runners = runners
        self._clock = clock
        self._trials: dict[str, Trial] = {}

    def find(self, owner: str) -> Trial | None:
        self.expire()
        return self._trials.get(owner)

    def of(self, owner: str) -> Trial:
        if (trial := self.find(owner)) is None:
            remedy = "start one by calling test_step with channelId and sampleId"
            raise NotFoundError("there is no test run", remedy=remedy)
        return trial

    async def start(self, owner: str, plan: Plan, sample: Content[bytes]) -> Trial:
        if (earlier := self.find(owner)) and not earlier.end_reason:
            remedy = "step it to its end, or call clear_test_session"
            raise RunInProgressError("this token has a test run open", remedy=remedy)
        trial = self._trials[owner] = Trial(
            channel_id=plan.channel.id,
            sample_id=sample.about["sampleId"],
            sample_from_assistant=sample.from_assistant,
            # Even the assistant's own sample is content from here on: a lookup may add to it.
            content=Content(StepContent(), "testStep", sample.about),
            used_at=self._clock(),
            state=sample.reveal(),
        )
        return await self._begin(trial, plan, SOURCE, SOURCE)

    async def advance(self, trial: Trial, plan: Plan, chosen: str | None) -> Trial:
        if trial.is_running:
            raise RunInProgressError("a step is still running", remedy="call get_test_result")
        if trial.end_reason:
            remedy = "start another by calling test_step with channelId and sampleId"
            raise InvalidError("the test run has ended", remedy=remedy)
        if chosen is None and len(trial.next_nodes) > 1:
            remedy = f"give next as one of: {', '.join(trial.next_nodes)}"
            raise InvalidError("the path splits here", place="next", remedy=remedy)
        if chosen is not None and chosen not in trial.next_nodes:
            remedy = suggest(chosen, trial.next_nodes)
            raise InvalidError(
                "this node does not come next", place="next", remedy=remedy, data=chosen
            )
        wanted = chosen or trial.next_nodes[0]
        if (node := next((each for each in plan.channel.nodes if each.id == wanted), None)) is None:
            remedy = "put it back, or call clear_test_session and start again"
            raise NotFoundError("the next node is no longer in the saved channel", remedy=remedy)
        return await self._begin(trial, plan, node.id, node.type)

    async def wait(self, trial: Trial) -> Trial:
        trial.used_at = self._clock()
        if trial.step:
            await asyncio.wait([trial.step], timeout=PATIENCE_SECONDS)
            trial.used_at = self._clock()
        return trial

    def clear(self, owner: str) -> bool:
        """Whether a run was open."""
        trial = self._trials.pop(owner, None)
        was_open = trial is not None and not trial.end_reason
        if trial:
            trial.stop()
        return was_open

    def expire(self) -> None:
        for owner, trial in list(self._trials.items()):
            unused = self._clock() - trial.used_at
            if unused > UNUSED_SECONDS:
                self.clear(owner)
            elif unused > ABANDONED_SECONDS and trial.is_running:
                trial.stop()

    async def _begin(self, trial: Trial, plan: Plan, node: str, node_type: str) -> Trial:
        trial.node, trial.node_type, trial.next_nodes = node, node_type, ()
        trial.condition_met, trial.destination_is_next = None, False
        trial.content = trial.content.map(lambda _: StepContent())
        trial.step = asyncio.create_task(self._take_step(trial, plan))
        return await self.wait(trial)

    async def _take_step(self, trial: Trial, plan: Plan) -> None:
        try:
            taken: TakenStep = await self._runners.call(plan, "take_step", trial.node, trial.state)
        except RunnerDiedError as death:
            taken = TakenStep(failure=death.failure)
        except QuaylineError as error:
            taken = TakenStep(
                failure=Failure(Facts(kind=FailureKind.CRASH, node=trial.node), str(error))
            )
        failure = taken.failure
        content = StepContent(
            message=taken.message,
            log=taken.log,
            error_text=failure.text if failure else None,
            error_stack=failure.stack if failure else None,
        )
        trial.content = trial.content.map(lambda _: content)
        trial.next_nodes, trial.condition_met, trial.state = (
            taken.next,
            taken.condition_met,
            taken.state,
        )
        trial.destination_is_next = any(node in plan.channel.destinations for node in taken.next)
        trial.error = failure.facts if failure else None
        trial.end_reason = _end_reason(taken, trial.node_type)


def _end_reason(taken: TakenStep, node_type: str) -> EndReason | None:
    if taken.failure:
        return EndReason.SCRIPT_ERROR
    if taken.discarded:
        return EndReason.DISCARDED
    if node_type == "destination":
        return EndReason.DESTINATION
    return None if taken.next else EndReason.END_OF_PATH
