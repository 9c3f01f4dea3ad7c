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
from quayline.pipeline.failures import Facts, Failure
from quayline.pipeline.outcomes import Incoming
from quayline.pipeline.plan import Plan
from quayline.runtime.resources import Resources
from quayline.runtime.runners import RunnerDiedError
from quayline.runtime.trial_host import Overlay, TrialHost
from quayline.runtime.trial_steps import TEST_MESSAGE_ID, Snapshot, TakenStep
from quayline.runtime.workers import Workers
from quayline.scripting.changes import LogLine, starts_afresh

PATIENCE_SECONDS = 5
ABANDONED_SECONDS = 60
UNUSED_SECONDS = 30 * 60
ORIGINAL = "original"


class EndReason(StrEnum):
    DESTINATION = "destination"
    END_OF_PATH = "endOfPath"
    DISCARDED = "discarded"
    SCRIPT_ERROR = "scriptError"
    STOPPED = "stopped"


@dataclass(frozen=True, kw_only=True)
class StepContent:
    message: str | None = field(default=None, repr=False)
    before: Snapshot | None = field(default=None, repr=False)
    after: Snapshot | None = field(default=None, repr=False)
    spawned: dict[str, Snapshot] = field(default_factory=dict, repr=False)
    reply: str | None = field(default=None, repr=False)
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
    unsent: int = 0
    """How many messages the step would have put in a channel's inbound queue."""
    spawned_ids: tuple[str, ...] = ()
    last_id: int = TEST_MESSAGE_ID
    states: dict[str, bytes | Incoming] = field(repr=False)
    """The messages that the run can go on with, by id. It takes the first unless told."""
    overlay: Overlay
    step: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self.step is not None and not self.step.done()

    def stop(self) -> None:
        if self.step:
            self.step.cancel()
        self.step, self.next_nodes, self.states = None, (), {}
        self.end_reason = self.end_reason or EndReason.STOPPED


class Trials:
    """One run for each owner, which is a token."""

    def __init__(
        self, resources: Resources, workers: Workers, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._resources = resources
        self.workers = workers
        self._clock = clock
        self._trials: dict[str, Trial] = {}

    def find(self, owner: str) -> Trial | None:
        self.expire()
        return self._trials.get(owner)

    def clear_all_of(self, owner_prefix: str) -> None:
        for owner in [each for each in self._trials if each.startswith(owner_prefix)]:
            self.clear(owner)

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
            states={ORIGINAL: sample.reveal()},
            overlay=Overlay(channel_id=plan.channel.id, workers=self.workers),
        )
        return await self._begin(trial, plan, SOURCE, SOURCE, ORIGINAL)

    async def advance(
        self, trial: Trial, plan: Plan, chosen: str | None, message: str | None = None
    ) -> Trial:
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
        if message is not None and message not in trial.states:
            remedy = f"give one of spawnedIds{', or original' * (ORIGINAL in trial.states)}"
            cause = "the run cannot go on with this message"
            raise InvalidError(cause, place="continueWith", remedy=remedy, data=message)
        wanted = chosen or trial.next_nodes[0]
        if (node := next((each for each in plan.channel.nodes if each.id == wanted), None)) is None:
            remedy = "put it back, or call clear_test_session and start again"
            raise NotFoundError("the next node is no longer in the saved channel", remedy=remedy)
        return await self._begin(
            trial, plan, node.id, node.type, message or next(iter(trial.states))
        )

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

    def clear_all(self) -> None:
        for owner in list(self._trials):
            self.clear(owner)

    def expire(self) -> None:
        for owner, trial in list(self._trials.items()):
            unused = self._clock() - trial.used_at
            if unused > UNUSED_SECONDS:
                self.clear(owner)
            elif unused > ABANDONED_SECONDS and trial.is_running:
                trial.stop()

    async def _begin(
        self, trial: Trial, plan: Plan, node: str, node_type: str, message: str
    ) -> Trial:
        trial.node, trial.node_type, trial.next_nodes, trial.spawned_ids = node, node_type, (), ()
        trial.condition_met, trial.destination_is_next, trial.unsent = None, False, 0
        trial.content = trial.content.map(lambda _: StepContent())
        trial.step = asyncio.create_task(self._take_step(trial, plan, trial.states[message]))
        return await self.wait(trial)

    async def _take_step(self, trial: Trial, plan: Plan, state: bytes | Incoming) -> None:
        try:
            with TrialHost(plan, self._resources, trial.overlay) as host:
                taken: TakenStep = await host.run("take_step", trial.node, state, trial.last_id + 1)
        except RunnerDiedError as death:
            taken = TakenStep(failure=death.failure)
        except QuaylineError as error:
            taken = TakenStep(failure=Failure.of(error, trial.node))
        _note_step(trial, taken)
        trial.destination_is_next = any(node in plan.channel.destinations for node in taken.next)


def _note_step(trial: Trial, taken: TakenStep) -> None:
    failure = taken.failure
    trial.overlay.absorb(taken.changes)
    trial.states = {str(each.id): each for each in taken.spawned}
    trial.spawned_ids = tuple(trial.states)
    trial.last_id += len(taken.spawned)
    if taken.state:
        trial.states[ORIGINAL] = taken.state
    content = StepContent(
        message=taken.message,
        before=taken.before,
        after=taken.after,
        spawned=dict(zip(trial.spawned_ids, taken.spawned_shown, strict=False)),
        reply=taken.reply,
        log=taken.log,
        error_text=failure.text if failure else None,
        error_stack=failure.stack if failure else None,
    )
    trial.content = trial.content.map(lambda _: content)
    trial.next_nodes, trial.condition_met = taken.next, taken.condition_met
    trial.unsent = sum(map(starts_afresh, taken.changes))
    trial.error = failure.facts if failure else None
    trial.end_reason = _end_reason(taken, trial.node_type)


def _end_reason(taken: TakenStep, node_type: str) -> EndReason | None:
    if taken.failure:
        return EndReason.SCRIPT_ERROR
    if taken.discarded and not taken.spawned:
        return EndReason.DISCARDED
    if node_type == "destination":
        return EndReason.DESTINATION
    return None if taken.next else EndReason.END_OF_PATH
