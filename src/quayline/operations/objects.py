"""Lists, reads and saves objects."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import jsonpatch
from annotated_types import MaxLen

from quayline.access.callers import Access, Right
from quayline.content import WITHHELD
from quayline.declarations import Declared
from quayline.documents.base import Json
from quayline.errors import InvalidError, ProblemsError, StaleRevisionError
from quayline.operations.call import Arguments, Call, require_current
from quayline.operations.declare import Effect, operation
from quayline.operations.deploy_gate import DeployGate, Gated
from quayline.operations.drafts import Draft, draft_of, stored_before
from quayline.operations.paging import Paged
from quayline.operations.plain_json import require_plain
from quayline.operations.redirects import redirected_passwords
from quayline.operations.saving import Saving
from quayline.operations.views import is_content, view_with_content, withheld_view, without_values
from quayline.storage.objects import Saved

Kind = Literal["channel", "connection", "variable", "function", "alert"]

_MOST_ROWS_FOR_ASSISTANT = 2000


@dataclass(frozen=True, kw_only=True)
class ListObjects(Paged):
    kind: Kind | None = None
    zone: str | None = None


@dataclass(frozen=True, kw_only=True)
class Summary(Declared):
    kind: str
    id: str
    zone: str
    description: str
    revision: str


@dataclass(frozen=True, kw_only=True)
class ObjectList(Declared):
    objects: list[Summary]
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS, tool=True)
async def list_objects(call: Call, arguments: ListObjects) -> ObjectList:
    """Lists the saved objects that you can view."""
    found = [each for each in call.visible(arguments.kind) if arguments.zone in (None, each.zone)]
    page, cursor = arguments.page(call, found, lambda each: f"{each.kind}/{each.id}")
    summaries = [
        Summary(
            kind=each.kind,
            id=each.id,
            zone=each.zone,
            description=str(each.outline.document.get("description", "")),
            revision=each.revision,
        )
        for each in page
    ]
    return ObjectList(objects=summaries, next_cursor=cursor)


@dataclass(frozen=True, kw_only=True)
class OnObject(Arguments):
    kind: Kind
    id: str

    def locate(self, call: Call) -> None:
        call.find(self.kind, self.id)


@dataclass(frozen=True, kw_only=True)
class Fetched(Declared):
    object: Json
    revision: str
    note: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS, tool=True)
async def get_object(call: Call, arguments: OnObject) -> Fetched:
    """Reads a saved object, and the revision token that the next save needs. What may hold patient
    data, and every password, reads <withheld>; saving that back keeps the stored value."""
    saved = call.find(arguments.kind, arguments.id)
    may_read = saved.kind == "variable" and (call.gate.lets_through() or not is_content(saved))
    if may_read and call.caller.is_assistant and saved.outline.rows > _MOST_ROWS_FOR_ASSISTANT:
        note = "The table is too long to show."
        return Fetched(object=without_values(saved), revision=saved.revision, note=note)
    document = view_with_content(saved) if may_read else _withheld_view(call, saved)
    return Fetched(object=document, revision=saved.revision)


def _withheld_view(call: Call, saved: Saved) -> Json:
    stored = call.engine.configuration.samples.of(saved.id) if saved.kind == "channel" else []
    samples = [
        {"id": each.id, "description": each.description, "format": each.format, "body": WITHHELD}
        | dict.fromkeys(each.check_keys, WITHHELD)
        for each in stored
    ]
    return withheld_view(saved) | ({"samples": samples} if samples else {})


@dataclass(frozen=True, kw_only=True)
class SaveObject(Gated):
    object: Json | None = None
    """The whole document. get_schema describes it."""
    kind: Kind | None = None
    """With id and patch, in place of object."""
    id: str | None = None
    patch: Annotated[list[Json], MaxLen(200)] | None = None
    """JSON Patch (RFC 6902) operations on what get_object gives."""
    revision: str | None = None
    """From get_object or the last save. Leave it out to create."""
    dry_run: bool = False
    """Only check."""

    def __post_init__(self) -> None:
        patching = self.patch is not None and self.kind and self.id and self.object is None
        if not patching and (self.object is None or self.patch is not None):
            raise InvalidError("give either object, or kind, id and patch")

    def locate(self, call: Call) -> None:
        if self.object is not None:
            stored_before(call, self.object)
        else:
            call.find(str(self.kind), str(self.id))


@dataclass(frozen=True, kw_only=True)
class SaveResult(Declared):
    revision: str | None = None
    """The token for the next save. A dry run leaves it as it was."""
    saved: bool
    notes: list[str] | None = None


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=True)
async def save_object(call: Call, arguments: SaveObject) -> SaveResult:
    """Creates or replaces an object. A wrong one gets all its problems at once, and changes
    nothing. Saving a channel never changes what is running: deploy it with control_channel.
    The other kinds take effect at once, and the person confirms if a running channel uses them.
    Anything under samples is ignored; use push_sample and delete_sample. Passwords cannot be
    set."""
    async with call.engine.saving:
        document = arguments.object if arguments.object is not None else _patched(call, arguments)
        for key, given in (("kind", arguments.kind), ("id", arguments.id)):
            if given is not None and str(document.get(key)) != given:
                raise InvalidError(
                    "this cannot change", place=key, remedy="save a new object instead"
                )
        if before := stored_before(call, document):
            require_current(before, arguments.revision)
        elif arguments.revision is not None:
            remedy = "leave revision out to create it"
            raise StaleRevisionError("the object does not exist", remedy=remedy)
        draft = draft_of(call, {key: each for key, each in document.items() if key != "samples"})
        if moved := list(redirected_passwords(call, draft)):
            raise ProblemsError(moved)
        return await save_one(call, draft, arguments.override, dry_run=arguments.dry_run)


async def save_one(
    call: Call, draft: Draft, override: bool, *, dry_run: bool = False
) -> SaveResult:
    """The caller holds `engine.saving`."""
    saving, saved = Saving(call, [draft]), draft.before
    gate = DeployGate(call, override, [draft])
    saving.check()
    if not dry_run:
        saving.confirm()
        await gate.admit_save(saving)
        saved = (await saving.commit([draft]))[draft.name]
    revision = saved.revision if saved else None
    return SaveResult(revision=revision, saved=not dry_run, notes=draft.notes or None)


def _patched(call: Call, arguments: SaveObject) -> Json:
    saved = call.find(str(arguments.kind), str(arguments.id))
    require_current(saved, arguments.revision)
    document: Any = _withheld_view(call, saved)
    for index, step in enumerate(arguments.patch or ()):
        try:
            document = jsonpatch.apply_patch(document, [step], in_place=True)
            # Copying a part into itself doubles the document at each step.
            size = len(json.dumps(document)) if step["op"] == "copy" else 0
        except Exception:  # its exceptions are of many kinds, and quote the values
            remedy = "check its op, path and value against get_object"
            raise InvalidError(
                "this step does not apply", place=f"patch[{index}]", remedy=remedy
            ) from None
        if not isinstance(document, dict) or size > call.engine.settings.mcp.max_request_bytes:
            raise InvalidError(
                "this step leaves no document of a fit size", place=f"patch[{index}]"
            )
    require_plain(document)
    patched: Json = document
    return patched
