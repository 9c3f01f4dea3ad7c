"""Answers a runner's questions about the world, for one piece of one channel's work."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol, Self

from quayline.connections.base import AwayError, Query, RefusedError, Request, Response, Rows
from quayline.connections.withholding import withhold, withhold_in_text
from quayline.documents.connection import Connection, DatabaseConnection, WebServiceConnection
from quayline.documents.library import ChannelName, Library
from quayline.documents.variable import Variable
from quayline.errors import InvalidError
from quayline.expressions.tags import Tag
from quayline.pipeline.outcomes import Outcome
from quayline.pipeline.plan import Plan
from quayline.runtime import script_files
from quayline.runtime.resources import Resources
from quayline.runtime.runners import Answering, Deaths, RunnerDiedError
from quayline.scripting.world import SharedKey, TaggedRequest
from quayline.storage.shared_cache import Address


class ChannelCache(Protocol):
    async def cached(self, key: str) -> str | None: ...

    async def cache_keys(self) -> list[str]: ...


class Host:
    """The async side of `World`. Leave its `with` only once the work's changes are stored."""

    is_test = False

    def __init__(
        self, plan: Plan, resources: Resources, cache: ChannelCache, turn: asyncio.Lock
    ) -> None:
        self.is_waiting = False
        self.needs_order = False
        """The work has used a cache, or something outside."""
        self._plan = plan
        self._zone = plan.channel.zone
        self._resources = resources
        self._cache = cache
        self._turn = turn
        self._has_turn = self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        if self._has_turn:
            self._has_turn = False
            self._turn.release()

    async def run(self, method: str, *arguments: Any, answering: Answering | None = None) -> Any:
        """Have a runner do the work. Raises `RunnerDiedError` or `UnavailableError`."""
        setting = (self._plan.key, self._library.version, self.is_test)
        return await self._resources.runners.call(
            self._plan, method, setting, *arguments, host=answering or self
        )

    async def run_aside(self, method: str, *arguments: Any) -> Outcome:
        deaths = Deaths()
        while True:
            try:
                outcome: Outcome = await self.run(method, *arguments)
            except RunnerDiedError as death:
                if not deaths.blame_message(death):
                    continue
                outcome = Outcome(0, failures=[death.failure])
            return outcome

    async def variable(self, name: str) -> Variable:
        variable = self._library.readable(name, self._zone)
        variable.require_value()
        return variable

    async def channel_cache(self, key: str) -> str | None:
        await self._take_turn()
        return await self._cache.cached(key)

    async def channel_cache_keys(self) -> list[str]:
        await self._take_turn()
        return await self._cache.cache_keys()

    async def shared_cache(self, key: SharedKey) -> str | None:
        return await self._resources.shared_cache.get(self._address(key))

    async def set_shared_cache(
        self, key: SharedKey, value: str | None, seconds: float | None
    ) -> None:
        literals = self._plan.literals | {"default"}
        await self._resources.shared_cache.put(self._address(key), value, seconds, literals)

    async def query(self, connection_id: str, query: Query) -> Rows:
        connection = self._library.find(DatabaseConnection, connection_id, self._zone)
        with self._waiting(connection):
            rows: Rows = await self._resources.client(connection).run(query)
        return rows

    async def call(self, connection_id: str, request: Request | TaggedRequest) -> Response:
        connection = self._library.find(WebServiceConnection, connection_id, self._zone)
        passwords: list[str] = []
        with self._waiting(connection):
            if isinstance(request, TaggedRequest):
                request = self._with_passwords(request, passwords)
            try:
                response: Response = await self._resources.client(connection).send(request)
            except RefusedError as refusal:
                refusal.text = withhold_in_text(passwords, refusal.text)
                raise
        return replace(response, body=withhold(passwords, response.body))

    async def read_file(self, path: str) -> bytes:
        with self._waiting():
            return await asyncio.to_thread(
                script_files.read_file, self._resources.environment, path
            )

    async def write_file(self, path: str, data: bytes, mode: str) -> None:
        environment = self._resources.environment
        with self._waiting():
            await asyncio.to_thread(script_files.write_file, environment, path, data, mode)

    async def check_channel(self, channel_id: str) -> None:
        self._library.find(ChannelName, channel_id, self._zone)

    async def pause(self, seconds: float) -> None:
        with self._waiting():
            await asyncio.sleep(seconds)

    @property
    def _library(self) -> Library:
        return self._resources.environment.library

    def _address(self, key: SharedKey) -> Address:
        self.needs_order = True
        return Address(self._zone if key.scope == "zone" else "", key.namespace, key.key)

    def _with_passwords(self, request: TaggedRequest, used: list[str]) -> Request:
        def resolve(tag: Tag) -> str:
            if not tag.is_password:
                return request.values[tag.name]
            used.append(self._library.exposed(tag, self._zone))
            return used[-1]

        return request.settings.request(resolve, request.message, request.format)

    async def _take_turn(self) -> None:
        """One piece of work at a time uses the channel cache, so that no count is lost."""
        self.needs_order = True
        if not self._has_turn:
            self.is_waiting = self._turn.locked()
            await self._turn.acquire()
            self.is_waiting, self._has_turn = False, True
            if self._closed:  # its runner died meanwhile
                self.close()

    @contextmanager
    def _waiting(self, connection: Connection | None = None) -> Iterator[None]:
        self.is_waiting = self.needs_order = True
        try:
            yield
        except AwayError as away:
            if connection is None:
                raise
            away.cause = f"the connection {connection.id} is away: {away.cause}"
            if connection.when_away == "hold":
                raise
            raise RefusedError(away.cause) from None
        except UnicodeError:  # taken for a fault of the engine, it would hold the queue for ever
            raise InvalidError("a value holds half of a character") from None
        finally:
            self.is_waiting = False
