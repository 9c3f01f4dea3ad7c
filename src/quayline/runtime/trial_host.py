"""The world as a test run sees it: caches are read live, and written to a private overlay."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from quayline.pipeline.plan import Plan
from quayline.runtime.host import Host
from quayline.runtime.resources import Resources
from quayline.runtime.workers import Workers
from quayline.scripting.changes import CacheWrite, Change
from quayline.scripting.world import SharedKey


@dataclass(repr=False)
class Overlay:
    channel_id: str
    workers: Workers
    channel: dict[str, str | None] = field(default_factory=dict)
    shared: dict[SharedKey, tuple[str | None, float]] = field(default_factory=dict)
    """Each value, and when it expires."""

    def absorb(self, changes: Iterable[Change]) -> None:
        self.channel.update((each.key, each.value) for each in changes if type(each) is CacheWrite)

    async def cached(self, key: str) -> str | None:
        if key in self.channel or not self.workers.plan_of(self.channel_id):
            return self.channel.get(key)
        value: str | None = await self.workers.ask(self.channel_id, "cached", key)
        return value

    async def cache_keys(self) -> list[str]:
        is_live = self.workers.plan_of(self.channel_id)
        live = await self.workers.ask(self.channel_id, "cache_keys") if is_live else []
        known = dict.fromkeys(live, "") | self.channel
        return [key for key, value in known.items() if value is not None]


class TrialHost(Host):
    is_test = True

    def __init__(self, plan: Plan, resources: Resources, overlay: Overlay) -> None:
        super().__init__(plan, resources, overlay, asyncio.Lock())
        self._shared = overlay.shared

    async def shared_cache(self, key: SharedKey) -> str | None:
        if key not in self._shared:
            return await super().shared_cache(key)
        value, expiry = self._shared[key]
        return value if time.time() < expiry else None

    async def set_shared_cache(
        self, key: SharedKey, value: str | None, seconds: float | None
    ) -> None:
        self._shared[key] = value, time.time() + (seconds or float("inf"))
