"""Replays a channel's stored messages through its deployed and its saved revision."""

from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import Interval

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.errors import InvalidError, NotFoundError
from quayline.operations.call import Call, OnChannel, view_of
from quayline.operations.declare import Effect, operation
from quayline.operations.searching import about_glimpses, messages_of
from quayline.operations.trials import StepMessage
from quayline.runtime.replay import report
from quayline.runtime.replay.permission import Calls
from quayline.runtime.replay.replays import Replay, ReplayStatus
from quayline.runtime.replay.tally import Example, Group, Kind

MOST_MESSAGES = 1_000_000
_PATIENCE_SECONDS = 20
_SECONDS_BETWEEN_NEWS = 0.5
_QUESTIONS = {
    Calls.READS: "Its SELECT queries and GET requests will really be made, for each message.",
    Calls.ANY: "Its queries and web service calls will really be made again for each message, "
    "even those that may change data.",
}


@dataclass(frozen=True, kw_only=True)
class StartReplay(OnChannel):
    last: Annotated[int, Interval(ge=1, le=MOST_MESSAGES)] = 1000
    calls: Calls = Calls.NONE
    """Which lookups may really be made. The person must confirm any."""


@dataclass(frozen=True, kw_only=True)
class ReplayChannel(StartReplay):
    replay_id: str | None = None
    """Wait for this replay, and start none."""
    cancel: bool = False

    def __post_init__(self) -> None:
        if self.cancel and self.replay_id is None:
            raise InvalidError("say which replay to cancel", remedy="give its replayId")

    def locate(self, call: Call) -> None:
        super().locate(call)
        _require_open(call, self.channel_id)


@dataclass(frozen=True, kw_only=True)
class OnReplay(OnChannel):
    replay_id: str


@dataclass(frozen=True, kw_only=True)
class ReplayProgress(Declared):
    replay_id: str
    status: ReplayStatus
    done: int
    total: int


@dataclass(frozen=True, kw_only=True)
class ReplayExample(Declared):
    message_id: str
    path: str | None = None
    before: str | None = field(default=None, repr=False)
    after: str | None = field(default=None, repr=False)
    has_messages: bool
    """Whether the console can show the two outputs."""


@dataclass(frozen=True, kw_only=True)
class ReplayGroup(Declared):
    kind: Kind
    place: str
    """The node, or else where the message or the write would go. For a route, the old one."""
    detail: str = field(repr=False)
    """The path, tag, kind of failure or new route."""
    count: int
    text: str = field(repr=False)
    examples: list[ReplayExample]


@dataclass(frozen=True, kw_only=True)
class ReplayReport(Declared):
    summary: str = field(repr=False)
    compared: int
    different: int
    not_compared: int
    groups: list[ReplayGroup]
    notes: list[str] = field(repr=False)
    """What was not compared, and what else limits the proof."""
    deployed_revision: str
    saved_revision: str


@dataclass(frozen=True, kw_only=True)
class Replayed(ReplayProgress):
    report: Content[ReplayReport] | None = None
    """Once it has ended."""


@operation(Access.FULL, Right.EDIT, Effect.RUNS_SCRIPTS, tool=True)
async def replay_channel(call: Call, arguments: ReplayChannel) -> Replayed:
    """Runs the last stored messages through the deployed and the saved revision, sends and stores
    nothing, and groups the differences. While status is running, call again with replayId. Needs
    the content switch on."""
    channel_id = arguments.channel_id
    if arguments.replay_id is None:
        replay = _start(call, arguments)
    else:
        replay = _find(call, channel_id, arguments.replay_id)
    if arguments.cancel:
        replay.cancel()
    await replay.wait(_PATIENCE_SECONDS)
    found = None
    if replay.status is not ReplayStatus.RUNNING:
        made = _report(replay, examples=1 if call.caller.is_assistant else None)
        ids = {int(each.message_id) for group in made.groups for each in group.examples}
        found = Content(made, "replay", await _about(call, channel_id, ids))
    _require_open(call, channel_id)  # the switch may have been turned off meanwhile
    return Replayed(**vars(_progress(replay)), report=found)


@operation(Access.FULL, Right.EDIT, Effect.RUNS_SCRIPTS, tool=False)
async def start_replay(call: Call, arguments: StartReplay) -> ReplayProgress:
    """Starts a replay, and does not wait for it."""
    return _progress(_start(call, arguments))


@operation(Access.FULL, Right.EDIT, Effect.READS, tool=False)
async def get_replay_progress(call: Call, arguments: OnReplay) -> ReplayProgress:
    """Waits a moment for a replay to end. replay_channel then gives its report."""
    replay = _find(call, arguments.channel_id, arguments.replay_id)
    await replay.wait(_SECONDS_BETWEEN_NEWS)
    return _progress(replay)


@dataclass(frozen=True, kw_only=True)
class GetReplayExample(OnReplay):
    group: Annotated[int, Interval(ge=0)]
    example: Annotated[int, Interval(ge=0)]
    """Positions in the report, from 0."""


@dataclass(frozen=True, kw_only=True)
class ReplayedMessages(Declared):
    before: Content[StepMessage]
    after: Content[StepMessage]


@operation(Access.FULL, Right.EDIT, Effect.READS_CONTENT, tool=False)
async def get_replay_example(call: Call, arguments: GetReplayExample) -> ReplayedMessages:
    """Gives what each revision made of one of a report's examples."""
    tally = _find(call, arguments.channel_id, arguments.replay_id).tally
    groups = report.ordered(tally)[arguments.group :]
    examples = tally.examples[groups[0]][arguments.example :] if groups else []
    if not examples or not (messages := examples[0].messages):
        raise NotFoundError("the replay has kept no such messages", remedy="choose another example")
    about = await _about(call, arguments.channel_id, {examples[0].message_id})
    before, after = (Content(StepMessage(**it._asdict()), "replay", about) for it in messages)
    return ReplayedMessages(before=before, after=after)


def _require_open(call: Call, channel_id: str) -> None:
    link = call.engine.url + view_of("channel", channel_id, "replay")
    remedy = f"ask the person to replay it at {link}"
    call.gate.require_open("a replay's report", remedy)


def _start(call: Call, arguments: StartReplay) -> Replay:
    engine, saved = call.engine, call.find("channel", arguments.channel_id)
    workers, deployment = engine.workers, engine.configuration.objects.deployment(saved.id)
    if deployment is None:
        remedy = "deploy it and let it receive some; until then, test it with samples"
        raise NotFoundError("the channel has no messages yet", remedy=remedy)
    if question := _QUESTIONS.get(arguments.calls):
        call.confirm(
            f"Replay the last {arguments.last:,} messages of channel {saved.id} through its "
            f"revisions {deployment.revision} and {saved.revision}? {question}",
            f"run: quayline replay {saved.id} --last {arguments.last} --calls {arguments.calls}",
            view_of("channel", saved.id, "replay"),
        )
    call.ids["calls"] = arguments.calls.value
    plans = workers.plan_of(saved.id) or engine.plan_of(deployment), engine.plan_of(saved)
    replay = Replay(
        owner=call.caller.user.name, plans=plans, last=arguments.last, calls=arguments.calls
    )
    engine.replays.start(replay, messages_of(call, saved.id))
    return replay


def _find(call: Call, channel_id: str, replay_id: str) -> Replay:
    replay = call.engine.replays.find(replay_id)
    if replay is None or (replay.owner, replay.channel_id) != (call.caller.user.name, channel_id):
        remedy = "start another: a report is kept for an hour, for the person who asked for it"
        raise NotFoundError("there is no such replay", remedy=remedy)
    return replay


async def _about(call: Call, channel_id: str, message_ids: set[int]) -> dict[str, str]:
    if not message_ids:
        return {"channelId": channel_id}
    async with messages_of(call, channel_id) as search:
        return about_glimpses(call, channel_id, await search.glimpses(sorted(message_ids)))


def _progress(replay: Replay) -> ReplayProgress:
    done = replay.tally.done  # a batch is replayed whole, and so may add to the total
    total = done if replay.status is ReplayStatus.DONE else max(replay.total, done)
    return ReplayProgress(replay_id=replay.id, status=replay.status, done=done, total=total)


def _report(replay: Replay, examples: int | None) -> ReplayReport:
    tally = replay.tally

    def listed(group: Group) -> ReplayGroup:
        return ReplayGroup(
            **group._asdict(),
            count=tally.groups[group],
            text=report.sentence(group, tally),
            examples=list(map(_example, tally.examples[group][:examples])),
        )

    return ReplayReport(
        summary=report.summary(replay),
        compared=tally.compared,
        different=tally.different,
        not_compared=tally.not_compared.total(),
        groups=list(map(listed, report.ordered(tally))),
        notes=list(report.notes(replay)),
        deployed_revision=replay.plans[0].revision,
        saved_revision=replay.plans[1].revision,
    )


def _example(example: Example) -> ReplayExample:
    return ReplayExample(
        message_id=str(example.message_id),
        path=example.path,
        before=example.before,
        after=example.after,
        has_messages=example.messages is not None,
    )
