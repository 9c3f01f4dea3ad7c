"""Takes a replay's batches to its runners, and adds up what they find.

A message that writes to no cache does not depend on another that writes to none. So later shares
of a batch run ahead on spare runners, until one is found to depend on its turn. That share is
thrown away, and one runner does all the rest. The report is the same either way.
"""

import asyncio
import math
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any

from quayline.errors import ForbiddenError, LimitError, QuaylineError
from quayline.pipeline.failures import Failure
from quayline.pipeline.plan import Plan
from quayline.records import Records
from quayline.runtime.replay.permission import Calls, only_reads, require_allowed
from quayline.runtime.replay.replayer import LONGEST_EXAMPLE, MOST_GROUPS, Job, Stage, Trip
from quayline.runtime.replay.tally import Tally
from quayline.runtime.runners import Deaths, RunnerDiedError, Runners, most_sharing
from quayline.runtime.trial_host import TrialHost
from quayline.scripting.overlay import CacheOverlay
from quayline.storage.stored_messages import Received

MOST_BLAMED = 10
MOST_FOR_ONE_RUNNER = 1000
"""Another runner costs memory and time to start, which so few messages do not repay."""
_CHARACTERS_OF_EXAMPLES = 4_000_000
_READS = ("variable", "channel_cache", "channel_cache_keys", "shared_cache", "check_channel")


@dataclass
class ReplayHost:
    """Answers the runners. Only a call that the person allowed can write through here."""

    hosts: list[TrialHost]
    calls: Calls
    is_waiting: bool = False
    may_have_written: bool = False
    writes: list[CacheOverlay] = field(default_factory=lambda: [CacheOverlay(), CacheOverlay()])
    """What each revision has written to its caches, kept here because a runner can die."""

    async def earlier_writes(self) -> list[CacheOverlay]:
        return self.writes

    async def answer(self, side: int, method: str, *arguments: Any) -> Any:
        if method in ("query", "call"):
            connection, question = arguments
            require_allowed(self.calls, connection, question)
            self.may_have_written |= not only_reads(question)
        elif method not in (*_READS, "read_file"):
            raise ForbiddenError("a replay changes nothing")
        return await getattr(self.hosts[side], method)(*arguments)


class Rounds:
    def __init__(
        self, plans: tuple[Plan, Plan], host: ReplayHost, tally: Tally, total: int
    ) -> None:
        self._plans = plans[0].without_connectors(), plans[1].without_connectors()
        self._host = host
        self._tally = tally
        self._deaths = Deaths()
        self._blamed: dict[Stage, Failure] = {}
        self._has_started = self._has_written = False
        self._own, self._spare, self._closing_spare = Runners(), list[Runners](), AsyncExitStack()
        # A share that is thrown away must not have made an outside call.
        if host.calls is Calls.NONE and total > MOST_FOR_ONE_RUNNER:
            self._spare = [Runners() for _ in range(most_sharing() - 1)]
        for runners in self._spare:
            self._closing_spare.push_async_callback(runners.close)

    async def compare(self, batch: Sequence[Received]) -> None:
        size = math.ceil(len(batch) / (1 + len(self._spare))) or 1
        later = [batch[at : at + size] for at in range(size, len(batch), size)]
        ahead = list(map(asyncio.create_task, map(self._ahead, self._spare, later)))
        done = size
        try:
            await self._in_turn(batch[:size])
            for task in ahead:
                if self._has_written or not (found := await task) or not self._fits(found):
                    break
                self._tally.add(found)
                done += size
        finally:
            for task in ahead:
                task.cancel()
        if self._has_written or done < len(batch):
            await self._stop_sharing()
            await self._in_turn(batch[done:])

    async def aclose(self) -> None:
        try:
            await self._stop_sharing()
        finally:
            await self._own.close()

    async def _in_turn(self, share: Sequence[Received]) -> None:
        while share:
            try:
                trip = await self._trip(self._own, self._job, share)
            except RunnerDiedError as death:
                self._blame(death)
                continue
            self._tally.add(trip.tally)
            self._has_started, self._has_written = True, self._has_written or trip.has_written
            for kept, later in zip(self._host.writes, trip.writes, strict=True):
                kept.update(later)
            share = share[trip.taken :]
            self._check_limits(trip)

    async def _ahead(self, runners: Runners, share: Sequence[Received]) -> Tally | None:
        """None if it must run in its turn, where a failure is also dealt with."""
        found = Tally()
        while share:
            try:
                trip = await self._trip(runners, self._job._replace(is_first=False), share)
            except (RunnerDiedError, QuaylineError):
                return None
            found.add(trip.tally)
            if trip.has_written or trip.is_full or not self._fits(found):
                return None
            share = share[trip.taken :]
        return found

    async def _trip(self, runners: Runners, job: Job, share: Sequence[Received]) -> Trip:
        plan, batch = self._plans[0], Records(share)
        trip: Trip = await runners.call(plan, "replay", job, batch, host=self._host)
        return trip

    @property
    def _job(self) -> Job:
        room = _CHARACTERS_OF_EXAMPLES - self._tally.example_characters
        return Job(self._plans, self._blamed, self._tally.groups, room, not self._has_started)

    def _fits(self, found: Tally) -> bool:
        """At a limit, what the report leaves out depends on what was found first."""
        groups = self._tally.groups.keys() | found.groups.keys()
        room = self._job.room - found.example_characters
        return len(groups) <= MOST_GROUPS and room >= LONGEST_EXAMPLE

    def _blame(self, death: RunnerDiedError) -> None:
        if self._host.may_have_written:
            raise _too_risky(death) from None
        if self._deaths.blame_message(death):
            self._blamed[Stage.of(death.message_id)] = death.failure

    def _check_limits(self, trip: Trip) -> None:
        if len(self._job.blamed_ids) >= MOST_BLAMED:
            cause = f"a script ran out of time or crashed on {MOST_BLAMED} messages"
            raise LimitError(cause, remedy="mend it, and replay again")
        if trip.is_full:
            cause = "the cache values that the replay has read and written fill its memory"
            raise LimitError(cause, remedy="replay fewer messages")

    async def _stop_sharing(self) -> None:
        self._spare = []
        await self._closing_spare.aclose()


def _too_risky(death: RunnerDiedError) -> LimitError:
    """A new runner would go over the same messages, and make their calls once more."""
    cause = (
        f"a script ran out of time or crashed at {death.failure.facts.node}, "
        "and going on would repeat calls that may write"
    )
    return LimitError(cause, remedy="mend it, and replay again")
