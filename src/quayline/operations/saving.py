"""What every save does, whoever makes it: check the whole document, then make a revision."""

from quayline.access.callers import Right
from quayline.documents import KINDS
from quayline.documents.base import DEFAULT_ZONE, Json
from quayline.errors import InvalidError, ProblemsError, QuaylineError, suggest
from quayline.operations.call import Call
from quayline.pipeline.plan import Plan
from quayline.storage.objects import Saved


def kind_of(document: Json) -> str:
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        cause = "this key is missing" if kind is None else "unknown kind"
        data = kind if isinstance(kind, str) else ""
        raise InvalidError(cause, place="kind", remedy=suggest(data, KINDS), data=data)
    return kind


def stored_before(call: Call, document: Json) -> Saved | None:
    """The object that this document replaces, if the caller may."""
    kind, object_id = kind_of(document), str(document.get("id")).encode(errors="replace").decode()
    saved = call.engine.configuration.objects.get(kind, object_id)
    if saved and call.caller.right_in(saved.zone) < Right.VIEW:
        raise InvalidError("this id is not available", place="id", remedy="choose another")
    return saved and call.find(kind, object_id, Right.EDIT)


def checked(call: Call, document: Json) -> tuple[Json, Plan]:
    """The document as it is stored, which is without samples. Raises all of its problems."""
    problems: list[QuaylineError] = []
    zones = call.engine.configuration.accounts.zones()
    visible = [name for name in zones if call.caller.right_in(name) >= Right.VIEW]
    zone = str(document.get("zone", DEFAULT_ZONE))
    if zone in visible:
        call.caller.require_right(Right.EDIT, zone)
    else:
        remedy = suggest(zone, visible)
        problems.append(
            InvalidError("there is no such zone", place="zone", remedy=remedy, data=zone)
        )
    try:
        plan = call.engine.check(document)
    except ProblemsError as error:
        problems += error.problems
    if problems:
        raise ProblemsError(problems)
    naming = {"kind": plan.channel.kind, "id": plan.channel.id, "zone": zone}
    rest = {key: value for key, value in document.items() if key not in (*naming, "samples")}
    return naming | rest, plan


def save(call: Call, document: Json) -> Saved:
    saved = call.engine.configuration.objects.save(document, call.caller.user.name, call.caller.via)
    call.note(saved)
    call.ids["revision"] = saved.revision
    return saved
