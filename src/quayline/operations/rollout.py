"""Brings a changed channel, library or setting to the channels that are running."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from typing import TypeVar

from quayline.access.settings import Settings
from quayline.documents.library import Library
from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError, UnavailableError
from quayline.operations.catalog import Built
from quayline.operations.engine import Engine
from quayline.pipeline.plan import Plan
from quayline.storage.objects import ChannelState

T = TypeVar("T")


async def deploy(engine: Engine, plan: Plan) -> ChannelState:
    """The caller holds the channel's `changing`."""
    for node, connector in plan.channel.connectors.items():
        try:
            await asyncio.to_thread(connector.prepare, engine.folder.path)
        except QuaylineError as error:
            place = node if node == SOURCE else f"nodes[{node}]"
            raise error.within(f"{place}.connector") from None
    return await engine.workers.deploy(plan)


async def change_library(
    engine: Engine, built: Built, plans: Mapping[str, Plan], store: Callable[[], T]
) -> T:
    """Running channels take up the change before it is stored. If any cannot, all go back."""
    if built.library is engine.catalog.library:
        with engine.in_charge():
            return store()
    async with AsyncExitStack() as locks, AsyncExitStack() as undo:
        undo.push_async_callback(_use, engine, engine.catalog.library)
        await _use(engine, built.library)
        for channel_id, plan in plans.items():
            await locks.enter_async_context(engine.changing[channel_id])
            running = engine.running.plan_of(channel_id)
            if running and running.revision != plan.revision:
                raise UnavailableError("a channel was deployed meanwhile", remedy="try again")
            if running and not plan.runs_like(running):
                try:
                    await deploy(engine, plan)
                except QuaylineError as error:
                    raise error.within(f"channel {channel_id}") from None
                undo.push_async_callback(engine.running.deploy, running)
        with engine.in_charge():
            stored = store()
        engine.catalog.use(built, engine.settings_in_use.limits)
        undo.pop_all()
    return stored


async def use_settings(engine: Engine, settings: Settings) -> None:
    before = engine.settings_in_use
    engine.note_settings(settings)
    engine.duties.follow_hub()
    if (settings.limits, settings.scripts) == (before.limits, before.scripts):
        return
    async with engine.saving:
        engine.catalog.use(Built(engine.catalog.library, engine.catalog.unfit), settings.limits)
        await _use(engine, engine.catalog.library)
        for channel_id in engine.configuration.objects.deployments():
            async with engine.changing[channel_id]:
                deployment = engine.configuration.objects.deployment(channel_id)
                if deployment and engine.running.plan_of(channel_id):
                    await engine.running.deploy(engine.plan_of(deployment))


async def _use(engine: Engine, library: Library) -> None:
    engine.resources.use(engine.environment(library))
    await engine.running.use(engine.resources.environment)
