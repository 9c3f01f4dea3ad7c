"""Takes a channel's inbound messages, in order, through its graph and into its queues."""

import asyncio
from collections import Counter
from collections.abc import Callable
from itertools import takewhile

from quayline.documents.nodes import SOURCE
from quayline.pipeline.failures import Failure, FailureKind
from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.pipeline.plan import Plan
from quayline.runtime.chore import Chore
from quayline.runtime.runners import RunnerDiedError, Runners
from quayline.storage.queues import Queues

# A runner can be killed from outside, so one death does not prove that its message is to blame.
_DEATHS_TO_BLAME = 3


class Router:
    def __init__(
        self, plan: Plan, queues: Queues, runners: Runners, on_queued: Callable[[], None]
    ) -> None:
        self.plan = plan
        self.between_batches = asyncio.Lock()
        self.chore = Chore(f"channel {plan.channel.id}", self._route_batch)
        self._queues = queues
        self._runners = runners
        self._on_queued = on_queued
        self._deaths: Counter[int] = Counter()
        self._blamed: dict[int, Failure] = {}
        self._unrecorded: tuple[list[Outcome], str] | None = None

    def unrecorded_for(self, node: str) -> int:
        outcomes = self._unrecorded[0] if self._unrecorded else []
        return sum(output.node == node for each in outcomes for output in each.outputs)

    async def _route_batch(self) -> bool:
        if not self._queues.counts.inbound:
            return False
        async with self.between_batches:
            # After a full disk only the commit is tried again, so that scripts do not run twice.
            if self._unrecorded is None:
                outcomes = await self._run(await self._queues.next_inbound())
                self._unrecorded = outcomes, self.plan.revision
            await self._queues.record(*self._unrecorded)
            self._unrecorded = None
        self._on_queued()
        return bool(self._queues.counts.inbound)

    async def _run(self, batch: list[Incoming]) -> list[Outcome]:
        if failure := self._blamed.pop(batch[0].id, None):
            path = list(dict.fromkeys([SOURCE, failure.facts.node]))
            return [Outcome(batch[0].id, path, failures=[failure])]
        if self._blamed:
            batch = list(takewhile(lambda incoming: incoming.id not in self._blamed, batch))
        try:
            outcomes: list[Outcome] = await self._runners.call(self.plan, "run_batch", batch)
        except RunnerDiedError as death:
            self._deaths[death.message_id] += 1
            overdue = death.failure.facts.kind is FailureKind.TIMEOUT
            if overdue or self._deaths[death.message_id] == _DEATHS_TO_BLAME:
                del self._deaths[death.message_id]
                self._blamed[death.message_id] = death.failure
            return []
        return outcomes
