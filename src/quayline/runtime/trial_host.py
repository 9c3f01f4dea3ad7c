"""The world as a test run sees it: caches are read live, and written to a private overlay."""

import asyncio
from dataclasses import dataclass, field

from quayline.connections.base import Query, RefusedError, Request, Response, Rows
from quayline.pipeline.plan import Plan
from quayline.proof.recording import Recording
from quayline.runtime.host import Host
from quayline.runtime.resources import Resources
from quayline.runtime.workers import Workers
from quayline.scripting.overlay import CacheOverlay
from quayline.scripting.world import SharedKey, TaggedRequest


@dataclass(repr=False, kw_only=True)
class Overlay(CacheOverlay):
    channel_id: str
    workers: Workers
    recording: Recording = field(default_factory=Recording)

    async def cached(self, key: str) -> str | None:
        if key in self.channel or not self.workers.plan_of(self.channel_id):
            return self.channel.get(key)
        value: str | None = await self.workers.ask(self.channel_id, "cached", key)
        self.recording.note_cached(key, value)
        return value

    async def cache_keys(self) -> list[str]:
        is_live = self.workers.plan_of(self.channel_id)
        live = await self.workers.ask(self.channel_id, "cache_keys") if is_live else []
        return self.channel_keys(live)


class TrialHost(Host):
    is_test = True

    def __init__(self, plan: Plan, resources: Resources, overlay: Overlay) -> None:
        super().__init__(plan, resources, overlay, asyncio.Lock())
        self._overlay, self._recording = overlay, overlay.recording

    async def shared_cache(self, key: SharedKey) -> str | None:
        if key in self._overlay.shared:
            return self._overlay.get_shared(key)
        self._recording.note_cached(key, value := await super().shared_cache(key))
        return value

    async def set_shared_cache(
        self, key: SharedKey, value: str | None, seconds: float | None
    ) -> None:
        self._overlay.set_shared(key, value, seconds)

    async def query(self, connection_id: str, query: Query) -> Rows:
        try:
            rows = await super().query(connection_id, query)
        except RefusedError as refusal:
            self._recording.note_query(connection_id, query, refusal)
            raise
        self._recording.note_query(connection_id, query, rows)
        return rows

    async def call(self, connection_id: str, request: Request | TaggedRequest) -> Response:
        response = await super().call(connection_id, request)
        self._recording.note_call(connection_id, request, response)
        return response

    async def read_file(self, path: str) -> bytes:
        self._recording.note_file(path, data := await super().read_file(path))
        return data
