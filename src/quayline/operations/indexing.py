"""Keeps each channel's search index up to date, while its feed leaves time for that."""

import asyncio
import logging
from typing import TYPE_CHECKING

from quayline.errors import QuaylineError, UnavailableError

if TYPE_CHECKING:
    from quayline.operations.engine import Engine

log = logging.getLogger(__name__)

_ROUND_SECONDS = 60
_SECONDS_FOR_CHANNEL = 10
_BUSY_PER_SECOND = 500


async def keep_indexing(engine: "Engine") -> None:
    """A channel is left alone while its file has not changed. A search never needs this to run."""
    finished: dict[str, object] = {}
    while True:
        await asyncio.sleep(_ROUND_SECONDS)
        try:
            activities = await engine.workers.activity(list(engine.configuration.objects.states()))
        except UnavailableError:  # the database is away
            continue
        if sum(each.received_per_second for each in activities.values()) > _BUSY_PER_SECOND:
            continue
        for channel_id, activity in activities.items():
            plan = engine.workers.plan_of(channel_id)
            state = (plan and plan.key, activity.received, activity.pruned)
            if plan is None or not activity.received or finished.get(channel_id) == state:
                continue
            try:
                async with engine.searches.of(plan) as search:
                    finished[channel_id] = await search.catch_up(_SECONDS_FOR_CHANNEL) and state
            except QuaylineError as error:
                finished[channel_id] = state
                log.warning("channel %s cannot be indexed: %s", channel_id, error.cause)
