"""Saves the documents of users' files, and gives them back."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from quayline.access.callers import Access, Right
from quayline.content import WITHHELD
from quayline.declarations import Declared
from quayline.documents.base import Json
from quayline.documents.sample import Sample
from quayline.errors import ForbiddenError, InvalidError, ProblemsError, QuaylineError
from quayline.operations import sample_bodies
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.operations.drafts import Draft, draft_of, redirected_passwords
from quayline.operations.objects import OnObject
from quayline.operations.paging import Paged
from quayline.operations.samples import body_of
from quayline.operations.saving import Saving
from quayline.operations.views import file_view, is_content, withheld_view
from quayline.pipeline.plan import Plan
from quayline.storage.objects import Saved
from quayline.storage.samples import StoredSample, new_sample_id


@dataclass(frozen=True, kw_only=True)
class FiledDocument(Declared):
    file: str
    document: Json = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Apply(Arguments):
    documents: list[FiledDocument]
    dry_run: bool = False


@dataclass(frozen=True, kw_only=True)
class Change(Declared):
    kind: str
    id: str
    change: str
    """created, updated or unchanged."""
    before: Json | None = None
    after: Json
    samples_changed: int
    notes: list[str]
    revision: str | None = None


@dataclass(frozen=True, kw_only=True)
class Applied(Declared):
    objects: list[Change]


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=False)
async def apply_documents(call: Call, arguments: Apply) -> Applied:
    """Saves all of the documents or, if any is wrong, none."""
    problems: list[QuaylineError] = []
    samples: dict[tuple[str, str], list[tuple[StoredSample, bytes]]] = {}
    drafts, saved = [], {}

    def put_samples() -> None:
        for sample, body in (each for some in samples.values() for each in some):
            call.engine.configuration.samples.put(sample, body)

    async with call.engine.saving:
        for filed in arguments.documents:
            with _gathering(problems, filed.file):
                drafts.append(draft_of(call, filed.document, from_file=True))
                drafts[-1].file = filed.file
                # Else an import and a Test button would send a saved password elsewhere.
                if call.caller.via == "console":
                    moved = redirected_passwords(call, drafts[-1])
                    problems += [each.in_file(filed.file) for each in moved]
        saving = Saving(call, drafts)
        with _gathering(problems, ""):
            saving.check()
        for draft in drafts:
            with _gathering(problems, draft.file):
                samples[draft.name] = _changed_samples(call, draft.plan) if draft.plan else []
        if problems:
            raise ProblemsError(problems)
        if not arguments.dry_run:
            changed = [each for each in drafts if samples[each.name] or not each.is_unchanged]
            saved = await saving.commit(changed, put_samples)
    changes = [_change(each, len(samples[each.name]), saved.get(each.name)) for each in drafts]
    call.ids = {"objects": " ".join(f"{each.kind}/{each.id}@{each.revision}" for each in changes)}
    return Applied(objects=changes)


@contextmanager
def _gathering(problems: list[QuaylineError], file: str) -> Iterator[None]:
    try:
        yield
    except ForbiddenError as error:
        raise error.in_file(file) from None
    except QuaylineError as error:
        found = error.problems if isinstance(error, ProblemsError) else [error]
        problems += [problem.in_file(file) for problem in found]


def _change(draft: Draft, samples_changed: int, saved: Saved | None) -> Change:
    (kind, object_id), before = draft.name, draft.before
    after = draft.as_saved()
    unchanged, latest = draft.is_unchanged and not samples_changed, saved or before
    hidden = ["a withheld value or a password changed"] * bool(
        before and before.stamp != draft.stamp
    )
    return Change(
        kind=kind,
        id=object_id,
        change="unchanged" if unchanged else "updated" if before else "created",
        before=withheld_view(before) if before else None,
        after=withheld_view(after),
        samples_changed=samples_changed,
        notes=draft.notes + hidden * (is_content(after) or bool(draft.secrets)),
        revision=latest.revision if latest else None,
    )


def _changed_samples(call: Call, plan: Plan) -> list[tuple[StoredSample, bytes]]:
    changed, problems = [], []
    for index, (listed, old) in enumerate(_paired(call, plan)):
        try:
            if change := _sample_change(call, plan, listed, old):
                changed.append(change)
        except QuaylineError as error:
            problems.append(error.within(f"samples[{index}].body"))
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


def _sample_change(
    call: Call, plan: Plan, listed: Sample, old: StoredSample | None
) -> tuple[StoredSample, bytes] | None:
    if listed.body == WITHHELD:
        if old is None:
            raise InvalidError(
                "no stored sample stands behind this placeholder", remedy="give the body"
            )
        return None
    format_name = listed.format or plan.format.name
    if listed.encoding:
        body = sample_bodies.from_bytes(plan, listed.body)
    else:
        body = sample_bodies.from_text(plan, format_name, listed.body)
    alike = old and (old.description, old.format) == (listed.description, format_name)
    if old and alike and call.engine.configuration.samples.holds(old, body.data):
        return None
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
    )
    return sample, body.data


@dataclass(frozen=True, kw_only=True)
class Export(Paged):
    include_content: bool = False
    only: OnObject | None = None
    """One object, in place of all."""


@dataclass(frozen=True, kw_only=True)
class ExportedObject(Declared):
    document: Json
    left_out: list[str]


@dataclass(frozen=True, kw_only=True)
class Exported(Declared):
    objects: list[ExportedObject]
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def export_documents(call: Call, arguments: Export) -> Exported:
    """Gives every object as its file would hold it, by default without what may be patient data."""
    only = arguments.only
    wanted = [call.find(only.kind, only.id)] if only else call.visible()
    page, cursor = arguments.page(call, wanted, lambda each: f"{each.kind}/{each.id}")
    exported = []
    for saved in page:
        document, left_out = file_view(saved, with_content=arguments.include_content)
        stored = call.engine.configuration.samples.of(saved.id) if saved.kind == "channel" else []
        kept = [each for each in stored if each.exportable or arguments.include_content]
        samples = (
            {"samples": [await _as_listed(call, saved, each) for each in kept]} if kept else {}
        )
        left_out += [f"sample {each.id}" for each in stored if each not in kept]
        exported.append(ExportedObject(document=document | samples, left_out=left_out))
    return Exported(objects=exported, next_cursor=cursor)


async def _as_listed(call: Call, channel: Saved, sample: StoredSample) -> dict[str, Any]:
    body = await body_of(call, channel, sample)
    listed = {"id": sample.id, "description": sample.description, "format": sample.format}
    if sample.is_text:
        return listed | {"body": body.map(bytes.decode)}
    return listed | {
        "encoding": "base64",
        "body": body.map(lambda data: base64.b64encode(data).decode()),
    }
