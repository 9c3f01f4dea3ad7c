"""An object's history, and going back in it."""

import asyncio
import difflib
from dataclasses import dataclass
from itertools import pairwise

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.documents.yaml_files import write_document
from quayline.errors import NotFoundError
from quayline.operations.call import Call, require_current
from quayline.operations.declare import Effect, operation
from quayline.operations.deploy_gate import Gated
from quayline.operations.drafts import draft_of
from quayline.operations.objects import OnObject, SaveResult, save_one
from quayline.operations.paging import Paged
from quayline.operations.redirects import clear_redirected_passwords
from quayline.operations.searching import time_text
from quayline.operations.views import is_content, without_values
from quayline.storage.objects import Saved

_USUAL_PAGE = 10
_LONGEST_DIFF = 8000
_LARGEST_COMPARED = 200_000


@dataclass(frozen=True, kw_only=True)
class ListRevisions(OnObject, Paged):
    pass


@dataclass(frozen=True, kw_only=True)
class RevisionEntry(Declared):
    revision: str
    saved_at: str
    saved_by: str
    via: str
    deployed: bool
    diff: str
    """From the revision before, without withheld values. Empty if only they or samples changed."""


@dataclass(frozen=True, kw_only=True)
class RevisionList(Declared):
    revisions: list[RevisionEntry]
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS, tool=True)
async def list_revisions(call: Call, arguments: ListRevisions) -> RevisionList:
    """Gives an object's history, newest first: who saved it, when, through what, and the diff."""
    current, objects = call.find(arguments.kind, arguments.id), call.engine.configuration.objects
    size = arguments.page_size(call, _USUAL_PAGE)
    found = objects.revisions(current, arguments.place(call)[0] or 2**62, size + 1)
    deployment = objects.deployment(current.id) if current.kind == "channel" else None
    diffs = await asyncio.to_thread(_diffs, [each.saved for each in found], current)
    entries = [
        RevisionEntry(
            revision=each.saved.revision,
            saved_at=time_text(each.saved_at),
            saved_by=each.saved_by,
            via=each.via,
            deployed=bool(deployment and deployment.revision == each.saved.revision),
            diff=diff,
        )
        for each, diff in zip(found[:size], diffs, strict=False)
    ]
    cursor = arguments.cursor_at(call, found[size - 1].saved.number) if len(found) > size else None
    return RevisionList(revisions=entries, next_cursor=cursor)


def _diffs(newest_first: list[Saved], current: Saved) -> list[str]:
    texts = [_lines(each, current) for each in newest_first]
    return [_diff(before, after) for after, before in pairwise([*texts, []])]


def _lines(saved: Saved, current: Saved) -> list[str]:
    """A person who takes holdsNoPatientData back takes it back for the past too."""
    is_withheld = is_content(saved) or is_content(current) or len(saved.text) > _LARGEST_COMPARED
    document = without_values(saved) if is_withheld else saved.document
    return write_document(document).splitlines(keepends=True)


def _diff(before: list[str], after: list[str]) -> str:
    text = "".join(list(difflib.unified_diff(before, after, n=2))[2:])
    return text if len(text) <= _LONGEST_DIFF else text[:_LONGEST_DIFF] + "\n(the rest is cut)\n"


@dataclass(frozen=True, kw_only=True)
class RestoreRevision(Gated, OnObject):
    restore: str
    """The old revision's token, from list_revisions."""
    revision: str
    """The object's current revision token."""
    dry_run: bool = False


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=True)
async def restore_revision(call: Call, arguments: RestoreRevision) -> SaveResult:
    """Saves an old revision as a new one, with the same checks as any save. Samples and passwords
    stay as they are now, but a password is cleared if its address changes. A channel still has to
    be deployed."""
    async with call.engine.saving:
        current = call.find(arguments.kind, arguments.id)
        require_current(current, arguments.revision)
        old = old_revision(call, current, arguments.restore, "restore")
        document = old.document | {"zone": current.zone}
        if current.outline.document.get("holdsNoPatientData") is not True:
            document.pop("holdsNoPatientData", None)
        draft = draft_of(call, document)
        clear_redirected_passwords(call, draft)
        draft.from_assistant = old.from_assistant  # the caller did not write these values
        return await save_one(call, draft, arguments.override, dry_run=arguments.dry_run)


def old_revision(call: Call, current: Saved, token: str, place: str) -> Saved:
    number = token.partition("-")[0]
    if number.isascii() and number.isdigit() and len(number) < 18:
        for each in call.engine.configuration.objects.revisions(current, int(number) + 1, 1):
            if each.saved.revision == token:
                return each.saved
    remedy = "see " + call.words("list_revisions", "quayline object history")
    raise NotFoundError("the object has no such revision", place=place, remedy=remedy)
