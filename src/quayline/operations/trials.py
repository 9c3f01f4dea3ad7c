"""Steps a sample through a saved channel."""

from dataclasses import dataclass

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.errors import InvalidError
from quayline.operations import sample_bodies
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.operations.messages import MessageError
from quayline.operations.paging import Part, count_parts, part_of
from quayline.operations.samples import body_of, find_sample, require_readable
from quayline.operations.searching import time_text
from quayline.pipeline.failures import EXPLANATIONS
from quayline.runtime.trial_steps import MOST_SPAWNED_SHOWN, Snapshot
from quayline.runtime.trials import ORIGINAL, EndReason, StepContent, Trial


@dataclass(frozen=True, kw_only=True)
class LoggedLine(Declared):
    time: str
    level: str
    node: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Spawned(Declared):
    message_id: str
    message: str


@dataclass(frozen=True, kw_only=True)
class StepResult(Declared):
    status: str
    """done, or running: then call get_test_result."""
    node: str
    node_type: str
    condition_met: bool | None = None
    next_nodes: tuple[str, ...]
    spawned_count: int = 0
    spawned_ids: tuple[str, ...] = ()
    """The first 100. The rest count on from them."""
    spawned: Content[list[Spawned] | None] | None = None
    """As many of them as fit in one part."""
    message: Content[str | None] | None = None
    """The message that the run goes on with."""
    reply: Content[str | None] | None = None
    """The start of what the step posted as the sender's reply."""
    part: Content[int | None] | None = None
    parts: Content[int | None] | None = None
    """Set if the message is long. get_test_result gives its other parts."""
    log: Content[list[LoggedLine]] | None = None
    error: MessageError | None = None
    note: str | None = None
    ended: bool
    end_reason: EndReason | None = None


@dataclass(frozen=True, kw_only=True)
class OnTrial(Arguments):
    def locate(self, call: Call) -> None:
        trial = call.engine.trials.of(call.caller.token_id)
        call.find("channel", trial.channel_id)
        call.ids["sampleId"] = trial.sample_id


@dataclass(frozen=True, kw_only=True)
class TakeStep(OnTrial):
    channel_id: str | None = None
    """With sampleId, starts a run. Leave both out to advance it."""
    sample_id: str | None = None
    next: str | None = None
    """Which node to enter, where nextNodes has several."""
    continue_with: str | None = None
    """After a step that spawned: one of spawnedIds, or original if it was kept. Else the first."""

    def __post_init__(self) -> None:
        if (self.channel_id is None) != (self.sample_id is None):
            raise InvalidError("channelId and sampleId go together", remedy="give both or neither")
        for place, given in (("next", self.next), ("continueWith", self.continue_with)):
            if self.channel_id is not None and given is not None:
                raise InvalidError("a run starts at the source", place=place, remedy="leave it out")

    def locate(self, call: Call) -> None:
        if self.channel_id is None or self.sample_id is None:
            super().locate(call)
        else:
            require_readable(call, find_sample(call, self.channel_id, self.sample_id))


@operation(Access.FULL, Right.EDIT, Effect.RUNS_SCRIPTS, tool=True)
async def test_step(call: Call, arguments: TakeStep) -> StepResult:
    """Takes a saved sample through the saved channel, one node for each call. The first call names
    the channel and sample, and runs the source. Scripts and lookups really run, but nothing is
    queued or delivered. While the content switch is off, only samples of origin mcp run, and
    results hold no message, log or error text: verify_channel gives those, in one call."""
    engine, owner = call.engine, call.caller.token_id
    if arguments.channel_id is None or arguments.sample_id is None:
        trial = engine.trials.of(owner)
        # The switch may have been turned off since the run began.
        remedy = "call clear_test_session, and test with a sample from push_sample"
        call.gate.require_open(
            "the run's sample", remedy, from_assistant=trial.sample_from_assistant
        )
        plan = engine.plan_of(call.find("channel", trial.channel_id))
        return _result(
            call, await engine.trials.advance(trial, plan, arguments.next, arguments.continue_with)
        )
    sample = find_sample(call, arguments.channel_id, arguments.sample_id)
    channel = call.find("channel", arguments.channel_id)
    plan, stored = engine.plan_of(channel), await body_of(call, channel, sample)
    body = sample_bodies.runnable(plan.format_named(sample.format), sample, stored)
    return _result(call, await engine.trials.start(owner, plan, body))


@dataclass(frozen=True, kw_only=True)
class GetTestResult(OnTrial):
    part: Part = 1
    """Of a long message."""


@operation(Access.FULL, Right.EDIT, Effect.READS_CONTENT_IF_ON, tool=True)
async def get_test_result(call: Call, arguments: GetTestResult) -> StepResult:
    """Waits a little for a running step and gives its result, or gives the last result again. A
    step that nobody asks after for 60 seconds is stopped."""
    trial = await call.engine.trials.wait(call.engine.trials.of(call.caller.token_id))
    return _result(call, trial, arguments.part)


@dataclass(frozen=True, kw_only=True)
class StepMessage(Declared):
    text: str
    format: str


@dataclass(frozen=True, kw_only=True)
class StepMessages(Declared):
    before: Content[StepMessage | None] | None = None
    """Left out if the node did not change it."""
    after: Content[StepMessage | None] | None = None
    spawned: Content[list[StepMessage | None]]
    """The first few, in the order of spawnedIds."""
    keeps_original: bool
    """Whether the run can go on with the message that entered, too."""


@operation(Access.FULL, Right.EDIT, Effect.READS_CONTENT, tool=False)
async def get_test_messages(call: Call, arguments: OnTrial) -> StepMessages:
    """Gives the whole message as it entered the node of the latest step, and as it left."""

    def whole(snapshot: Snapshot | None) -> StepMessage | None:
        return snapshot and StepMessage(text=snapshot.text, format=snapshot.format)

    trial = call.engine.trials.of(call.caller.token_id)
    return StepMessages(
        before=trial.content.map(lambda it: whole(it.before) if it.before != it.after else None),
        after=trial.content.map(lambda it: whole(it.after)),
        spawned=trial.content.map(lambda it: list(map(whole, it.spawned.values()))),
        keeps_original=ORIGINAL in trial.states,
    )


@dataclass(frozen=True, kw_only=True)
class Cleared(Declared):
    cleared: bool
    """Whether a run was open."""


@operation(Access.FULL, Right.NONE, Effect.ADDS, tool=True)
async def clear_test_session(call: Call, arguments: Arguments) -> Cleared:
    """Ends your test run, and stops any step that is still running."""
    return Cleared(cleared=call.engine.trials.clear(call.caller.token_id))


def _result(call: Call, trial: Trial, part: int = 1) -> StepResult:
    remedy = "test with a sample from push_sample"
    call.gate.require_open("the run's sample", remedy, from_assistant=trial.sample_from_assistant)
    # Refusing a part would tell a long message from a short one.
    part = part if call.gate.lets_through() else 1
    content = trial.content
    parts = content.map(lambda each: count_parts(each.message or ""))
    return StepResult(
        status="running" if trial.is_running else "done",
        node=trial.node,
        node_type=trial.node_type,
        condition_met=trial.condition_met,
        next_nodes=trial.next_nodes,
        message=content.map(lambda each: each.message and part_of(each.message, part)),
        spawned_count=len(trial.spawned_ids),
        spawned_ids=trial.spawned_ids[:MOST_SPAWNED_SHOWN],
        spawned=content.map(_spawned),
        reply=content.map(lambda each: each.reply and part_of(each.reply, 1)),
        part=parts.map(lambda count: part if count > 1 else None),
        parts=parts.map(lambda count: count if count > 1 else None),
        log=content.map(_logged),
        error=_error(trial),
        note=_note(trial),
        ended=trial.end_reason is not None,
        end_reason=trial.end_reason,
    )


def _spawned(content: StepContent) -> list[Spawned] | None:
    shown = content.spawned.items()
    return [Spawned(message_id=key, message=each.text) for key, each in shown] or None


def _logged(content: StepContent) -> list[LoggedLine]:
    return [
        LoggedLine(
            time=time_text(line.time),
            level=line.level,
            node=line.node,
            text=line.text,
        )
        for line in content.log
    ]


def _error(trial: Trial) -> MessageError | None:
    if trial.error is None:
        return None
    return MessageError(
        **vars(trial.error),
        explanation=EXPLANATIONS[trial.error.kind],
        text=trial.content.map(lambda each: each.error_text or None),
        stack=trial.content.map(lambda each: each.error_stack or None),
    )


def _note(trial: Trial) -> str | None:
    notes = [
        (trial.is_running, "The step is still running. Call get_test_result."),
        (
            trial.end_reason is EndReason.STOPPED,
            "The step was stopped: the run was cleared, or nobody asked for its result in time.",
        ),
        (
            trial.spawned_ids and not trial.end_reason,
            "The run goes on with the first spawned message, unless continueWith names another.",
        ),
        (trial.unsent, f"A live run would queue {trial.unsent:,} for a channel. This one has not."),
        (len(trial.next_nodes) > 1, "The path splits: name one of nextNodes as next."),
        (
            trial.destination_is_next and not trial.end_reason,
            "A destination comes next. Stepping into it finishes the run, and delivers nothing.",
        ),
    ]
    return " ".join(text for applies, text in notes if applies) or None
