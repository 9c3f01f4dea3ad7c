"""Reads the engine log."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.errors import NotFoundError
from quayline.operations.call import Call
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Paged, Part, count_parts, part_of
from quayline.runtime.logs import LEVELS
from quayline.storage.engine_log import EngineLog, LogEntry

_CONTENT_KIND = "engineLog"

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class ReadEngineLog(Paged):
    level: Literal["info", "warning", "error"] = "info"
    """The least that an entry must have."""
    channel_id: str | None = None
    file: int | None = None
    """One of files. By default the newest."""
    part: Part = 1
    node: str | None = None
    """In a cluster each node has its own log. By default the leader's."""

    def locate(self, call: Call) -> None:
        if self.channel_id is not None:
            call.find("channel", self.channel_id)

    def wants(self, entry: LogEntry) -> bool:
        is_grave = LEVELS.get(entry.level, 0) >= LEVELS[self.level]
        return is_grave and self.channel_id in (None, entry.channel)


@dataclass(frozen=True, kw_only=True)
class EngineLogEntry(Declared):
    time: str
    level: str
    logger: str
    channel: str | None = None
    text: Content[str] | None = None


@dataclass(frozen=True, kw_only=True)
class EngineLogPage(Declared):
    entries: list[EngineLogEntry]
    next_cursor: str | None = None
    text: Content[str] | None = None
    """A part of the file."""
    part: int | None = None
    parts: int | None = None
    file: int | None = None
    files: list[int] | None = None


@operation(Access.READ, Right.NONE, Effect.READS_CONTENT_IF_ON, tool=True, administrators=True)
async def read_engine_log(call: Call, arguments: ReadEngineLog) -> EngineLogPage:
    """For administrators. Lists the engine log's entries, newest first: time, level, logger and
    channel. With the content switch on it also gives their text, and the log file by part."""
    log, size = EngineLog(call.engine.folder.path), arguments.page_size(call)
    place, number = arguments.place(call)
    start = (int(number), place) if number.isdecimal() else None
    found, files = await _on_node(call, arguments.node, _search, arguments, start, size + 1)
    cursor = None
    if len(found) > size:
        cursor = arguments.cursor_at(call, found[size][1], str(found[size][0]))
    entries = [_entry(entry, log.path(file).name) for file, _, entry in found[:size]]
    page = EngineLogPage(entries=entries, next_cursor=cursor)
    if not files or not call.gate.lets_through():
        return page
    file = files[-1] if arguments.file is None else arguments.file
    if file not in files:
        raise NotFoundError("there is no such log file", place="file", remedy="name one of files")
    text = await _on_node(call, arguments.node, _text_of, file)
    part = Content(part_of(text, arguments.part), _CONTENT_KIND, {"file": log.path(file).name})
    return replace(
        page, text=part, part=arguments.part, parts=count_parts(text), file=file, files=files
    )


async def _on_node(call: Call, name: str | None, read: Callable[..., T], *arguments: Any) -> T:
    if name is None:
        return await asyncio.to_thread(read, call.engine.folder.path, *arguments)
    if call.engine.node is None:
        raise NotFoundError("this engine is no cluster", place="node", remedy="leave it out")
    return await call.engine.node.read_folder_of(name, read, *arguments)


def _search(
    folder: Path, arguments: ReadEngineLog, start: tuple[int, int] | None, most: int
) -> tuple[list[tuple[int, int, LogEntry]], list[int]]:
    log = EngineLog(folder)
    wanted = (each for each in log.backwards(start) if arguments.wants(each[2]))
    return list(islice(wanted, most)), log.numbers()


def _text_of(folder: Path, file: int) -> str:
    return EngineLog(folder).text(file)


def _entry(entry: LogEntry, file_name: str) -> EngineLogEntry:
    return EngineLogEntry(
        time=entry.time,
        level=entry.level,
        logger=entry.logger,
        channel=entry.channel or None,
        text=Content(entry.text.replace("\n\t", "\n"), _CONTENT_KIND, {"file": file_name}),
    )
