"""Runs replays from the supervisor, each in its own runner, and keeps their reports a while."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from quayline.errors import ForbiddenError, LimitError, QuaylineError, RunInProgressError
from quayline.pipeline.plan import Plan
from quayline.runtime.replay.permission import Calls, only_reads, require_allowed
from quayline.runtime.replay.replayer import Job, Stage, Trip
from quayline.runtime.replay.selection import latest, read_ahead, received
from quayline.runtime.replay.tally import Tally
from quayline.runtime.resources import Resources
from quayline.runtime.runners import Deaths, RunnerDiedError, Runners
from quayline.runtime.search import ChannelSearch
from quayline.runtime.trial_host import Overlay, TrialHost
from quayline.runtime.workers import Workers
from quayline.storage.stored_messages import Received

log = logging.getLogger(__name__)

MOST_RUNNING = 2
MOST_BLAMED = 10
ABANDONED_SECONDS = 5 * 60
UNUSED_SECONDS = 60 * 60
_MOST_KEPT = 10
_READS = ("variable", "channel_cache", "channel_cache_keys", "shared_cache", "check_channel")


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
        runners = Runners()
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
                async with aclosing(read_ahead(stored)) as batches:
                    await _compare(replay, batches, runners, _Host(hosts, replay.calls))
            replay.status = ReplayStatus.DONE
        except QuaylineError as error:
            replay.stop(str(error))
        except Exception:
            log.exception("a replay of channel %s failed", replay.channel_id)
            replay.stop("the engine failed; see its log")
        finally:
            await runners.close()


@dataclass
class _Host:
    """Answers the runner. Only a call that the person allowed can write through here."""

    hosts: list[TrialHost]
    calls: Calls
    is_waiting: bool = False
    may_have_written: bool = False

    async def answer(self, side: int, method: str, *arguments: Any) -> Any:
        if method in ("query", "call"):
            connection, question = arguments
            require_allowed(self.calls, connection, question)
            self.may_have_written |= not only_reads(question)
        elif method not in (*_READS, "read_file"):
            raise ForbiddenError("a replay changes nothing")
        return await getattr(self.hosts[side], method)(*arguments)


async def _compare(
    replay: Replay, batches: AsyncIterator[list[Received]], runners: Runners, host: _Host
) -> None:
    deployed, saved = (plan.without_connectors() for plan in replay.plans)
    job, deaths = Job((deployed, saved), {}), Deaths()
    async for whole in batches:
        batch = whole
        while batch:
            try:
                trip: Trip = await runners.call(replay.plans[0], "replay", job, batch, host=host)
            except RunnerDiedError as death:
                if host.may_have_written:
                    raise _too_risky(death) from None
                if deaths.blame_message(death):
                    job = job._replace(
                        blamed={**job.blamed, Stage.of(death.message_id): death.failure}
                    )
                continue
            replay.tally.add(trip.tally)
            batch = batch[trip.taken :]
            _check_limits(job, trip)


def _too_risky(death: RunnerDiedError) -> LimitError:
    """A new runner would go over the same messages, and make their calls once more."""
    cause = (
        f"a script ran out of time or crashed at {death.failure.facts.node}, "
        "and going on would repeat calls that may write"
    )
    return LimitError(cause, remedy="mend it, and replay again")


def _check_limits(job: Job, trip: Trip) -> None:
    if len(job.blamed_ids) >= MOST_BLAMED:
        cause = f"a script ran out of time or crashed on {MOST_BLAMED} messages"
        raise LimitError(cause, remedy="mend it, and replay again")
    if trip.is_full:
        cause = "the cache values that the replay has read and written fill its memory"
        raise LimitError(cause, remedy="replay fewer messages")
