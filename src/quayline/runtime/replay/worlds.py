"""The world as each revision of a replay sees it: the same answers, and no write that gets out."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from quayline.connections.base import AwayError, Query, Request, Rows
from quayline.errors import LimitError, QuaylineError
from quayline.runtime.remote_world import RemoteWorld, Variables
from quayline.runtime.replay.permission import Question, only_writes
from quayline.scripting.overlay import CacheOverlay
from quayline.scripting.world import SharedKey, TaggedRequest

_ENTRY_BYTES = 200
_SECONDS_AWAY = 10


class Answers:
    """Each question goes out once, so that the revisions cannot differ because the world moved."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self.variables: Variables = {}
        self.size = 0
        self._ask = partial(ask, "answer")
        self._cached: dict[Hashable, Any] = {}
        self._given: defaultdict[Hashable, list[Any]] = defaultdict(list)
        self._taken: Counter[Hashable] = Counter()
        self._away: dict[str, tuple[AwayError, float]] = {}

    def next_message(self) -> None:
        if self._given:
            self._given.clear()
            self._taken.clear()

    def ask(self, side: int, zone: str, method: str, *arguments: Any) -> Any:
        key = (zone, method, *map(_identity, arguments))
        if method not in ("query", "call", "read_file"):
            if key not in self._cached:
                self._cached[key] = self._ask(side, method, *arguments)
                self.size += _ENTRY_BYTES + len(str(self._cached[key]))
            return self._cached[key]
        # A revision that asks twice may get two answers. The other gets the same two.
        given, turn = self._given[key], self._taken[side, key]
        if turn == len(given):
            given.append(self._from_outside(side, method, *arguments))
        self._taken[side, key] += 1
        if isinstance(given[turn], QuaylineError):
            raise given[turn]
        return given[turn]

    def _from_outside(self, side: int, method: str, peer: str, *arguments: Any) -> Any:
        """Waiting out a time-out for every message would take hours."""
        if peer in self._away and time.monotonic() < self._away[peer][1]:
            return self._away[peer][0].with_traceback(None)
        try:
            return self._ask(side, method, peer, *arguments)
        except AwayError as error:
            self._away[peer] = error, time.monotonic() + _SECONDS_AWAY
            return error
        except QuaylineError as error:
            return error


def _identity(argument: Question | str | SharedKey) -> Hashable:
    if isinstance(argument, TaggedRequest):
        it = argument.settings
        return repr((it.method, it.path, it.headers, it.body, it.content_type, *argument[1:]))
    return repr(vars(argument)) if isinstance(argument, Query | Request) else argument


class ReplayWorld(RemoteWorld):
    """One revision's. It sees its own earlier cache writes, and never the other's."""

    def __init__(self, answers: Answers, side: int, zone: str) -> None:
        super().__init__(partial(answers.ask, side, zone), answers.variables, zone, is_test=True)
        self.size = 0
        self.written = CacheOverlay()
        """By the current message. `caches` has what the earlier ones wrote."""
        self._unreported = CacheOverlay()
        self.held_back: list[str] = []
        """The current message's other writes, none of which was made."""

    def follow(self, leader: "ReplayWorld") -> None:
        """For a message that went another way here: it must not shift a counter for all the rest.

        So the keys that the leader uses get the leader's writes.
        """
        own, led = self.written, leader.written
        self.written = CacheOverlay(
            {k: v for k, v in own.channel.items() if leader.channel_cache(k) is None} | led.channel,
            {k: v for k, v in own.shared.items() if leader.shared_cache(k) is None} | led.shared,
        )

    def end_message(self, *, keep: bool) -> None:
        if self.written.channel or self.written.shared:
            if keep:
                self.take_up(self.written)
                self._unreported.update(self.written)
            self.written = CacheOverlay()
        self.held_back = []

    def take_up(self, writes: CacheOverlay) -> None:
        caches = self.caches
        self.size += _growth(caches.channel, writes.channel) + _growth(caches.shared, writes.shared)
        caches.update(writes)

    def report_writes(self) -> CacheOverlay:
        """Those that were kept since the last call."""
        writes, self._unreported = self._unreported, CacheOverlay()
        return writes

    def channel_cache(self, key: str) -> str | None:
        for overlay in (self.written, self.caches):
            if key in overlay.channel:
                return overlay.channel[key]
        live: str | None = self._ask("channel_cache", key)
        return live

    def channel_cache_keys(self) -> list[str]:
        return self.written.channel_keys(super().channel_cache_keys())

    def shared_cache(self, key: SharedKey) -> str | None:
        for overlay in (self.written, self.caches):
            if key in overlay.shared:
                return overlay.get_shared(key)
        live: str | None = self._ask("shared_cache", key)
        return live

    def set_shared_cache(self, key: SharedKey, value: str | None, seconds: float | None) -> None:
        self.written.set_shared(key, value, seconds)

    def query(self, connection: str, query: Query) -> Rows:
        if not only_writes(query):
            return super().query(connection, query)
        self.held_back.append(f"{connection}: {'?'.join(query.pieces)} {[*query.parameters]}")
        return Rows([])

    def write_file(self, path: str, data: bytes, mode: str) -> None:
        self.held_back.append(f"{path} ({mode}): {data.decode(errors='backslashreplace')}")

    def pause(self, seconds: float) -> None:
        self.seconds_to_wait -= seconds
        if self.seconds_to_wait <= 0:
            raise LimitError("the script has waited as long as one may")


def _growth(kept: dict[Any, Any], written: dict[Any, Any]) -> int:
    """The bytes that keeping it would roughly add."""
    return sum(
        len(str(value)) + (-len(str(kept[key])) if key in kept else _ENTRY_BYTES + len(str(key)))
        for key, value in written.items()
    )
