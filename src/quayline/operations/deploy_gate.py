"""Stops a change that fails a deployed channel's expectations, unless a person insists.

Call it only after an assistant's change was confirmed. Whether it stops is the one fact that the
assistant learns, and a person has then agreed to put its scripts before live messages anyway.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from quayline.access.callers import Right
from quayline.documents.library import Library
from quayline.errors import ExpectationsFailedError, ForbiddenError, QuaylineError
from quayline.operations.call import Arguments, Call
from quayline.operations.drafts import Draft
from quayline.operations.saving import Saving
from quayline.operations.stages import Staged, run_sample, sealed, staged
from quayline.pipeline.plan import Plan
from quayline.proof.cases import Stage
from quayline.proof.results import SampleReport

_MOST_NAMED = 10


@dataclass(frozen=True, kw_only=True)
class Gated(Arguments):
    override: bool = False
    """Go on though expectations fail. Not for assistants."""


class Candidate(NamedTuple):
    """A channel as it would run after the change."""

    plan: Plan
    library: Library
    present: Plan | None = None
    """As it runs now, if the change is to what it uses."""


@dataclass(repr=False)
class DeployGate:
    call: Call
    override: bool
    drafts: Sequence[Draft] = ()
    """What the change saves."""
    unsaved_samples: Mapping[str, Sequence[Staged]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.override and self.call.caller.is_assistant:
            remedy = "leave it out, and mend the channel or ask the person"
            raise ForbiddenError("only a person can override", place="override", remedy=remedy)

    async def admit_deploy(self, plan: Plan) -> None:
        await self._admit([Candidate(plan, self.call.engine.catalog.library)])

    async def admit_save(self, saving: Saving) -> None:
        """For the deployed channels that use what is saved."""
        candidates = []
        for deployment in saving.gated():
            present = None
            with suppress(QuaylineError):
                present = self.call.engine.plan_of(deployment)
            candidates.append(Candidate(saving.running[deployment.id], saving.library, present))
        await self._admit(candidates)

    async def _admit(self, candidates: Sequence[Candidate]) -> None:
        failing = {}
        for each in candidates:
            if samples := await self._failing(each):
                failing[each.plan.channel.id] = each.plan.channel.zone, samples
        if failing and not self.override:
            raise self._refusal(failing)
        for zone, _ in failing.values():
            self.call.caller.require_right(Right.EDIT, zone)
        for channel_id, (_, samples) in failing.items():
            details = {"channelId": channel_id, "sampleIds": " ".join(samples)}
            tool, audit = self.call.operation.name, self.call.engine.audit
            audit.record("GATE_OVERRIDE", self.call.caller, tool=tool, **self.call.ids | details)

    async def _failing(self, candidate: Candidate) -> list[str]:
        call, channel = self.call, candidate.plan.channel
        stages = self._stages(candidate.plan, candidate.library)
        reports, failing = [], []
        for one in (samples := self._samples(channel.id)):
            reports.append(report := await run_sample(call, stages[one.sample.origin], one))
            if report.status == "failed" and not await self._is_excused(candidate, one, report):
                failing.append(one.sample.id)
        call.engine.stopped_changes.pop(channel.id, None)
        if failing:
            about = {each.sample.id: await each.about(call, candidate.plan) for each in samples}
            call.engine.stopped_changes[channel.id] = channel, reports, about
        return failing

    async def _is_excused(self, candidate: Candidate, one: Staged, report: SampleReport) -> bool:
        """A table is not to blame for what fails already, and no worse or only until a deploy."""

        async def run(plan: Plan, library: Library) -> SampleReport:
            return await run_sample(self.call, self._stages(plan, library)[one.sample.origin], one)

        if candidate.present is None:
            return False
        now = await run(candidate.present, self.call.engine.catalog.library)
        if now.status != "failed":
            return False
        if all(each in now.mismatches for each in report.mismatches):
            return True
        coming = self._next_revision(candidate)
        return coming is not None and (await run(coming, candidate.library)).status == "passed"

    def _next_revision(self, candidate: Candidate) -> Plan | None:
        engine, name = self.call.engine, ("channel", candidate.plan.channel.id)
        if drafted := [each.plan for each in self.drafts if each.name == name]:
            return drafted[0]
        with suppress(QuaylineError):
            saved = engine.configuration.objects.get(*name)
            return engine.catalog.plan_with(saved, candidate.library) if saved else None
        return None

    def _stages(self, plan: Plan, library: Library) -> dict[str, Stage]:
        """By a sample's origin. An assistant's own could otherwise test a guess at a value."""
        stage = Stage.of(plan, library)
        if self.call.gate.lets_through():
            return {"console": stage, "mcp": stage}
        is_present = library is self.call.engine.catalog.library
        unsaved = () if is_present else [each.as_saved() for each in self.drafts]
        return {"console": stage, "mcp": sealed(self.call, stage, unsaved)}

    def _samples(self, channel_id: str) -> list[Staged]:
        stored = self.call.engine.configuration.samples.of(channel_id)
        samples = {each.id: staged(self.call, each) for each in stored if each.has_expect}
        samples |= {each.sample.id: each for each in self.unsaved_samples.get(channel_id, ())}
        return [each for each in samples.values() if "expect" in each.checks]

    def _refusal(self, failing: Mapping[str, tuple[str, list[str]]]) -> QuaylineError:
        caller, url = self.call.caller, self.call.engine.url
        known = {
            name: ids
            for name, (zone, ids) in failing.items()
            if caller.right_in(zone) >= Right.VIEW
        }
        if not known:
            cause = "this change fails the expectations of a channel in another zone"
            return ExpectationsFailedError(cause, remedy="ask an administrator")
        links = " and ".join(f"{url}/channels/{name}/verify?stopped=1" for name in known)
        if caller.is_assistant:
            remedy = f"ask the person to look at {links}"
            return ExpectationsFailedError("the deploy gate stopped this change", remedy=remedy)
        named = "; ".join(f"{name} ({', '.join(ids[:_MOST_NAMED])})" for name, ids in known.items())
        remedy = f"see why at {links}" if url else "see why with quayline verify"
        if caller.via != "console":
            if url:
                remedy += f" or with: quayline channel verify {next(iter(known))} --stopped"
            remedy += "; to go on all the same, add --override"
        return ExpectationsFailedError(f"this change fails the samples of {named}", remedy=remedy)
