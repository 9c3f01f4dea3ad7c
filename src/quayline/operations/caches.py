"""Lists the channel cache and the shared cache."""

import json
import time
from dataclasses import dataclass
from typing import Any

from quayline.access.callers import Access, Right
from quayline.content import WITHHELD, Content
from quayline.declarations import Declared
from quayline.operations.call import Call, OnChannel
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Paged
from quayline.operations.searching import messages_of, time_text

_LONGEST_VALUE = 4000
_TYPES = {'"': "string", "t": "boolean", "f": "boolean", "{": "json", "[": "json"}


@dataclass(frozen=True, kw_only=True)
class CacheItem(Declared):
    key: Content[str] | str
    """<withheld> if a script computed it, since it is often a record number."""
    type: str | None = None
    description: str | None = None
    namespace: Content[str] | str | None = None
    scope: str | None = None
    zone: str | None = None
    expires_at: str | None = None
    value: Content[Any] | None = None
    """A long one is cut, and then is text."""


@dataclass(frozen=True, kw_only=True)
class CacheList(Declared):
    entries: list[CacheItem]
    count: int
    next_cursor: str | None = None


@dataclass(frozen=True, kw_only=True)
class ReadChannelCache(OnChannel, Paged):
    pass


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT_IF_ON, tool=True)
async def read_channel_cache(call: Call, arguments: ReadChannelCache) -> CacheList:
    """Lists a channel's cache: keys, types, descriptions and the count. With the content switch
    on, also the values, and the keys that scripts computed."""
    engine, saved = call.engine, call.find("channel", arguments.channel_id)
    deployment = engine.configuration.objects.deployment(saved.id)
    declared = engine.plan_of(deployment or saved).channel.declared_cache
    (position, _), size = arguments.place(call), arguments.page_size(call)
    # Declared keys come first. The rest go by when they were written: by key would tell of it.
    rows = [(key, json.dumps(entry.value), True) for key, entry in declared.items()]
    count, others = len(rows), []
    if deployment and engine.searches.has_messages(saved.id):
        is_declared, keys = "key IN (SELECT value FROM json_each(?))", json.dumps(list(declared))
        select = f"SELECT key, substr(value, 1, {_LONGEST_VALUE}), key_is_literal FROM cache WHERE"
        page = (keys, size, max(position - len(rows), 0))
        async with messages_of(call, saved.id) as search:
            read = search.stored.rows
            written = {
                row[0]: row[1] for row in await search.read(read, f"{select} {is_declared}", keys)
            }
            statement = f"{select} NOT {is_declared} ORDER BY rowid LIMIT ? OFFSET ?"
            others = await search.read(read, statement, *page)
            [(stored,)] = await search.read(read, "SELECT count(*) FROM cache")
        rows = [(key, written.get(key, value), True) for key, value, _ in rows]
        count += stored - len(written)
    about = {"channelId": saved.id}
    entries = [
        CacheItem(
            key=_name(call, key, is_literal, "channelCache", about),
            type=(key in declared and declared[key].type) or _type_of(value),
            description=declared[key].description or None if key in declared else None,
            value=Content(_value(value), "channelCache", about),
        )
        for key, value, is_literal in (rows[position:] + others)[:size]
    ]
    cursor = arguments.cursor_at(call, position + size) if position + size < count else None
    return CacheList(entries=entries, count=count, next_cursor=cursor)


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT_IF_ON, tool=True)
async def read_shared_cache(call: Call, arguments: Paged) -> CacheList:
    """Lists the shared cache of your zones, and its global scope: keys, namespaces and scopes. With
    the content switch on, also the values, and the names that scripts computed."""
    zones = [
        each for each in call.engine.configuration.accounts.zones() if call.caller.right_in(each)
    ]
    (position, _), size = arguments.place(call), arguments.page_size(call)
    visible = """FROM entries
        WHERE zone IN (SELECT value FROM json_each(?)) AND coalesce(expires_at > ?, 1)"""
    cache, given = (
        call.engine.resources.shared_cache,
        (json.dumps([*zones, ""] if zones else []), time.time()),
    )
    [(count,)] = await cache.run(f"SELECT count(*) {visible}", *given)
    rows = await cache.run(
        f"""SELECT zone, namespace, namespace_is_literal, key, key_is_literal, expires_at,
        substr(value, 1, {_LONGEST_VALUE}) {visible} ORDER BY rowid LIMIT ? OFFSET ?""",
        *(*given, size, position),
    )
    entries = [
        CacheItem(
            key=_name(call, key, key_is_literal, "sharedCache", {}),
            namespace=_name(call, namespace, is_literal, "sharedCache", {}),
            scope="zone" if zone else "global",
            zone=zone or None,
            expires_at=time_text(min(expires_at, 2**37)) if expires_at else None,
            value=Content(_value(value), "sharedCache", {}),
        )
        for zone, namespace, is_literal, key, key_is_literal, expires_at, value in rows
    ]
    cursor = arguments.cursor_at(call, position + size) if position + size < count else None
    return CacheList(entries=entries, count=count, next_cursor=cursor)


def _name(
    call: Call, name: str, is_literal: bool, kind: str, about: dict[str, str]
) -> Content[str] | str:
    if is_literal:
        return name
    is_shown = call.engine.settings.mcp.show_computed_cache_keys
    # The setting lets these through a closed gate, as the assistant's own words go, and audited.
    shown = Content(name, kind, about, from_assistant=is_shown)
    return shown if call.gate.lets_through(from_assistant=is_shown) else WITHHELD


def _type_of(value: str) -> str | None:
    return None if value == "null" else _TYPES.get(value[0], "number")


def _value(stored: str) -> Any:
    return json.loads(stored) if len(stored) < _LONGEST_VALUE else stored[:_LONGEST_VALUE] + "..."
