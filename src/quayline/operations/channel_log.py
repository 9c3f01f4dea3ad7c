"""Reads what a channel's scripts have logged."""

from dataclasses import dataclass
from typing import get_args

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.operations.call import Call, OnChannel
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Paged
from quayline.operations.searching import MessageId, messages_of, patient_hashes, time_text
from quayline.scripting.effects import LogLevel


@dataclass(frozen=True, kw_only=True)
class ReadChannelLog(OnChannel, Paged):
    message_id: MessageId | None = None
    level: LogLevel = "debug"
    """The lowest to give."""


@dataclass(frozen=True, kw_only=True)
class LogEntry(Declared):
    time: str
    level: str
    node: str
    message_id: str | None = None
    text: Content[str] | None = None


@dataclass(frozen=True, kw_only=True)
class ChannelLog(Declared):
    entries: list[LogEntry]
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT_IF_ON, tool=True)
async def read_channel_log(call: Call, arguments: ReadChannelLog) -> ChannelLog:
    """Gives a channel's log, newest first: time, level, node and message id. With the content
    switch on, also the text."""
    if not call.engine.searches.has_messages(arguments.channel_id):
        return ChannelLog(entries=[])
    levels, size = get_args(LogLevel), arguments.page_size(call)
    # For one message, the + keeps SQLite from choosing the index of levels.
    narrowing = f"message_id = {int(arguments.message_id)} AND +" if arguments.message_id else ""
    of_level = f"""SELECT * FROM (SELECT id, time, level, node, message_id, text FROM log
        WHERE id < ?1 AND {narrowing}level = '{{}}' ORDER BY id DESC LIMIT ?2) AS lines"""
    wanted = levels[levels.index(arguments.level) :]
    statement = " UNION ALL ".join(map(of_level.format, wanted)) + " ORDER BY id DESC LIMIT ?2"
    async with messages_of(call, arguments.channel_id) as search:
        below = arguments.place(call)[0] or 2**62
        rows = await search.read(search.stored.rows, statement, below, size + 1)
        ids = list({row[4] for row in rows[:size] if row[4]}) if call.gate.lets_through() else []
        patients = [one for each in (await search.glimpses(ids)).values() for one in each.patients]
    about = {
        "channelId": arguments.channel_id,
        "messageIds": " ".join(map(str, sorted(ids))),
        "patients": patient_hashes(call.engine, patients),
    }
    entries = [
        LogEntry(
            time=time_text(time),
            level=level,
            node=node,
            message_id=str(message_id) if message_id else None,
            text=Content(text, "channelLog", about),
        )
        for _, time, level, node, message_id, text in rows[:size]
    ]
    cursor = arguments.cursor_at(call, rows[size - 1][0]) if len(rows) > size else None
    return ChannelLog(entries=entries, next_cursor=cursor)
