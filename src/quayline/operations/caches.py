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
from quayline.storage.database import Row
from quayline.storage.shared_cache import IS_CURRENT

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
    expires_at: Content[str] | None = None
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
    (after, skipped), size = arguments.place(call), arguments.page_size(call)
    # Declared keys come first. The rest go by when they were written: by key would tell of it.
    rows = [(0, key, json.dumps(entry.value), True) for key, entry in declared.items()]
    count, others = len(rows), []
    if deployment and engine.searches.has_messages(saved.id):
        is_declared, keys = "key IN (SELECT value FROM json_each(?))", json.dumps(list(declared))
        select = f"SELECT rowid, key, substr(value, 1, {_LONGEST_VALUE}), key_is_literal FROM cache"
        async with messages_of(call, saved.id) as search:
            read = search.stored.rows
            found = await search.read(read, f"{select} WHERE {is_declared}", keys)
            statement = f"{select} WHERE NOT {is_declared} AND rowid > ? ORDER BY rowid LIMIT ?"
            others = await search.read(read, statement, keys, after, size + 1)
            [(stored,)] = await search.read(read, "SELECT count(*) FROM cache")
        written = {key: value for _, key, value, _ in found}
        rows = [(0, key, written.get(key, value), True) for _, key, value, _ in rows]
        count += stored - len(written)
    given = int(skipped or 0)
    rows = rows[given:] + others
    about = {"channelId": saved.id}
    entries = [
        CacheItem(
            key=_name(call, key, is_literal, "channelCache", about),
            type=(key in declared and declared[key].type) or _type_of(value),
            description=declared[key].description or None if key in declared else None,
            value=Content(_value(value), "channelCache", about),
        )
        for _, key, value, is_literal in rows[:size]
    ]
    is_last = len(rows) <= size
    cursor = None if is_last else arguments.cursor_at(call, rows[size - 1][0], str(given + size))
    return CacheList(entries=entries, count=count, next_cursor=cursor)


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT_IF_ON, tool=True)
async def read_shared_cache(call: Call, arguments: Paged) -> CacheList:
    """Lists the shared cache of your zones, and its global scope: keys, namespaces and scopes. With
    the content switch on, also the values, and the names that scripts computed."""
    zones = [
        each for each in call.engine.configuration.accounts.zones() if call.caller.right_in(each)
    ]
    (after, _), size = arguments.place(call), arguments.page_size(call)
    visible = f"FROM entries WHERE zone IN (SELECT value FROM json_each(?)) AND {IS_CURRENT}"
    cache, given = (
        call.engine.resources.shared_cache,
        (json.dumps([*zones, ""] if zones else []), time.time()),
    )
    [(count,)] = await cache.run(f"SELECT count(*) {visible}", *given)
    rows = await cache.run(
        f"""SELECT rowid, zone, namespace, namespace_is_literal, key, key_is_literal, expires_at,
        substr(value, 1, {_LONGEST_VALUE}) {visible} AND rowid > ? ORDER BY rowid LIMIT ?""",
        *(*given, after, size + 1),
    )
    entries = [_shared_item(call, row) for row in rows[:size]]
    cursor = arguments.cursor_at(call, rows[size - 1][0]) if len(rows) > size else None
    return CacheList(entries=entries, count=count, next_cursor=cursor)


def _shared_item(call: Call, row: Row) -> CacheItem:
    _, zone, namespace, namespace_is_literal, key, key_is_literal, expires_at, value = row
    kind, about = "sharedCache", {"zone": zone} if zone else {}
    return CacheItem(
        key=_name(call, key, key_is_literal, kind, about),
        namespace=_name(call, namespace, namespace_is_literal, kind, about),
        scope="zone" if zone else "global",
        zone=zone or None,
        # A script may have worked it out from a date in the message.
        expires_at=Content(time_text(min(expires_at, 2**37)), kind, about) if expires_at else None,
        value=Content(_value(value), kind, about),
    )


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
