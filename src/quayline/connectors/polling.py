"""The loop of a source that looks for messages at an interval, or at a cron string's times."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from quayline.connectors.base import Cron, Inbox, Seconds, SourceSettings
from quayline.errors import QuaylineError, UnavailableError

log = logging.getLogger(__name__)

LONGEST_NAP = 30
"""The clock can be set, and a machine can sleep, so it is read again this often."""
_SECONDS_TO_FINISH = 10
_SECONDS_TO_RETRY = 10


@dataclass(frozen=True, kw_only=True)
class PollSettings(SourceSettings):
    poll_seconds: Seconds = 1
    """How often to look."""
    cron: Cron | None = None
    """In place of pollSeconds: when to look, in the server's time zone."""


class Polling:
    """A `Source`. `poll` gives a fault to show, if any, and should end soon once `stopping`."""

    keeps_its_place = False
    """A second poll then takes only what the first left, so one that a stop cut short is owed."""

    def __init__(
        self, settings: PollSettings, inbox: Inbox, poll: Callable[[], Awaitable[str | None]]
    ) -> None:
        self.stopping = asyncio.Event()
        self._settings = settings
        self._inbox = inbox
        self._poll = poll
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._poll_until_stopped())

    async def stop(self) -> None:
        self.stopping.set()
        if self._task:
            await asyncio.wait([self._task], timeout=_SECONDS_TO_FINISH)
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _poll_until_stopped(self) -> None:
        if cron := self._settings.cron:
            await self._poll_at_times(cron)
        while not self.stopping.is_set():
            await self._poll_once()
            await self._sleep_until(time.time() + self._settings.poll_seconds)

    async def _poll_at_times(self, cron: str) -> None:
        due = await self._due(cron, None)
        while await self._sleep_until(due):
            if await self._poll_once():  # a daily poll that meets an outage must not wait a day
                due = time.time() + _SECONDS_TO_RETRY
            elif not (self.keeps_its_place and self.stopping.is_set()):
                due = await self._due(cron, due)

    async def _due(self, cron: str, done: float | None) -> float:
        while True:
            with suppress(UnavailableError):
                return await self._inbox.due(cron, done)
            if not await self._sleep_until(time.time() + 1):
                return math.inf

    async def _poll_once(self) -> bool:
        try:
            self._inbox.report(await self._poll())
        except QuaylineError as error:
            self._inbox.report(error.cause)
            return error.code == "unavailable"
        except Exception:
            log.exception("channel %s failed to poll", self._inbox.channel_id)
            self._inbox.report("polling failed; see the engine's log")
        return False

    async def _sleep_until(self, due: float) -> bool:
        """Whether the time came before a stop did."""
        while not self.stopping.is_set() and (left := due - time.time()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), min(left, LONGEST_NAP))
        return not self.stopping.is_set()
