"""Checks a saved channel's samples against their expectations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.documents.base import Json
from quayline.documents.channel import Channel
from quayline.documents.sample import Checks, checks_in
from quayline.errors import InvalidError, NotFoundError
from quayline.operations.call import Call, OnChannel
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Part, count_parts, part_of
from quayline.operations.samples import find_sample, require_readable
from quayline.operations.stages import run_sample, sealed, stage_of, staged
from quayline.proof.results import SampleReport, Totals, totals_of
from quayline.validation import validate

_CHARACTERS_FOR_ASSISTANT = 60_000


@dataclass(frozen=True, kw_only=True)
class VerifyChannel(OnChannel):
    sample_id: str | None = None
    """Only this one."""
    expect: Json | None = field(default=None, repr=False)
    """With sampleId: tried in place of the sample's own, and not saved. So are stubs."""
    stubs: Json | None = field(default=None, repr=False)
    part: Part = 1
    """With sampleId: of long outputs."""

    def __post_init__(self) -> None:
        if self.sample_id is None and (checks_in(vars(self)) or self.part > 1):
            raise InvalidError("this is for one sample", remedy="name it as sampleId")
        validate(Checks, checks_in(vars(self)))

    def locate(self, call: Call) -> None:
        super().locate(call)
        if self.sample_id is not None:
            require_readable(call, find_sample(call, self.channel_id, self.sample_id))


@dataclass(frozen=True, kw_only=True)
class Verified(Totals):
    samples: list[Content[SampleReport] | SampleReport]
    sealed: bool = False
    """Only samples of origin mcp ran, and with nothing but their stubs."""


@operation(Access.FULL, Right.EDIT, Effect.RUNS_SCRIPTS, tool=True)
async def verify_channel(call: Call, arguments: VerifyChannel) -> Verified:
    """Runs every sample through every branch of the saved channel and checks its expect. Gives
    differences, whole outputs, logs, error text and coverage. Nothing is called or sent. While the
    content switch is off the run is sealed: only samples of origin mcp run, and reading a cache,
    script variable or content variable needs a stub, which the result names."""
    plan = call.engine.plan_of(saved := call.find("channel", arguments.channel_id))
    is_sealed, stage = not call.gate.lets_through(), stage_of(call, plan)
    stage = sealed(call, stage) if is_sealed else stage
    listed = call.engine.configuration.samples.of(saved.id)
    listed = [each for each in listed if arguments.sample_id in (None, each.id)]
    chosen = {it.id: staged(call, it) for it in listed if it.origin == "mcp" or not is_sealed}
    reports, about = [], {}
    for sample in listed:
        if one := chosen.get(sample.id):
            one.checks.update(checks_in(vars(arguments)))
            reports.append(await run_sample(call, stage, one))
            about[sample.id] = await one.about(call, plan)
        else:
            reports.append(
                SampleReport(id=sample.id, description=sample.description, status="skipped")
            )
    if not is_sealed:
        call.gate.require_open("this run", "call again, for a sealed run")
    if call.caller.is_assistant:
        reports = list(
            _in_parts(reports, arguments.part) if arguments.sample_id else _fitted(reports)
        )
    return verified(plan.channel, reports, about, is_sealed=is_sealed)


def verified(
    channel: Channel,
    reports: Sequence[SampleReport],
    about: Mapping[str, Mapping[str, str]],
    *,
    is_sealed: bool = False,
) -> Verified:
    """`about` has the ids to audit, for each sample that ran."""
    samples = [
        Content(each, "verification", about[each.id], from_assistant=is_sealed)
        if each.id in about
        else each
        for each in reports
    ]
    return Verified(**vars(totals_of(channel, reports)), samples=samples, sealed=is_sealed)


def _fitted(reports: Sequence[SampleReport]) -> Iterator[SampleReport]:
    """Samples that passed are the first to lose their outputs and logs."""
    left, cut = _CHARACTERS_FOR_ASSISTANT, set()
    for each in sorted(reports, key=lambda each: each.status == "passed"):
        size = sum(len(it.message) for it in each.outputs) + sum(len(it.text) for it in each.log)
        if size > left:
            cut.add(each.id)
        else:
            left -= size
    note = "Its outputs and log are left out for their length. Ask for it by sampleId."
    return (replace(it, outputs=[], log=[], note=note) if it.id in cut else it for it in reports)


def _in_parts(reports: Sequence[SampleReport], part: int) -> Iterator[SampleReport]:
    for report in reports:
        longest = max((each.message for each in report.outputs), key=len, default="")
        part_of(longest, part)  # refuses a part past the last
        outputs = [
            replace(each, message=part_of(each.message, part))
            for each in report.outputs
            if part <= count_parts(each.message)
        ]
        parts = count_parts(longest)
        yield replace(report, outputs=outputs, parts=parts if parts > 1 else None)


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def get_stopped_change(call: Call, arguments: OnChannel) -> Verified:
    """Gives the run by which the deploy gate last stopped a change to a channel."""
    if (stopped := call.engine.stopped_changes.get(arguments.channel_id)) is None:
        remedy = (
            "it is kept until the engine restarts, or a later change passes; try the change again"
        )
        raise NotFoundError("the deploy gate has no such run", remedy=remedy)
    return verified(*stopped)
