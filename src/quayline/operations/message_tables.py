"""Stored messages as a table of their search fields, to browse or to export."""

import asyncio
import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import MaxLen

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.errors import LimitError, NotFoundError, PathError
from quayline.formats.hl7 import dictionary
from quayline.limits import MIB
from quayline.operations.call import Call
from quayline.operations.declare import Effect, operation
from quayline.operations.message_search import SearchMessages
from quayline.operations.messages import GetMessageContent, stored_content
from quayline.operations.searching import (
    MessageId,
    Searching,
    about_glimpses,
    messages_of,
    time_text,
)
from quayline.operations.viewed import compute
from quayline.pipeline.plan import Plan
from quayline.runtime import exports
from quayline.runtime.search import ChannelSearch
from quayline.runtime.search_jobs import Glimpse
from quayline.storage.stored_messages import Queue, Summary

MOST_EXPORTED = 10_000
_MOST_EXPORTED_BYTES = 100 * MIB
_NARROW_IT = "narrow the search, such as to a shorter time"


@dataclass(frozen=True, kw_only=True)
class MessageColumn(Declared):
    path: str
    name: str | None = None
    """What HL7 calls it."""


@dataclass(frozen=True, kw_only=True)
class MessageRow(Declared):
    message_id: str
    received_at: str
    queue: str
    parent_id: str | None = None
    values: list[str]
    """One for each column."""
    snippet: str
    error_kind: str | None = None
    error_node: str | None = None
    error_text: str | None = None


@dataclass(frozen=True, kw_only=True)
class MessageTable(Declared):
    columns: list[MessageColumn]
    rows: Content[list[MessageRow]]
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def browse_messages(call: Call, arguments: SearchMessages) -> MessageTable:
    """Finds messages as search_messages does, and gives each one's search fields and error."""
    channel_id = arguments.channel_id
    if not call.engine.searches.has_messages(channel_id):
        return MessageTable(
            columns=[], rows=Content([], "search", about_glimpses(call, channel_id, {}))
        )
    async with messages_of(call, channel_id) as search:
        found, paths = await arguments.found(call, search), search.plan.channel.indexed_paths
        around = arguments.text or arguments.patient or arguments.value
        glimpses = await search.glimpses([each.id for each in found.matches], around, paths)
        rows = await _rows(search, found.matches, glimpses)
    return MessageTable(
        columns=await asyncio.to_thread(_columns, search.plan, paths),
        rows=Content(rows, "search", about_glimpses(call, channel_id, glimpses)),
        next_cursor=arguments.cursor_at(call, found.go_on_below) if found.go_on_below else None,
    )


def _columns(plan: Plan, paths: Sequence[str]) -> list[MessageColumn]:
    is_hl7 = plan.format.name == "hl7"
    return [
        MessageColumn(path=path, name=dictionary.name_of(path) if is_hl7 else None)
        for path in paths
    ]


async def _rows(
    search: ChannelSearch, matches: Sequence[Summary], glimpses: dict[int, Glimpse]
) -> list[MessageRow]:
    errors = await search.read(search.stored.first_errors, list(glimpses))

    def row(match: Summary) -> MessageRow:
        kind, node, text = errors.get(match.id, (None, None, None))
        return MessageRow(
            message_id=str(match.id),
            received_at=time_text(match.received_at),
            queue=match.queue,
            parent_id=str(match.parent_id) if match.parent_id else None,
            values=glimpses[match.id].values,
            snippet=glimpses[match.id].snippet,
            error_kind=kind,
            error_node=node,
            error_text=text,
        )

    return list(map(row, matches))


@dataclass(frozen=True, kw_only=True)
class ExportMessages(Searching):
    shape: Literal["messages", "spreadsheet"]
    """A ZIP file with each message's bytes as received, or an XLSX file with a row for each."""
    queue: Queue | None = None
    message_ids: Annotated[tuple[MessageId, ...], MaxLen(MOST_EXPORTED)] = ()
    paths: Annotated[tuple[str, ...], MaxLen(30)] = ()
    """Columns for a spreadsheet, after the channel's search fields."""

    async def chosen(self, search: ChannelSearch) -> list[Summary]:
        """Oldest first."""
        wanted, criteria = self.filter(self.queue), self.criteria(search.plan)
        if ids := sorted(set(map(int, self.message_ids))):
            return sorted(await search.among(ids, wanted, criteria, len(ids)))
        found = await search.find(wanted, criteria, None, MOST_EXPORTED, float("inf"))
        if found.go_on_below:
            raise LimitError(f"over {MOST_EXPORTED:,} messages match", remedy=_NARROW_IT)
        return sorted(found.matches)

    def columns(self, plan: Plan) -> list[str]:
        for index, path in enumerate(self.paths):
            try:
                plan.format.check_path(path)
            except PathError as error:
                raise error.within(f"paths[{index}]") from None
        return list(dict.fromkeys([*plan.channel.indexed_paths, *self.paths]))


@dataclass(frozen=True, kw_only=True)
class MessagesFile(Declared):
    file_name: str
    count: int
    content: Content[str]
    """The file's bytes in Base64."""


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=False)
async def export_messages(call: Call, arguments: ExportMessages) -> MessagesFile:
    """Gives up to 10,000 messages as one file, oldest first."""
    channel_id, is_table = arguments.channel_id, arguments.shape == "spreadsheet"
    async with messages_of(call, channel_id) as search:
        paths = arguments.columns(search.plan) if is_table else []
        if not (matches := await arguments.chosen(search)):
            raise NotFoundError("no message matches", remedy="widen the search")
        glimpses = await search.glimpses([each.id for each in matches], None, paths)
        if is_table:
            data = await _spreadsheet(call, search, paths, await _rows(search, matches, glimpses))
        else:
            files = await search.read(_files, search, list(glimpses))
            data = await asyncio.to_thread(exports.archive, files)
            glimpses = await _as_received(search, glimpses)
    about = about_glimpses(call, channel_id, glimpses)
    return MessagesFile(
        file_name=f"{channel_id}-messages.{'xlsx' if is_table else 'zip'}",
        count=len(matches),
        content=Content(base64.b64encode(data).decode(), "export", about),
    )


async def _spreadsheet(
    call: Call, search: ChannelSearch, paths: Sequence[str], rows: Sequence[MessageRow]
) -> bytes:
    columns = await asyncio.to_thread(_columns, search.plan, paths)
    fields = [f"{each.path} {each.name or ''}".strip() for each in columns]
    heading = ["Message", "Received", "Queue", *fields, "Kind of error", "Failed at", "Error"]
    cells = [
        [
            *(row.message_id, row.received_at, row.queue, *row.values),
            *(row.error_kind or "", row.error_node or "", row.error_text or ""),
        ]
        for row in rows
    ]
    return await compute(call, exports.spreadsheet, heading, cells)


async def _as_received(search: ChannelSearch, glimpses: dict[int, Glimpse]) -> dict[int, Glimpse]:
    """A glimpse misses the patients in a batch's frame, and those that an edit replaced."""
    edited = set(await search.read(search.stored.edited))
    return {
        number: glimpse._replace(patients=await search.patients_in(number))
        if number in edited or not glimpse.snippet
        else glimpse
        for number, glimpse in glimpses.items()
    }


def _files(search: ChannelSearch, ids: Sequence[int]) -> dict[str, bytes]:
    files, size, channel_id = {}, 0, search.plan.channel.id
    for number in ids:
        asked = GetMessageContent(channel_id=channel_id, message_id=str(number), which="source")
        _, own, data = stored_content(search, asked)
        files[f"{number}.{own.extension}"] = data
        if (size := size + len(data)) > _MOST_EXPORTED_BYTES:
            cause = f"the messages come to over {_MOST_EXPORTED_BYTES // MIB} MiB"
            raise LimitError(cause, remedy=_NARROW_IT)
    return files
