"""Runs replays from the supervisor, each in runners of its own, and keeps their reports a while."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, field
from enum import StrEnum

from quayline.errors import QuaylineError, RunInProgressError
from quayline.pipeline.plan import Plan
from quayline.runtime.replay.permission import Calls
from quayline.runtime.replay.rounds import ReplayHost, Rounds
from quayline.runtime.replay.selection import latest, read_ahead, received
from quayline.runtime.replay.tally import Tally
from quayline.runtime.resources import Resources
from quayline.runtime.search import ChannelSearch
from quayline.runtime.trial_host import Overlay, TrialHost
from quayline.runtime.workers import Workers

log = logging.getLogger(__name__)

MOST_RUNNING = 2
ABANDONED_SECONDS = 5 * 60
UNUSED_SECONDS = 60 * 60
_MOST_KEPT = 10


class ReplayStatus(StrEnum):
    RUNNING = "running"
    DONE = "done"
    CANCELLED = "cancelled"
    STOPPED = "stopped"


@dataclass(kw_only=True, repr=False)
class Replay:
    owner: str
    plans: tuple[Plan, Plan]
    """The deployed revision and the saved one."""
    last: int
    calls: Calls
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    status: ReplayStatus = ReplayStatus.RUNNING
    stop_reason: str | None = None
    total: int = 0
    tally: Tally = field(default_factory=Tally)
    used_at: float = 0
    task: asyncio.Task[None] | None = None

    @property
    def channel_id(self) -> str:
        return self.plans[0].channel.id

    def cancel(self) -> None:
        if self.task and self.status is ReplayStatus.RUNNING:
            self.status = ReplayStatus.CANCELLED
            self.task.cancel()

    def stop(self, reason: str) -> None:
        self.status, self.stop_reason = ReplayStatus.STOPPED, reason

    async def wait(self, seconds: float) -> None:
        if self.task:
            await asyncio.wait([self.task], timeout=seconds)


class Replays:
    def __init__(
        self, resources: Resources, workers: Workers, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._resources = resources
        self.workers = workers
        self._clock = clock
        self._replays: dict[str, Replay] = {}

    def find(self, replay_id: str) -> Replay | None:
        if replay := self._replays.get(replay_id):
            replay.used_at = self._clock()
        return replay

    def start(self, replay: Replay, messages: AbstractAsyncContextManager[ChannelSearch]) -> None:
        """It takes the place of any that its owner has running on the channel."""
        for each in self._replays.values():
            if (each.owner, each.channel_id) == (replay.owner, replay.channel_id):
                each.cancel()
        ended = [each for each in self._replays.values() if each.status is not ReplayStatus.RUNNING]
        if len(self._replays) - len(ended) >= MOST_RUNNING:
            cause = f"{MOST_RUNNING} replays are running, and more would slow the live channels"
            raise RunInProgressError(cause, remedy="try again when one has ended")
        for each in ended[:-_MOST_KEPT]:
            del self._replays[each.id]
        self._replays[replay.id], replay.used_at = replay, self._clock()
        replay.task = asyncio.create_task(self._run(replay, messages))

    def cancel_all_of(self, owner_prefix: str) -> None:
        for replay in self._replays.values():
            if replay.owner.startswith(owner_prefix):
                replay.cancel()

    def expire(self) -> None:
        for replay in list(self._replays.values()):
            unused = self._clock() - replay.used_at
            if unused > ABANDONED_SECONDS:
                replay.cancel()
            if unused > UNUSED_SECONDS:
                del self._replays[replay.id]

    async def close(self) -> None:
        for replay in list(self._replays.values()):
            replay.cancel()
            await replay.wait(5)

    async def _run(
        self, replay: Replay, messages: AbstractAsyncContextManager[ChannelSearch]
    ) -> None:
        hosts = [
            TrialHost(
                plan, self._resources, Overlay(channel_id=replay.channel_id, workers=self.workers)
            )
            for plan in replay.plans
        ]
        try:
            async with messages as search:
                replay.total = len(ids := await latest(search, replay.last))
                stored = received(search, ids, replay.plans, replay.tally)
                host = ReplayHost(hosts, replay.calls)
                rounds = Rounds(replay.plans, host, replay.tally, replay.total)
                async with aclosing(rounds), aclosing(read_ahead(stored)) as batches:
                    async for batch in batches:
                        await rounds.compare(batch)
            replay.status = ReplayStatus.DONE
        except QuaylineError as error:
            replay.stop(str(error))
        except Exception:
            log.exception("a replay of channel %s failed", replay.channel_id)
            replay.stop("the engine failed; see its log")
