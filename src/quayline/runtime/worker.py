"""The worker process. It owns the sockets and queues of some channels, and runs no user's code."""

import asyncio
import gc
import socket
import sys
import time
from contextlib import suppress
from typing import Any

import uvloop

from quayline import system
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.plan import Plan
from quayline.runtime.channel_context import Parcel
from quayline.runtime.link import Link
from quayline.runtime.live_channel import LiveChannel
from quayline.runtime.logs import current_channel, log_to, start_logging
from quayline.runtime.resources import Environment, Resources
from quayline.runtime.status import Activity
from quayline.storage.objects import ChannelState

_TIDY_SECONDS = 15


class Worker:
    """Its public methods are what the supervisor can call."""

    _resources: Resources
    _supervisor: Link

    def __init__(self) -> None:
        self._channels: dict[str, LiveChannel] = {}

    async def use(self, environment: Environment) -> None:
        """The first call of all."""
        if hasattr(self, "_resources"):
            self._resources.use(environment)
        else:
            log_to(environment.folder)
            self._resources = Resources(environment)

    async def restore(self, plan: Plan, state: ChannelState, fence: int | None = None) -> None:
        current_channel.set(plan.channel.id)  # the tasks that it starts inherit this
        channel = self._new_channel(plan, fence)
        await channel.load()
        self._channels[plan.channel.id] = channel
        await channel.restore(state)
        await self._resources.runners.warm_up()

    async def deploy(self, plan: Plan, fence: int | None = None) -> None:
        """A channel's first deploy also starts it."""
        current_channel.set(plan.channel.id)
        if channel := self._channels.get(plan.channel.id):
            await channel.deploy(plan)
            return
        channel = self._new_channel(plan, fence)
        try:
            await channel.load()
            await channel.set_state(ChannelState.STARTED)
        except QuaylineError:
            await channel.close()
            raise
        self._channels[plan.channel.id] = channel
        await self._resources.runners.warm_up()

    async def remove(self, channel_id: str) -> None:
        await self._channels.pop(channel_id).close()

    async def accept(self, channel_id: str, parcel: Parcel) -> None:
        await self._channel(channel_id).inbox.accept(parcel)

    async def resolve(self, channel_id: str, *arguments: Any) -> int:
        return await self._channel(channel_id).rework.resolve(*arguments)

    async def backfill(self, channel_id: str, *arguments: Any) -> None:
        await self._channel(channel_id).rework.backfill(*arguments)

    async def cached(self, channel_id: str, key: str) -> str | None:
        return await self._channel(channel_id).queues.cached(key)

    async def cache_keys(self, channel_id: str) -> list[str]:
        return await self._channel(channel_id).queues.cache_keys()

    async def set_state(self, channel_id: str, state: ChannelState) -> None:
        current_channel.set(channel_id)
        await self._channels[channel_id].set_state(state)

    async def control_destination(self, channel_id: str, node: str, action: str) -> None:
        current_channel.set(channel_id)
        await self._channels[channel_id].control_destination(node, action)

    async def activity(self, channel_ids: list[str]) -> dict[str, Activity]:
        known = [name for name in channel_ids if name in self._channels]
        return {name: await self._channels[name].activity() for name in known}

    async def is_ready(self) -> bool:
        return all(channel.is_ready for channel in self._channels.values())

    async def processor_seconds(self) -> float:
        return time.process_time()

    async def wind_down(self) -> None:
        # No file closes until all have stopped, since each may be handing over to another.
        channels = list(self._channels.values())
        stopping = (channel.set_state(ChannelState.STOPPED) for channel in channels)
        await asyncio.gather(*stopping, return_exceptions=True)
        await asyncio.gather(*(channel.close() for channel in channels), return_exceptions=True)
        self._channels.clear()

    async def serve(self, connection: socket.socket) -> None:
        """Until the supervisor closes the link, or dies."""
        link = self._supervisor = await Link.over(connection, self)
        while not link.closed.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(link.closed.wait(), _TIDY_SECONDS)
            for channel_id, channel in list(self._channels.items()):
                current_channel.set(channel_id)
                with suppress(QuaylineError):
                    await channel.tidy()
            if self._channels:
                self._resources.runners.retire_idle()
            gc.collect(1)
            system.give_back_memory()
        await self.wind_down()
        if hasattr(self, "_resources"):
            await self._resources.close()

    def _new_channel(self, plan: Plan, fence: int | None) -> LiveChannel:
        """Only a cluster has fences."""
        return LiveChannel(plan, self._resources, self._post)

    def _channel(self, channel_id: str) -> LiveChannel:
        if channel_id not in self._channels:
            raise UnavailableError(f"the channel {channel_id} is starting", remedy="try again")
        return self._channels[channel_id]

    async def _post(self, channel_id: str, parcel: Parcel) -> None:
        if channel_id in self._channels:
            await self.accept(channel_id, parcel)
        else:
            await self._supervisor.call("post", channel_id, parcel)


def main(worker: Worker) -> None:
    # The last descriptor is the data folder's lock, held so that no new engine overlaps this one.
    parent, link, _ = map(int, sys.argv[1:])
    system.live_only_with(parent)
    system.allow_many_open_files()
    start_logging()
    gc.freeze()
    gc.set_threshold(10_000)  # more than a busy turn of the loop makes and drops
    uvloop.run(worker.serve(socket.socket(fileno=link)))


if __name__ == "__main__":
    main(Worker())
