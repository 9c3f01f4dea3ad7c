"""Tells how a live channel is doing."""

import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

from quayline.documents.nodes import SOURCE
from quayline.errors import UnavailableError
from quayline.pipeline.failures import EXPLANATIONS, FailureKind
from quayline.runtime.outbox import Outbox, OutboxState
from quayline.runtime.status import Activity, DestinationStatus, ErrorGroup, QueueDepths
from quayline.storage.queues import Queues


class Meter:
    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._readings = deque([self._reading()])

    def note(self) -> None:
        """Rates are over about the last minute of these."""
        self._readings.append(self._reading())
        while self._readings[-1][0] - self._readings[0][0] > 60:
            self._readings.popleft()

    async def activity(self, outboxes: Mapping[str, Outbox]) -> Activity:
        counts = self._queues.counts
        seconds, received, delivered = (
            now - then for now, then in zip(self._reading(), self._readings[0], strict=True)
        )
        inbound = counts.unrouted
        nodes = dict.fromkeys([*outboxes, *+counts.waiting])
        return Activity(
            queues=QueueDepths(
                inbound=inbound, outbound=counts.waiting.total(), error=counts.errors.total()
            ),
            oldest_inbound_seconds=await self._age(SOURCE) if inbound else None,
            received=counts.received,
            discarded=counts.discarded,
            pruned=counts.pruned,
            received_per_second=round(max(received, 0) / max(seconds, 1), 2),
            delivered_per_second=round(max(delivered, 0) / max(seconds, 1), 2),
            destinations=tuple(
                [await self._destination(node, outboxes.get(node)) for node in nodes]
            ),
            errors=tuple(
                ErrorGroup(
                    kind=kind, node=node, count=count, explanation=EXPLANATIONS[FailureKind(kind)]
                )
                for (kind, node), count in counts.errors.most_common()
            ),
        )

    def _reading(self) -> tuple[float, int, int]:
        counts = self._queues.counts
        return time.monotonic(), counts.received, counts.queued.total() - counts.waiting.total()

    async def _destination(self, node: str, outbox: Outbox | None) -> DestinationStatus:
        counts = self._queues.counts
        state, reason = _state_of(outbox)
        held_keys = 0
        if counts.waiting[node]:
            with suppress(UnavailableError):
                held_keys = len(await self._queues.held_outputs(node))
        return DestinationStatus(
            node=node,
            state=state,
            waiting=counts.waiting[node],
            delivered=counts.queued[node] - counts.waiting[node],
            attempts=outbox.attempts if outbox else 0,
            held_keys=held_keys,
            reason=reason,
            oldest_seconds=await self._age(node) if counts.waiting[node] else None,
        )

    async def _age(self, node: str) -> float | None:
        with suppress(UnavailableError):
            if since := await self._queues.oldest(node):
                return round(time.time() - since, 1)
        return None


def _state_of(outbox: Outbox | None) -> tuple[str, str | None]:
    if outbox is None:
        return "stopped", "the deployed revision has no such destination"
    if outbox.state is OutboxState.HELD:
        return "held", f"{outbox.rejections} rejected in a row; resume resends them, skip goes on"
    if outbox.state is OutboxState.RUNNING and not outbox.chore.running:
        return "stopped", None
    return "retrying" if outbox.chore.fault else outbox.state.value, outbox.chore.fault
