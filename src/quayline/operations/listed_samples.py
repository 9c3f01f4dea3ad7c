"""Between the samples that a channel's file lists and those that are stored."""

import base64
from collections.abc import Collection, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import cast

from quayline.content import WITHHELD, Content
from quayline.documents.base import Json
from quayline.documents.sample import Sample, checks_in
from quayline.errors import InvalidError, ProblemsError, QuaylineError
from quayline.operations import sample_bodies
from quayline.operations.call import Call
from quayline.operations.drafts import Draft
from quayline.operations.samples import body_of
from quayline.operations.stages import Staged, staged
from quayline.pipeline.plan import Plan
from quayline.storage.objects import Saved
from quayline.storage.samples import StoredSample, new_sample_id


def changed_samples(call: Call, draft: Draft) -> list[Staged]:
    if (plan := draft.plan) is None:
        return []
    changed, problems = [], []
    for index, (listed, old) in enumerate(_paired(call, plan)):
        before = staged(call, old) if old else None
        written = cast(list[Json], draft.samples)[index]
        try:
            after = _with_checks(_with_body(call, plan, listed, before), checks_in(written))
        except QuaylineError as error:
            problems.append(error.within(f"samples[{index}].body"))
            continue
        if after is not before:
            changed.append(after)
    ids = [each.id for each in plan.channel.samples if each.id]
    if len(ids) > len(set(ids)):
        problems.append(
            InvalidError("two samples have one id", place="samples", remedy="rename one")
        )
    if problems:
        raise ProblemsError(problems)
    return changed


def _paired(call: Call, plan: Plan) -> Iterator[tuple[Sample, StoredSample | None]]:
    """Each listed sample with the stored one it updates. One added by hand matches by id only."""
    stored = {each.id: each for each in call.engine.configuration.samples.of(plan.channel.id)}
    named = {each.id for each in plan.channel.samples}
    free = [each for each in stored.values() if each.id not in named and each.exportable]
    for listed in plan.channel.samples:
        if listed.id:
            yield listed, stored.get(listed.id)
        else:
            old = next((each for each in free if each.description == listed.description), None)
            free = [each for each in free if each is not old]
            yield listed, old


def _with_body(call: Call, plan: Plan, listed: Sample, before: Staged | None) -> Staged:
    if listed.body == WITHHELD:
        if before is None:
            cause = "no stored sample stands behind this placeholder"
            raise InvalidError(cause, remedy="give the body")
        return before
    format_name, old = listed.format or plan.format.name, before and before.sample
    if listed.encoding:
        body = sample_bodies.from_bytes(plan, listed.body)
    else:
        body = sample_bodies.from_text(plan, format_name, listed.body)
    alike = old and (old.description, old.format) == (listed.description, format_name)
    if before and alike and before.holds(body.data):
        return before
    sample = StoredSample(
        channel_id=plan.channel.id,
        id=old.id if old else listed.id or new_sample_id(),
        description=listed.description,
        format=format_name,
        origin="console",
        added_by=call.caller.user.name,
        exportable=True,
        is_text=body.is_text,
        size=len(body.data),
        checks_exportable=old.checks_exportable if old else True,
    )
    return Staged(
        sample, Content(body.data, "sample", sample.about), before.checks if before else {}
    )


def _with_checks(one: Staged, written: Json) -> Staged:
    """A placeholder keeps what is stored, and that stays out of exports if it did."""
    kept = {key: each for key, each in one.checks.items() if written.get(key) == WITHHELD}
    checks = {key: each for key, each in written.items() if each != WITHHELD} | kept
    if checks == one.checks:
        return one
    is_exportable = one.sample.checks_exportable or not kept
    sample = replace(one.sample, origin="console", checks_exportable=is_exportable)
    return Staged(sample, one.body, checks)


async def as_listed(
    call: Call, channel: Saved, sample: StoredSample, withheld: Collection[str]
) -> Json:
    checks = call.engine.configuration.samples.checks(sample)
    body = await body_of(call, channel, sample)
    listed: Json = {"id": sample.id, "description": sample.description, "format": sample.format}
    if sample.is_text:
        listed["body"] = body.map(bytes.decode)
    else:
        listed |= {"encoding": "base64", "body": body.map(lambda it: base64.b64encode(it).decode())}
    checks = checks.noting(lambda _: body.about)
    return listed | {
        key: WITHHELD if key in withheld else checks.map(itemgetter(key))
        for key in sample.check_keys
    }
