"""A saved object as callers may see it: with placeholders for what may be patient data."""

import copy

from quayline.content import WITHHELD, Content
from quayline.documents.base import Json
from quayline.documents.variable import VALUE_KEYS
from quayline.documents.withheld import slots
from quayline.storage.objects import Saved


def is_content(saved: Saved) -> bool:
    """Whether the object's withheld values are. A channel's always are."""
    if saved.kind != "variable":
        return True
    return not saved.from_assistant and saved.outline.document.get("holdsNoPatientData") is not True


def withheld_view(saved: Saved) -> Json:
    return without_values(saved) if is_content(saved) else saved.document


def without_values(saved: Saved) -> Json:
    document = copy.deepcopy(saved.outline.document)
    for slot in slots(document):
        slot.holder[slot.key] = WITHHELD
    return document


def view_with_content(saved: Saved) -> Json:
    """The gate decides whether its content leaves, and audits that."""
    document = saved.document
    for slot in slots(document) if is_content(saved) else ():
        slot.holder[slot.key] = Content(slot.value, saved.kind, {f"{saved.kind}Id": saved.id})
    return document


def file_view(saved: Saved, *, with_content: bool) -> tuple[Json, list[str]]:
    """The document for a user's git repository, and what is left out of it."""
    document, left_out = view_with_content(saved), []
    if document.get("local") is True:
        return {key: each for key, each in document.items() if key not in VALUE_KEYS}, []
    for slot in slots(document) if is_content(saved) and not with_content else ():
        if slot.place != "scriptVariables":
            slot.holder[slot.key] = WITHHELD
            left_out.append(slot.name)
    return document, left_out
