"""A node's worker process. It runs the channels that the node holds, and listens for the rest."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from quayline.connectors.base import Metadata, Receipt, Source
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.plan import Plan
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.cluster.doorway import Doorway, Switchboard
from quayline.runtime.live_channel import LiveChannel
from quayline.runtime.logs import current_channel
from quayline.runtime.status import Activity
from quayline.runtime.worker import Worker, main
from quayline.storage.cluster import lease_guard
from quayline.storage.objects import ChannelState
from quayline.storage.queues import Queues

_NO_FENCE = 0
_HERE = "here"


class HeldChannel(LiveChannel):
    """It writes under a lease, and borrows its listener."""

    doorway: Doorway
    fence: int

    def runs_as(self, plan: Plan, state: ChannelState, fence: int | None) -> bool:
        is_same = (self._wanted or self._state, self.fence) == (state, fence)
        return is_same and plan.runs_like(self._context.plan)

    async def return_listener(self) -> None:
        await self._restoring.stop()
        settings = self._context.plan.channel.source.connector
        if self._source and settings.listens:
            self.doorway.take_back(settings, self._source)
            self._source = None

    async def _become(self, state: ChannelState) -> None:
        await super()._become(state)
        if state is ChannelState.STOPPED:
            self.doorway.inbox.here = None

    def _start_chores(self) -> None:
        """Only now have its beforeStart scripts run, on which a preprocessor may depend."""
        super()._start_chores()
        self.doorway.inbox.here = self.inbox

    async def _started(self, plan: Plan) -> Source:
        settings = plan.channel.source.connector
        return await (self.doorway.lend(settings) if settings.listens else super()._started(plan))


class NodeWorker(Worker):
    def __init__(self) -> None:
        super().__init__()
        self._doorways: dict[str, Doorway] = {}

    async def restore(self, plan: Plan, state: ChannelState, fence: int | None = None) -> None:
        """Whatever it did for the channel until now. Without a fence it only listens."""
        channel_id, source = plan.channel.id, plan.channel.source.connector
        current_channel.set(channel_id)
        if (held := self._held(channel_id)) and held.runs_as(plan, state, fence):
            return
        doorway = self._doorway(plan)
        listener = source if source.listens and state is ChannelState.STARTED else None
        await self._release(channel_id)
        doorway.context.plan = plan
        if fence is None:
            destinations = plan.channel.destinations.values()
            is_tied = any(each.connector.uses_sources_connection for each in destinations)
            await doorway.keep_open(None if is_tied else listener)
        else:
            await doorway.close_unless(listener)
            await super().restore(plan, state, fence)

    async def deploy(self, plan: Plan, fence: int | None = None) -> None:
        doorway = self._doorway(plan)
        await doorway.close_unless(None)  # the channel's start may be too slow to have borrowed it
        await super().deploy(plan, fence)
        doorway.context.plan = plan

    async def set_state(self, channel_id: str, state: ChannelState) -> None:
        await self._doorways[channel_id].close_unless(None)
        await super().set_state(channel_id, state)

    async def remove(self, channel_id: str) -> None:
        if channel_id in self._doorways:
            await self._stop_listening(channel_id)
            await self._release(channel_id)
            del self._doorways[channel_id]

    async def wind_down(self) -> None:
        """Answer the senders while the supervisor can still reach other nodes for them."""
        await asyncio.gather(*map(self._stop_listening, self._doorways))
        await asyncio.gather(*(each.inbox.stop_taking() for each in self._doorways.values()))
        await super().wind_down()

    async def receive(
        self, channel_id: str, frames: Sequence[bytes], metadata: Metadata, *ticket: Any
    ) -> list[Receipt]:
        """From another node's listener."""
        current_channel.set(channel_id)
        with self._switchboard(channel_id).taking() as inbox:
            return await inbox.receive_once(frames, metadata, *ticket)

    async def store_error(
        self, channel_id: str, error: QuaylineError, metadata: Metadata, body: bytes
    ) -> None:
        with self._switchboard(channel_id).taking() as inbox:
            await inbox.store_error(error, metadata, body)

    async def activity(self, channel_ids: list[str]) -> dict[str, Activity]:
        """The leader knows which node `_HERE` is."""
        held = await super().activity(channel_ids)
        found = {name: replace(each, runs_on=_HERE) for name, each in held.items()}
        for channel_id in self._doorways.keys() & channel_ids:
            doorway, own = self._doorways[channel_id], found.get(channel_id, Activity())
            refused = own.refused + doorway.inbox.refused
            found[channel_id] = replace(
                own, fault=own.fault or doorway.opening.fault, refused=refused
            )
        return found

    async def is_ready(self) -> bool:
        return await super().is_ready() and all(each.is_ready for each in self._doorways.values())

    def _new_channel(self, plan: Plan, fence: int | None) -> LiveChannel:
        channel = HeldChannel(plan, self._resources, self._post)
        channel.doorway, channel.fence = self._doorway(plan), fence or _NO_FENCE
        channel.queues.file.guard = lease_guard(plan.channel.id, channel.fence)
        return channel

    def _held(self, channel_id: str) -> HeldChannel | None:
        channel = self._channels.get(channel_id)
        return channel if isinstance(channel, HeldChannel) else None

    def _doorway(self, plan: Plan) -> Doorway:
        channel_id = plan.channel.id
        if channel_id not in self._doorways:
            queues = Queues(self._resources.store.channel_file(channel_id))
            queues.file.guard = lease_guard(channel_id, _NO_FENCE)
            context = ChannelContext(plan, self._resources, queues, self._post, lambda: None)
            pass_on = partial(self._supervisor.call, "pass_on", channel_id)
            self._doorways[channel_id] = Doorway(context, pass_on)
        return self._doorways[channel_id]

    def _switchboard(self, channel_id: str) -> Switchboard:
        if channel_id not in self._doorways:
            raise UnavailableError(f"the channel {channel_id} is starting", remedy="try again")
        return self._doorways[channel_id].inbox

    async def _stop_listening(self, channel_id: str) -> None:
        if held := self._held(channel_id):
            await held.return_listener()
        await self._doorways[channel_id].close_unless(None)

    async def _release(self, channel_id: str) -> None:
        if held := self._held(channel_id):
            await held.return_listener()
            await held.doorway.inbox.stop_taking()
            await super().remove(channel_id)


if __name__ == "__main__":
    main(NodeWorker())
