"""What an engine does beside answering calls. Of a cluster, only the leader does it."""

import asyncio
import logging
from typing import TYPE_CHECKING, Any

from quayline.access.enrolment import Enrolment
from quayline.errors import QuaylineError
from quayline.operations.indexing import keep_indexing
from quayline.operations.watching import Watching

if TYPE_CHECKING:
    from quayline.operations.engine import Engine
    from quayline.operations.hub_uplink import Uplink

log = logging.getLogger(__name__)


class Duties:
    def __init__(self, engine: "Engine") -> None:
        self.watching: Watching | None = None
        self.uplink: Uplink | None = None
        self._engine = engine
        self._tidying: asyncio.Task[None] | None = None

    async def lead(self) -> None:
        """Run each channel's deployed revision, in the state that it was left in, and the rest."""
        engine, channels = self._engine, []
        if engine.node:
            async with engine.saving:
                engine.take_over(engine.node)
        for channel_id, deployment in engine.configuration.objects.deployments().items():
            try:
                channels.append((engine.plan_of(deployment), deployment.state))
            except QuaylineError as error:
                engine.unfit[channel_id] = f"the deployed revision cannot run: {error}"
                log.error("channel %s: %s", channel_id, engine.unfit[channel_id])
        await engine.workers.restore(channels)
        self._tidying = asyncio.create_task(self._tidy())
        self.watching = Watching(engine)
        self.follow_hub()

    def follow_hub(self) -> None:
        """Take up a changed enrolment. An engine without one loads none of the link's code."""
        if self.uplink:
            self.uplink.follow()
        elif self.watching and Enrolment.stored(self._engine.configuration):
            from quayline.operations.hub_uplink import Uplink

            self.uplink = Uplink(self._engine)

    async def stand_down(self) -> None:
        """Stop what `lead` started, but for the channels."""
        engine = self._engine
        if self._tidying:
            self._tidying.cancel()
        await engine.replays.close()
        if watching := self.watching:
            self.watching = None
            await watching.stop()
        if uplink := self.uplink:
            self.uplink = None
            await uplink.stop()
        if engine.node:
            engine.trials.clear_all()
            engine.unfit.clear()
            await engine.workers.stop()

    async def operate(self, *arguments: Any) -> Any:
        """For a caller who came to another node."""
        from quayline.operations.invoke import invoke  # late: it needs this module

        return await invoke(self._engine, *arguments)

    async def _tidy(self) -> None:
        engine = self._engine
        indexing = asyncio.create_task(keep_indexing(engine))
        try:
            while True:
                await asyncio.sleep(1)
                engine.trials.expire()
                engine.replays.expire()
                engine.runners.retire_idle(keep=0)
        finally:
            indexing.cancel()
