"""Lets a person set a sample's expectations and stubs, or approve what comes of it."""

from dataclasses import dataclass, field, replace

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.documents.base import Json
from quayline.documents.sample import Checks, checks_in
from quayline.operations import saving
from quayline.operations.call import Call, require_current
from quayline.operations.declare import Effect, operation
from quayline.operations.samples import OnSample, SampleSaved, find_sample
from quayline.operations.stages import run_sample, sealed, stage_of, staged
from quayline.proof.approving import approved
from quayline.proof.cases import Unknown
from quayline.storage.samples import StoredSample
from quayline.validation import validate


@dataclass(frozen=True, kw_only=True)
class OnCurrentSample(OnSample):
    revision: str
    """The channel's current revision token."""


@dataclass(frozen=True, kw_only=True)
class SetExpectations(OnCurrentSample):
    expect: Json | None = field(default=None, repr=False)
    """Leave it out to remove it. So for stubs."""
    stubs: Json | None = field(default=None, repr=False)


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=False)
async def set_expectations(call: Call, arguments: SetExpectations) -> SampleSaved:
    """Replaces a sample's expect and stubs. They may now hold a patient's data, so its origin
    becomes console, and export leaves them out."""
    validate(Checks, checks := checks_in(vars(arguments)))
    sample = find_sample(call, arguments.channel_id, arguments.sample_id)
    return _store(call, sample, arguments.revision, checks, is_exportable=False)


@dataclass(frozen=True, kw_only=True)
class Approved(SampleSaved):
    expect: Content[Json]


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=False)
async def approve_output(call: Call, arguments: OnCurrentSample) -> Approved:
    """Runs a sample through every branch on its stubs, and expects from now on all that came of it.
    What connections and caches told your test run of this sample is added to its stubs."""
    require_current(saved := call.find("channel", arguments.channel_id), arguments.revision)
    sample = find_sample(call, saved.id, arguments.sample_id)
    stage, one = stage_of(call, call.engine.plan_of(saved)), staged(call, sample)
    # Export gives script variables too, and a run's caches start empty.
    as_exported = replace(
        sealed(call, stage), script_variables=stage.script_variables, unknown=Unknown()
    )
    own = stubs = one.checks.get("stubs", {})
    trial = call.engine.trials.find(call.caller.token_id)
    if trial and (trial.channel_id, trial.sample_id) == (saved.id, sample.id):
        stubs = trial.overlay.recording.added_to(own)
    unchecked = one._replace(checks={"stubs": stubs})
    report = await run_sample(call, stage, unchecked)
    expect = approved(report, one.checks.get("expect", {}))
    is_exportable = sample.exportable and sample.checks_exportable and stubs == own
    is_exportable = is_exportable and await run_sample(call, as_exported, unchecked) == report
    about = await one.about(call, stage.plan)
    checks = checks_in({"expect": expect, "stubs": stubs or None})
    stored = _store(call, sample, arguments.revision, checks, is_exportable=is_exportable)
    return Approved(**vars(stored), expect=Content(expect, "verification", about))


def _store(
    call: Call, sample: StoredSample, revision: str, checks: Json, *, is_exportable: bool
) -> SampleSaved:
    require_current(channel := call.find("channel", sample.channel_id), revision)
    changed = replace(sample, origin="console", checks_exportable=is_exportable or not checks)
    with call.engine.configuration.database:
        call.engine.configuration.samples.put_checks(changed, checks)
        return SampleSaved(sample_id=sample.id, revision=saving.save_again(call, channel).revision)
