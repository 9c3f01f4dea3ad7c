"""Saves the documents of users' files, and gives them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.documents.base import Json
from quayline.errors import ForbiddenError, ProblemsError, QuaylineError
from quayline.operations.call import Call
from quayline.operations.declare import Effect, operation
from quayline.operations.deploy_gate import DeployGate, Gated
from quayline.operations.drafts import Draft, draft_of
from quayline.operations.listed_samples import as_listed, changed_samples
from quayline.operations.objects import OnObject
from quayline.operations.paging import Paged
from quayline.operations.redirects import redirected_passwords
from quayline.operations.saving import Saving
from quayline.operations.stages import Staged
from quayline.operations.views import file_view, is_content, withheld_view
from quayline.storage.objects import Saved


@dataclass(frozen=True, kw_only=True)
class FiledDocument(Declared):
    file: str
    document: Json = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Apply(Gated):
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
    samples: dict[tuple[str, str], list[Staged]] = {}
    drafts, saved = [], {}

    def put_samples() -> None:
        for sample in (each for some in samples.values() for each in some):
            sample.store(call)

    async with call.engine.saving:
        for filed in arguments.documents:
            with _gathering(problems, filed.file):
                drafts.append(draft_of(call, filed.document, from_file=True))
                drafts[-1].file = filed.file
        saving = Saving(call, drafts)
        with _gathering(problems, ""):
            saving.check()
        for draft in drafts:
            if not call.caller.owns_folder:
                moved = redirected_passwords(call, draft, saving.library)
                problems += [each.in_file(draft.file) for each in moved]
            with _gathering(problems, draft.file):
                samples[draft.name] = changed_samples(call, draft)
        if problems:
            raise ProblemsError(problems)
        if not arguments.dry_run:
            listed = {name: each for (kind, name), each in samples.items() if kind == "channel"}
            await DeployGate(call, arguments.override, drafts, listed).admit_save(saving)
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
        listed = []
        for sample in stored:
            if sample.exportable or arguments.include_content:
                withheld = (
                    []
                    if sample.checks_exportable or arguments.include_content
                    else sample.check_keys
                )
                listed.append(await as_listed(call, saved, sample, withheld))
                left_out += [f"{key} of sample {sample.id}" for key in withheld]
            else:
                left_out.append(f"sample {sample.id}")
        samples = {"samples": listed} if listed else {}
        exported.append(ExportedObject(document=document | samples, left_out=left_out))
    return Exported(objects=exported, next_cursor=cursor)
