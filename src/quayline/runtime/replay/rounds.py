"""Takes a replay's batches to its runners, and adds up what they find.

A message that writes to no cache does not depend on another that writes to none. So later shares
of a batch run ahead on spare runners, until one is found to depend on its turn. That share is
thrown away, and one runner does all the rest. The report is the same either way.
"""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from quayline.errors import ForbiddenError, LimitError, QuaylineError
from quayline.pipeline.plan import Plan
from quayline.records import Records
from quayline.runtime.replay.permission import Calls, only_reads, require_allowed
from quayline.runtime.replay.replayer import MOST_GROUPS, Job, Stage, Trip
from quayline.runtime.replay.tally import Tally
from quayline.runtime.runners import Deaths, RunnerDiedError, Runners, most_sharing
from quayline.runtime.trial_host import TrialHost
from quayline.storage.stored_messages import Received

MOST_BLAMED = 10
MOST_FOR_ONE_RUNNER = 1000
"""Another runner costs memory and time to start, which so few messages do not repay."""
_READS = ("variable", "channel_cache", "channel_cache_keys", "shared_cache", "check_channel")


@dataclass
class ReplayHost:
    """Answers the runners. Only a call that the person allowed can write through here."""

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


class Rounds:
    def __init__(
        self, plans: tuple[Plan, Plan], host: ReplayHost, tally: Tally, total: int
    ) -> None:
        deployed, saved = (plan.without_connectors() for plan in plans)
        self._job = Job((deployed, saved), {}, tally.groups)
        self._host = host
        self._tally = tally
        self._deaths = Deaths()
        self._has_written = False
        # A share that is thrown away must not have made an outside call.
        may_share = host.calls == "none" and total > MOST_FOR_ONE_RUNNER
        self._own, *self._spare = (Runners() for _ in range(most_sharing() if may_share else 1))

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
        await self._stop_sharing()
        await self._own.close()

    async def _in_turn(self, share: Sequence[Received]) -> None:
        while share:
            try:
                trip = await self._trip(self._own, share)
            except RunnerDiedError as death:
                self._blame(death)
                continue
            self._tally.add(trip.tally)
            self._has_written |= trip.has_written
            share = share[trip.taken :]
            _check_limits(self._job, trip)

    async def _ahead(self, runners: Runners, share: Sequence[Received]) -> Tally | None:
        """None if it must run in its turn, where a failure is also dealt with."""
        found = Tally()
        while share:
            try:
                trip = await self._trip(runners, share)
            except (RunnerDiedError, QuaylineError):
                return None
            if trip.has_written or trip.is_full:
                return None
            found.add(trip.tally)
            share = share[trip.taken :]
        return found

    async def _trip(self, runners: Runners, share: Sequence[Received]) -> Trip:
        job, batch = self._job, Records(share)
        trip: Trip = await runners.call(job.plans[0], "replay", job, batch, host=self._host)
        return trip

    def _fits(self, found: Tally) -> bool:
        """Which groups are too many depends on which were found first."""
        return len(self._tally.groups.keys() | found.groups.keys()) <= MOST_GROUPS

    def _blame(self, death: RunnerDiedError) -> None:
        if self._host.may_have_written:
            raise _too_risky(death) from None
        if self._deaths.blame_message(death):
            blamed = {**self._job.blamed, Stage.of(death.message_id): death.failure}
            self._job = self._job._replace(blamed=blamed)

    async def _stop_sharing(self) -> None:
        while self._spare:
            await self._spare.pop().close()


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
