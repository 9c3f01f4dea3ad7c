"""Shows a message of any format: as text, as a tree, at a path, and beside another."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval, MaxLen

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.operations.call import Call
from quayline.operations.declare import Effect, operation
from quayline.operations.viewed import Viewed, Viewing, examine, examine_both, fetch
from quayline.runtime import specimens, viewing
from quayline.runtime.viewing import Branch, Comparison, PathReading

_START_CHARACTERS = 200_000

ViewedPath = Annotated[str, MaxLen(10_000)]


@dataclass(frozen=True, kw_only=True)
class ViewingOne(Viewing):
    message: Viewed


@dataclass(frozen=True, kw_only=True)
class ViewText(ViewingOne):
    whole: bool = False
    """Otherwise its first 200,000 characters."""


@dataclass(frozen=True, kw_only=True)
class ViewedText(Declared):
    view: Content[specimens.Raw]


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def view_message_text(call: Call, arguments: ViewText) -> ViewedText:
    """Gives a message as text, whether or not it can be parsed."""
    found = await fetch(call, arguments.channel_id, arguments.message)
    most = None if arguments.whole else _START_CHARACTERS
    return ViewedText(view=await examine(call, specimens.raw, found, most))


@dataclass(frozen=True, kw_only=True)
class ViewNodes(ViewingOne):
    path: ViewedPath = "/"
    """Of a node that an earlier call gave."""
    offset: Annotated[int, Interval(ge=0, le=2**31)] = 0
    limit: Annotated[int, Interval(ge=1, le=1000)] = 200


@dataclass(frozen=True, kw_only=True)
class ViewedNodes(Declared):
    view: Content[Branch]


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def view_message_nodes(call: Call, arguments: ViewNodes) -> ViewedNodes:
    """Gives some of the children of one node of a message, with their paths and HL7 names."""
    found = await fetch(call, arguments.channel_id, arguments.message)
    wanted = (arguments.path, arguments.offset, arguments.limit)
    return ViewedNodes(view=await examine(call, viewing.branch, found, *wanted))


@dataclass(frozen=True, kw_only=True)
class ViewPath(ViewingOne):
    path: ViewedPath


@dataclass(frozen=True, kw_only=True)
class ViewedMatches(Declared):
    view: Content[PathReading]


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def view_message_path(call: Call, arguments: ViewPath) -> ViewedMatches:
    """Tries a node path as validate_node_path does, in any format and with a channel's options."""
    found = await fetch(call, arguments.channel_id, arguments.message)
    return ViewedMatches(view=await examine(call, viewing.read_path, found, arguments.path))


@dataclass(frozen=True, kw_only=True)
class ViewChanges(Viewing):
    before: Viewed
    after: Viewed


@dataclass(frozen=True, kw_only=True)
class ViewedChanges(Declared):
    view: Content[Comparison]


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def view_message_changes(call: Call, arguments: ViewChanges) -> ViewedChanges:
    """Gives the nodes in which two messages differ."""
    before = await fetch(call, arguments.channel_id, arguments.before)
    after = await fetch(call, arguments.channel_id, arguments.after)
    return ViewedChanges(view=await examine_both(call, viewing.compare, before, after))
