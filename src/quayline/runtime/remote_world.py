"""A runner's `World`: it puts each question to the process that it works for, and waits."""

import time
from collections.abc import Callable
from typing import Any

from quayline import system
from quayline.connections.base import Query, Request, Response, Rows
from quayline.documents.variable import TableVariable, TextVariable
from quayline.errors import LimitError
from quayline.scripting.overlay import CacheOverlay
from quayline.scripting.world import SharedKey, TaggedRequest

Variables = dict[str, TextVariable | TableVariable]


class RemoteWorld:
    """For one call of the runner. `variables` outlives it, until the library changes."""

    def __init__(
        self, ask: Callable[..., Any], variables: Variables, zone: str, *, is_test: bool
    ) -> None:
        self.is_test = is_test
        self.seconds_to_wait = 0.0
        """What is left of the running script's allowance."""
        self._ask_host = ask
        self._variables = variables
        self._zone = zone
        self.caches = CacheOverlay()
        """Later messages of a batch see the writes of earlier ones, which are stored with them."""
        self._channels: set[str] = set()

    def variable(self, name: str) -> TextVariable | TableVariable:
        if (known := f"{self._zone}/{name}") not in self._variables:
            self._variables[known] = self._ask("variable", name)
        return self._variables[known]

    def channel_cache(self, key: str) -> str | None:
        if key not in self.caches.channel:
            self.caches.channel[key] = self._ask("channel_cache", key)
        return self.caches.channel[key]

    def channel_cache_keys(self) -> list[str]:
        return self.caches.channel_keys(self._ask("channel_cache_keys"))

    def shared_cache(self, key: SharedKey) -> str | None:
        value: str | None = self._wait_for("shared_cache", key)
        return value

    def set_shared_cache(self, key: SharedKey, value: str | None, seconds: float | None) -> None:
        self._wait_for("set_shared_cache", key, value, seconds)

    def query(self, connection: str, query: Query) -> Rows:
        rows: Rows = self._wait_for("query", connection, query)
        return rows

    def call(self, connection: str, request: Request | TaggedRequest) -> Response:
        response: Response = self._wait_for("call", connection, request)
        return response

    def read_file(self, path: str) -> bytes:
        data: bytes = self._wait_for("read_file", path)
        return data

    def write_file(self, path: str, data: bytes, mode: str) -> None:
        self._wait_for("write_file", path, data, mode)

    def check_channel(self, channel_id: str) -> None:
        if channel_id not in self._channels:
            self._ask("check_channel", channel_id)
            self._channels.add(channel_id)

    def pause(self, seconds: float) -> None:
        self._wait_for("pause", seconds, at_least=seconds)

    def _wait_for(self, method: str, *arguments: Any, at_least: float = 0) -> Any:
        if self.seconds_to_wait <= at_least:
            remedy = "make fewer or quicker calls, or raise limits.scriptWaitSeconds"
            raise LimitError("the script has waited as long as one may", remedy=remedy)
        began = time.monotonic()
        try:
            return self._ask(method, *arguments)
        finally:
            self.seconds_to_wait -= time.monotonic() - began

    def _ask(self, method: str, *arguments: Any) -> Any:
        """Waiting is not the script's own running time."""
        left = system.end_process_after(0)
        try:
            return self._ask_host(method, *arguments)
        finally:
            system.end_process_after(max(left, 1e-6))
