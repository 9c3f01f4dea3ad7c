"""Turns what a caller sends into what would be stored: placeholders kept, secrets set apart."""

import copy
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field

from quayline.access.callers import Right
from quayline.access.vault import Secrets
from quayline.documents import kind_of
from quayline.documents.base import DEFAULT_ZONE, Json
from quayline.documents.secrets import (
    owner_of,
    password_uses,
    recipients,
    secret_leaves,
    sending,
    take_secrets,
    with_secrets,
)
from quayline.documents.settings_tags import password_tag
from quayline.documents.variable import FLAG_KEYS, VALUE_KEYS, rows_for
from quayline.documents.withheld import slots
from quayline.errors import ForbiddenError, InvalidError, ProblemsError
from quayline.operations.call import Call
from quayline.operations.catalog import Name
from quayline.pipeline.plan import Plan
from quayline.storage.objects import Saved
from quayline.validation import Leaf, validate


@dataclass(repr=False)
class Draft:
    document: Json
    before: Saved | None
    file: str = ""
    samples: object = ()
    """As they were listed. They are stored apart."""
    secrets: Secrets = field(default_factory=dict)
    kept_secrets: list[str] = field(default_factory=list)
    """The places of those that were not given, but stored before."""
    from_assistant: bool = False
    stamp: str = field(default_factory=lambda: os.urandom(8).hex())
    notes: list[str] = field(default_factory=list)
    plan: Plan | None = None
    """A channel's, once it has passed its checks."""

    @property
    def name(self) -> Name:
        return self.document["kind"], self.document["id"]

    @property
    def whole(self) -> Json:
        return with_secrets(self.document, self.secrets)

    @property
    def is_unchanged(self) -> bool:
        """Never tell an assistant: it would learn whether a guess at a value was right."""
        before = self.before
        if before is None or before.stamp != self.stamp:
            return False
        return before.document == self.document

    def clear_password(self, leaf: Leaf) -> None:
        del leaf.holder[leaf.key]
        self.secrets.pop(leaf.place, None)
        self.notes.append(
            f"{leaf.place} is cleared, as it would go elsewhere; a person must save it again"
        )

    def as_saved(self) -> Saved:
        """For views of it. It has no revision yet."""
        zone, text = str(self.document["zone"]), json.dumps(self.document)
        return Saved(*self.name, zone, "", 0, self.from_assistant, self.stamp, text)


def stored_before(call: Call, document: Json) -> Saved | None:
    """The object that this document replaces, if the caller may."""
    kind, object_id = kind_of(document), str(document.get("id")).encode(errors="replace").decode()
    saved = call.engine.configuration.objects.get(kind, object_id)
    if saved and not call.viewable([saved]):
        raise InvalidError("this id is not available", place="id", remedy="choose another")
    return saved and call.find(kind, object_id, Right.EDIT)


def draft_of(call: Call, given: Json, *, from_file: bool = False) -> Draft:
    before = stored_before(call, given)
    naming = {"kind": given["kind"], "id": given.get("id"), "zone": given.get("zone", DEFAULT_ZONE)}
    naming = {key: str(each) if type(each) is int else each for key, each in naming.items()}
    is_channel = given["kind"] == "channel"
    rest = {key: each for key, each in given.items() if key != "samples" or not is_channel}
    document = naming | (copy.copy if given["kind"] == "variable" else copy.deepcopy)(rest) | naming
    if not isinstance(document["id"], str):
        raise InvalidError("this key is missing", place="id", remedy="add it, as text")
    draft = Draft(document, before, samples=given.get("samples", ()))
    old = before.document if before else {"kind": given["kind"]}
    old_secrets = call.engine.catalog.secrets_of(before) if before else {}
    if document["kind"] == "variable":
        _spell_flags(document)
    if from_file and document.get("local") is True and document.get("type") == old.get("type"):
        _keep_local_value(document, old)
    values_given = _keep_withheld(draft, old, from_file=from_file)
    if old.get("rows") and document.get("rows") is old.get("rows"):
        document["rows"] = rows_for(document.get("columns"), old["columns"], old["rows"])
    _keep_secrets(call, draft, old, old_secrets)
    if call.caller.is_assistant:
        _limit_assistant(call, draft, old, values_given=values_given)
    elif before and _values(document) == _values(old):
        draft.from_assistant = before.from_assistant
    is_guess = call.caller.is_assistant and values_given
    if (
        before
        and not is_guess
        and (_values(document), draft.secrets) == (_values(old), old_secrets)
    ):
        draft.stamp = before.stamp
    return draft


def _values(document: Json) -> dict[str, object]:
    return {slot.name: slot.value for slot in slots(document)}


def _spell_flags(document: Json) -> None:
    """Files also say True or yes, and what reads the stored document knows only true."""
    for key in FLAG_KEYS:
        if document.get(key) is not None:
            with suppress(ProblemsError):  # the document's own check reports it
                document[key] = validate(bool, document[key])


def _keep_local_value(document: Json, old: Json) -> None:
    """The file's value serves only an engine that has none."""
    document.update({key: old[key] for key in VALUE_KEYS if old.get(key) is not None})


def _keep_withheld(draft: Draft, old: Json, *, from_file: bool) -> bool:
    """Whether any such value was given, and not kept."""
    stored, any_given = _values(old), False
    for slot in list(slots(draft.document)):
        if not slot.is_placeholder:
            any_given = True
        elif slot.name in stored:
            slot.holder[slot.key] = stored[slot.name]
        elif from_file:
            del slot.holder[slot.key]
            draft.notes.append(f"{slot.place} was left out of the file, and is not set here")
        else:
            cause = "no stored value stands behind this placeholder"
            raise InvalidError(cause, place=slot.place, remedy="give the value, or leave it out")
    return any_given


def _keep_secrets(call: Call, draft: Draft, old: Json, old_secrets: Secrets) -> None:
    draft.secrets = take_secrets(draft.document)
    if draft.secrets and call.caller.is_assistant:
        raise _not_through_mcp(next(iter(draft.secrets)))
    for leaf in secret_leaves(draft.document):
        if leaf.place in draft.secrets or password_tag(leaf.value):
            continue
        if leaf.place in old_secrets:
            draft.secrets[leaf.place] = old_secrets[leaf.place]
            draft.kept_secrets.append(leaf.place)
        else:
            draft.notes.append(f"{leaf.place} is not set; a person must save it")


def _limit_assistant(call: Call, draft: Draft, old: Json, *, values_given: bool) -> None:
    document, before = draft.document, draft.before
    if document.get("holdsNoPatientData") not in (None, False, old.get("holdsNoPatientData")):
        remedy = "leave it out: values that all came through MCP are readable anyway"
        raise ForbiddenError(
            "only a person can set this", place="holdsNoPatientData", remedy=remedy
        )
    # With the switch on, it may be sending back content that it has just read.
    may_echo = call.gate.lets_through() and before is not None and bool(_values(old))
    is_own = not _values(document) or (values_given and not may_echo)
    draft.from_assistant = is_own or bool(before and before.from_assistant)

    library = call.engine.catalog.library
    now, earlier = recipients(document, library), recipients(old, library) if before else {}
    old_uses = list(password_uses(old)) if before else []
    known = {leaf.place: leaf.value for leaf in old_uses}
    # A function may move within the channel, and take its tags along.
    allowed = [sending(leaf, earlier) for leaf in old_uses]
    for leaf in list(password_uses(document)):
        is_tagged = not leaf.is_secret or password_tag(leaf.value)
        if is_tagged and sending(leaf, now) in allowed:
            continue
        if not leaf.is_secret or (is_tagged and known.get(leaf.place) != leaf.value):
            remedy = "leave the setting and its address as they were, and ask the person"
            cause = "passwords are never set through MCP, nor sent anywhere new"
            raise ForbiddenError(cause, place=leaf.place, remedy=remedy)
        is_redirected = now.get(owner_of(leaf.place)) != earlier.get(owner_of(leaf.place))
        if is_redirected and (is_tagged or leaf.place in draft.secrets):
            draft.clear_password(leaf)


def _not_through_mcp(place: str) -> ForbiddenError:
    remedy = "leave it out, and ask the person to add it"
    return ForbiddenError("passwords are never set through MCP", place=place, remedy=remedy)
