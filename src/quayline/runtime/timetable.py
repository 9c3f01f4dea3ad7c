"""Remembers how far a channel's cron jobs have got, so that no restart or takeover loses a run."""

import time
from collections.abc import Collection

from quayline.documents.channel import Channel
from quayline.expressions.cron import first_after
from quayline.storage.queues import Queues

Job = tuple[str, str]
"""A scheduled script's id or `POLLING`, and its cron string."""

POLLING = "@source"
_STATE = "@@cron"
_MOST_CLOCKS_DIFFER = 60


def jobs_of(channel: Channel) -> set[Job]:
    jobs = {(script.id, script.cron or "") for script in channel.scheduled("cron")}
    cron = getattr(channel.source.connector, "cron", None)
    return jobs | {(POLLING, cron)} if cron else jobs


class Timetable:
    def __init__(self, queues: Queues) -> None:
        self._queues = queues

    async def due(self, job: Job, done: float | None = None) -> float:
        """When to run next, which is in the past if a run was missed. `done` has just been run."""
        if done is None:
            until = (await self._queues.state(_STATE)).get(" ".join(job))
            # A node whose clock is ahead of ours may have made the run that is due next.
            if until and until < time.time() + _MOST_CLOCKS_DIFFER:
                return first_after(job[1], until)
        until = max(time.time(), done or 0)
        await self._queues.set_state(_STATE, {" ".join(job): until})
        return first_after(job[1], until)

    async def begin_afresh(self, jobs: Collection[Job]) -> None:
        """They were not meant to run until now, so nothing is made up."""
        if jobs:
            await self._queues.set_state(_STATE, {" ".join(job): time.time() for job in jobs})
