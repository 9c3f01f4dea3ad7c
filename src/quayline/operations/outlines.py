"""Objects at a glance, for lists and pickers."""

from dataclasses import dataclass

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.documents.base import Json
from quayline.operations.call import Call
from quayline.operations.declare import Effect, operation
from quayline.operations.objects import Kind
from quayline.operations.paging import Paged
from quayline.scripting.outline import declared_names
from quayline.storage.objects import Saved


@dataclass(frozen=True, kw_only=True)
class ListOutlines(Paged):
    kind: Kind


@dataclass(frozen=True, kw_only=True)
class ObjectOutline(Declared):
    id: str
    zone: str
    description: str
    type: str | None = None
    """A connection's or a variable's type, or a channel's format."""
    source: str | None = None
    """The type of a channel's source."""
    names: list[str]
    """A channel's destinations' types, a connection's URL, a table's columns, a function's
    published names, or an alert's recipients."""
    rows: int | None = None


@dataclass(frozen=True, kw_only=True)
class Outlines(Declared):
    outlines: list[ObjectOutline]
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS, tool=False)
async def list_outlines(call: Call, arguments: ListOutlines) -> Outlines:
    """Lists the objects of one kind with the gist of each. It holds no variable's value."""
    page, cursor = arguments.page(call, call.visible(arguments.kind), lambda each: each.id)
    return Outlines(outlines=list(map(_outline, page)), next_cursor=cursor)


def _outline(saved: Saved) -> ObjectOutline:
    document, is_channel = saved.outline.document, saved.kind == "channel"
    return ObjectOutline(
        id=saved.id,
        zone=saved.zone,
        description=str(document.get("description", "")),
        type=document.get("format", "hl7") if is_channel else document.get("type"),
        source=document["source"]["connector"]["type"] if is_channel else None,
        names=list(map(str, _names(document))),
        rows=saved.outline.rows if document.get("type") == "table" else None,
    )


def _names(document: Json) -> list[object]:
    match document["kind"]:
        case "channel":
            nodes = document.get("nodes", ())
            return [node["connector"]["type"] for node in nodes if "connector" in node]
        case "connection":
            return [document["url"]]
        case "function":
            return list(declared_names(str(document["script"])))
        case "alert":
            email, webhook = document.get("email"), document.get("webhook")
            return [*(email["to"] if email else ()), *([webhook["connection"]] if webhook else ())]
    return list(document.get("columns", ()))
