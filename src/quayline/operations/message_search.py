"""Searches a channel's stored messages."""

from dataclasses import dataclass

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.operations.call import Call
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Paged
from quayline.operations.searching import (
    MessageId,
    Searching,
    about_glimpses,
    messages_of,
    time_text,
)
from quayline.runtime.search import ChannelSearch, Found
from quayline.storage.stored_messages import Queue

_SECONDS_FOR_PAGE = 5
_USUAL_PAGE = 50


@dataclass(frozen=True, kw_only=True)
class SearchMessages(Searching, Paged):
    queue: Queue | None = None
    message_id: MessageId | None = None

    async def found(self, call: Call, search: ChannelSearch) -> Found:
        wanted, criteria = self.filter(self.queue), self.criteria(search.plan)
        if self.message_id is not None:
            return Found(await search.among([int(self.message_id)], wanted, criteria, 1), None)
        below, size = self.place(call)[0], self.page_size(call, _USUAL_PAGE)
        return await search.find(wanted, criteria, below, size, _SECONDS_FOR_PAGE)


@dataclass(frozen=True, kw_only=True)
class Match(Declared):
    message_id: str
    received_at: str
    queue: str
    parent_id: str | None = None
    snippet: Content[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Matches(Declared):
    matches: list[Match]
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT_IF_ON, tool=True)
async def search_messages(call: Call, arguments: SearchMessages) -> Matches:
    """Finds a channel's stored messages, newest first. While the content switch is off, search by
    queue, time, id or kind of error, and get no text. A long search can give a short page with a
    nextCursor."""
    channel_id = arguments.channel_id
    if not call.engine.searches.has_messages(channel_id):
        return Matches(matches=[])
    async with messages_of(call, channel_id) as search:
        found = await arguments.found(call, search)
        ids = [each.id for each in found.matches] if call.gate.lets_through() else []
        glimpses = await search.glimpses(
            ids, arguments.text or arguments.patient or arguments.value
        )
    arguments.require_allowed(call)  # the switch may have been turned off meanwhile
    about = about_glimpses(call, channel_id, glimpses)
    matches = [
        Match(
            message_id=str(each.id),
            received_at=time_text(each.received_at),
            queue=each.queue,
            parent_id=str(each.parent_id) if each.parent_id else None,
            snippet=Content(glimpses[each.id].snippet, "search", about) if glimpses else None,
        )
        for each in found.matches
    ]
    cursor = arguments.cursor_at(call, found.go_on_below) if found.go_on_below else None
    return Matches(matches=matches, next_cursor=cursor)
