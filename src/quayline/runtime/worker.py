"""The worker process. It owns the sockets and queues of some channels, and runs no user's code."""

import asyncio
import gc
import socket
import sys
from contextlib import suppress

import uvloop

from quayline import system
from quayline.errors import QuaylineError
from quayline.pipeline.plan import Plan
from quayline.runtime.link import Link
from quayline.runtime.live_channel import LiveChannel
from quayline.runtime.logs import start_logging
from quayline.runtime.runners import Runners
from quayline.runtime.status import Activity
from quayline.storage.folder import DataFolder
from quayline.storage.objects import ChannelState

_TIDY_SECONDS = 15


class Worker:
    """Its public methods are what the supervisor can call."""

    def __init__(self) -> None:
        self._channels: dict[str, LiveChannel] = {}
        self._runners = Runners()

    async def restore(self, folder: DataFolder, plan: Plan, state: ChannelState) -> None:
        channel = LiveChannel(plan, folder, self._runners)
        await channel.load()
        self._channels[plan.channel.id] = channel
        await channel.restore(state)
        await self._runners.warm_up()

    async def deploy(self, folder: DataFolder, plan: Plan) -> None:
        """A channel's first deploy also starts it."""
        if channel := self._channels.get(plan.channel.id):
            await channel.deploy(plan)
            return
        channel = LiveChannel(plan, folder, self._runners)
        try:
            await channel.load()
            await channel.set_state(ChannelState.STARTED)
        except QuaylineError:
            await channel.close()
            raise
        self._channels[plan.channel.id] = channel
        await self._runners.warm_up()

    async def set_state(self, channel_id: str, state: ChannelState) -> None:
        await self._channels[channel_id].set_state(state)

    async def control_destination(self, channel_id: str, node: str, action: str) -> None:
        await self._channels[channel_id].control_destination(node, action)

    async def activity(self, channel_ids: list[str]) -> dict[str, Activity]:
        known = [name for name in channel_ids if name in self._channels]
        return {name: await self._channels[name].activity() for name in known}

    async def is_ready(self) -> bool:
        return all(channel.is_ready for channel in self._channels.values())

    async def serve(self, connection: socket.socket) -> None:
        """Until the supervisor closes the link, or dies."""
        link = await Link.over(connection, self)
        while not link.closed.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(link.closed.wait(), _TIDY_SECONDS)
            self._runners.retire_idle()
            for channel in list(self._channels.values()):
                with suppress(QuaylineError):
                    await channel.tidy()
        closing = (channel.close() for channel in self._channels.values())
        await asyncio.gather(*closing, return_exceptions=True)
        await self._runners.close()


def main() -> None:
    # The last descriptor is the data folder's lock, held so that no new engine overlaps this one.
    parent, link, _ = map(int, sys.argv[1:])
    system.live_only_with(parent)
    system.allow_many_open_files()
    start_logging()
    gc.freeze()
    uvloop.run(Worker().serve(socket.socket(fileno=link)))


if __name__ == "__main__":
    main()
