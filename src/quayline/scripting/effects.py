"""Gathers what one message's nodes do besides changing it, for the caller to store or to show."""

import json
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, Protocol

from quayline.content import storable
from quayline.documents.base import LONGEST_CACHE_KEY
from quayline.documents.channel import Channel
from quayline.documents.channel_state import as_number
from quayline.documents.published import Globals
from quayline.errors import InvalidError, LimitError
from quayline.formats import Format, Message
from quayline.limits import Limits
from quayline.records import Records
from quayline.scripting.changes import CacheWrite, Change, HandOver, LogLine, NewMessage
from quayline.scripting.scope import Context, Scope, as_text
from quayline.scripting.world import NO_KEY, World

LogLevel = Literal["debug", "info", "warn", "error"]
Watch = Callable[[str, int | None, bool], None]
"""Told of each node and function before it starts, and whether that is only parsing."""

_MOST_LOG_LINES = 1000
_MOST_LOG_CHARACTERS = 1_000_000
_MESSAGES_OF_CHANGES = 8
"""What one message adds to storage may be as large as this many of the largest messages."""
_LARGEST_EXACT_NUMBER = 2**53


class ChannelPlan(Protocol):
    @property
    def channel(self) -> Channel: ...

    @property
    def limits(self) -> Limits: ...

    @property
    def published(self) -> Sequence[Globals]: ...

    @property
    def literals(self) -> frozenset[str]: ...

    @property
    def format(self) -> Format[Any]: ...

    def format_named(self, name: str) -> Format[Any]: ...

    def name_of(self, message_format: Format[Any]) -> str: ...


class Effects:
    def __init__(self, plan: ChannelPlan, world: World, watch: Watch) -> None:
        self.plan = plan
        self.world = world
        self.node = ""
        self.function: int | None = None
        self.log_lines: list[LogLine] = []
        self.changes: list[Change] = Records()
        self._limits = plan.limits
        self._watch = watch
        self._written: dict[str, str | None] = {}
        self._log_characters = self._new_messages = self._new_bytes = 0

    def entering(self, node: str, function: int | None = None, *, parsing: bool = False) -> None:
        """Work starts on a node or one of its functions, with a fresh allowance of time."""
        self.node, self.function = node, function
        self._watch(node, function, parsing)

    def keep_only(self, count: int) -> None:
        """Undo all but the first changes."""
        del self.changes[count:]
        writes = (each for each in self.changes if isinstance(each, CacheWrite))
        self._written = {each.key: each.value for each in writes}

    def log(self, level: LogLevel, text: str) -> None:
        if self._log_is_full():
            return
        self.log_lines.append(LogLine(time.time(), level, self.node, storable(text)))
        self._log_characters += len(self.log_lines[-1].text)
        if self._log_is_full():
            notice = "This message has logged as much as one may. The rest is left out."
            self.log_lines.append(LogLine(time.time(), "warn", self.node, notice))

    def cached(self, key: str) -> str | None:
        value = self._written[key] if key in self._written else self.world.channel_cache(key)
        return value or self.plan.channel.declared_value(key)

    def cache_keys(self) -> list[str]:
        removed = {key for key, value in self._written.items() if value is None}
        declared = {entry.key for entry in self.plan.channel.cache if entry.value is not None}
        return sorted({*self.world.channel_cache_keys(), *self._written} - removed | declared)

    def set_cached(self, key: str, value: str | None) -> None:
        check_cache_key(key)
        if not self._written:
            self.world.channel_cache(NO_KEY)  # takes this script's turn at the cache
        if value is not None and (entry := self.plan.channel.declared_cache.get(key)):
            value = json.dumps(entry.converted(json.loads(value)))
        self._count(len(value or ""))
        self._written[key] = value
        self.changes.append(CacheWrite(key, value, key in self.plan.literals))

    def increment(self, key: str, step: float) -> float:
        held = as_text(self.cached(key)) or "0"
        if (number := as_number(held)) is None or abs(number + step) > _LARGEST_EXACT_NUMBER:
            cause = "this cache key holds no number that can be counted on"
            raise InvalidError(cause, remedy="set it to a number first", data=held)
        self.set_cached(key, json.dumps(number + step))
        return number + step

    def spawn(self, scope: Scope, body: bytes, message_format: Format[Any]) -> None:
        if not scope.can_spawn:
            remedy = "call qie.addInboundMessage to start a message at the source"
            raise InvalidError("only a mapping can spawn messages", remedy=remedy)
        context = Context(
            self.plan.name_of(message_format),
            self.node,
            scope.cache,
            scope.root or scope.message_id,
            only=scope.only,
        )
        self._add(NewMessage(body, scope.metadata, context.to_json(), self.node))

    def add_inbound(self, scope: Scope, body: bytes, message_format: Format[Any]) -> None:
        context = _naming_format(self.plan.name_of(message_format))
        self._add(NewMessage(body, scope.metadata, context))

    def hand_over(self, channel_id: str, message: Message) -> None:
        self.world.check_channel(channel_id)
        self._add(HandOver(channel_id, message.format.name, message.to_bytes()))

    def _add(self, new: NewMessage | HandOver) -> None:
        self._new_messages += 1
        if self._new_messages > (most := self._limits.spawned_messages):
            cause = f"one message may give rise to {most:,} others at most"
            raise LimitError(cause, remedy="split it in two steps, or raise limits.spawnedMessages")
        self._count(len(new.body) + (len(new.context) if isinstance(new, NewMessage) else 0))
        self.changes.append(new)

    def _count(self, size: int) -> None:
        limits = self._limits
        limits.check_size(size)
        self._new_bytes += size
        if self._new_bytes > (most := _MESSAGES_OF_CHANGES * limits.message_bytes):
            cause = f"one message's new messages and cache writes may take {most:,} bytes at most"
            raise LimitError(cause, remedy="do it in steps, or raise limits.messageBytes")

    def _log_is_full(self) -> bool:
        return (
            len(self.log_lines) >= _MOST_LOG_LINES or self._log_characters >= _MOST_LOG_CHARACTERS
        )


@cache
def _naming_format(name: str) -> str:
    return Context(name).to_json()


def check_cache_key(key: str) -> None:
    """A blank key is most often a field that was empty, and would join unrelated patients."""
    if not 0 < len(key) <= LONGEST_CACHE_KEY:
        cause = f"a cache key has 1 to {LONGEST_CACHE_KEY:,} characters"
        raise InvalidError(cause, remedy="check the value that it is made from", data=key)
