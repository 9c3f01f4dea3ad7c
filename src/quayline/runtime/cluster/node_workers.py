"""One node's workers, for one term. They do what the leader says."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from quayline import system
from quayline.errors import UnavailableError
from quayline.pipeline.plan import Plan
from quayline.runtime.channel_context import Parcel
from quayline.runtime.cluster.identity import Identity
from quayline.runtime.resources import Environment
from quayline.runtime.workers import LocalWorkers, Wanted
from quayline.storage.objects import ChannelState

_SECONDS_TO_WIND_DOWN = 20


class AbsentError(UnavailableError):
    """A node is coming or going. The call did nothing, so it may be made again."""


class NodeWorkers(LocalWorkers):
    module = "quayline.runtime.cluster.worker"

    def __init__(
        self,
        environment: Environment,
        lock: int,
        identity: Identity,
        ask_holder: Callable[..., Awaitable[Any]],
    ) -> None:
        super().__init__(environment, lock)
        self.identity = identity
        self._is_leaving = False
        self._ask_holder = ask_holder
        self._changing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """A new leader's call may come while the last one's is still under way."""
        self._awaited: set[str] | None = None
        """The channels that it has yet to be told of, since it joined."""

    @property
    def is_serving(self) -> bool:
        return self._awaited == set() and not self._is_leaving

    async def follow(self, environment: Environment, channel_ids: Collection[str]) -> None:
        """A leader's first call, and its call after each change of the library or the limits."""
        await self.use(replace(environment, folder=self.environment.folder))
        for channel_id in self._homes.keys() - channel_ids:
            await self.assign(channel_id, None)
        if self._awaited is None:
            self._awaited = set(channel_ids)
        self._awaited &= {*channel_ids}

    async def assign(self, channel_id: str, wanted: Wanted | None) -> None:
        async with self._changing[channel_id]:
            self._require_staying()
            if wanted:
                own = replace(wanted, plan=self._for_this_node(wanted.plan))
                await self._home(channel_id).change(channel_id, own)
            elif channel_id in self._homes:
                await self._homes[channel_id].change(channel_id, None)
                del self._homes[channel_id]
        if self._awaited:
            self._awaited.discard(channel_id)

    async def deploy(self, plan: Plan, fence: int | None = None) -> ChannelState:
        async with self._changing[plan.channel.id]:
            self._require_staying()
            return await super().deploy(self._for_this_node(plan), fence)

    async def set_state(self, channel_id: str, state: ChannelState) -> None:
        async with self._changing[channel_id]:
            self._require_staying()
            await super().set_state(channel_id, state)

    async def post(self, channel_id: str, parcel: Parcel) -> None:
        await self._ask_holder(channel_id, "accept", parcel)

    async def pass_on(self, channel_id: str, method: str, *arguments: Any) -> Any:
        """A worker calls this for what came to the listener of a channel that it does not run."""
        if method == "receive":
            frames, metadata, slot, *rest = arguments
            arguments = (frames, metadata, f"@{self.identity.name}/{slot}", *rest)
        return await self._ask_holder(channel_id, method, *arguments)

    async def are_ready(self) -> bool:
        return self.is_serving and await super().are_ready()

    async def wind_down(self) -> None:
        """Other nodes may have its channels after this, and need not wait for processes to end."""
        self._is_leaving = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_WIND_DOWN):
                winding = (worker.call("wind_down") for worker in self._workers)
                await asyncio.gather(*winding, return_exceptions=True)

    async def kill(self) -> None:
        """Its channels may be running elsewhere already, so nothing is finished first."""
        self._is_leaving = True
        for worker in self._workers:
            worker.kill()
        await self.stop()

    def _require_staying(self) -> None:
        if self._is_leaving:
            cause = f"the node {self.identity.name} is stopping"
            raise AbsentError(cause, remedy="try again")

    def _for_this_node(self, plan: Plan) -> Plan:
        """A listener that is meant for loopback is never opened to other machines."""
        source, address = plan.channel.source, self.identity.listen_on
        connector: Any = source.connector
        if not (address and connector.listens):
            return plan
        if system.is_loopback(connector.host) and not system.is_loopback(address):
            return plan
        source = replace(source, connector=replace(connector, host=address))
        return replace(plan, channel=replace(plan.channel, source=source))
