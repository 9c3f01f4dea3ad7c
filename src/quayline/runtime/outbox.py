"""Delivers one destination's queue in order, and decides what each result means."""

import logging
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from typing import Any

from quayline.connectors.base import Delivered, Destination, Outgoing, Rejected, Transient
from quayline.errors import QuaylineError, UnavailableError
from quayline.expressions.tags import Escape, Template
from quayline.formats import Format
from quayline.pipeline.failures import Facts, Failure, FailureKind, storable
from quayline.pipeline.plan import Plan
from quayline.pipeline.tag_values import TagValues
from quayline.runtime.chore import Chore
from quayline.storage.queues import Queued, Queues

log = logging.getLogger(__name__)

_REJECTIONS_TO_HOLD = 5
_LONGEST_RESPONSE_KEPT = 16 * 1024 * 1024


class OutboxState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    HELD = "held"


class Outbox:
    """Its state changes only while its chore is stopped, or from within that chore."""

    def __init__(self, plan: Plan, node: str, queues: Queues, data_folder: Path) -> None:
        self.plan = plan
        self.node = node
        self.state = OutboxState.RUNNING
        self.attempts = 0
        """On the message at the head."""
        self.chore = Chore(f"destination {node} of channel {plan.channel.id}", self._deliver_batch)
        self._queues = queues
        self._data_folder = data_folder
        self._destination: Destination | None = None
        self._encoding: str | None = None
        self._rejected_in_a_row: list[int] = []
        self._unsettled: tuple[Queued, bytes, Failure | None] | None = None

    async def load(self) -> None:
        stored = await self._queues.state(self.node)
        self.state = OutboxState(stored.get("state", OutboxState.RUNNING))
        self._rejected_in_a_row = stored.get("rejected", [])

    async def stop(self) -> None:
        await self.chore.stop()
        if destination := self._destination:
            self._destination = None
            await destination.close()

    async def pause(self) -> None:
        await self._change(OutboxState.PAUSED, self._rejected_in_a_row, requeue=[])

    async def resume(self) -> None:
        """After a hold, the rejected messages go first: the receiver was probably at fault."""
        held = len(self._rejected_in_a_row) >= _REJECTIONS_TO_HOLD
        await self._change(OutboxState.RUNNING, [], requeue=self._rejected_in_a_row * held)

    async def skip(self) -> None:
        """Move past the head or, after a hold, past the rejected ones. Both stay as errors."""
        if self.state is OutboxState.HELD:
            await self._change(OutboxState.RUNNING, [], requeue=[])
        elif not self._unsettled and (batch := await self._queues.next_outbound(self.node)):
            await self._settle(
                batch[0], b"", Failure(Facts(kind=FailureKind.SKIPPED, node=self.node))
            )

    async def _change(self, state: OutboxState, rejected: list[int], requeue: list[int]) -> None:
        await self._queues.requeue(self.node, requeue, {"state": state, "rejected": rejected})
        await self._queues.file.sync()
        self.state, self._rejected_in_a_row = state, rejected

    async def _deliver_batch(self) -> bool:
        if self._unsettled:  # a full disk kept its mark out, and it must not be sent again
            await self._settle(*self._unsettled)
        waiting = self._queues.counts.waiting
        if self.state is not OutboxState.RUNNING or not waiting[self.node]:
            return False
        for queued in await self._queues.next_outbound(self.node):
            if self.chore.stopping or self.state is not OutboxState.RUNNING:
                break
            self._unsettled = queued, *await self._send(queued)
            await self._settle(*self._unsettled)
            self.chore.made_progress()
        return bool(waiting[self.node])

    async def _send(self, queued: Queued) -> tuple[bytes, Failure | None]:
        if self._destination is None:
            node = self.plan.channel.destinations[self.node]
            self._destination, self._encoding = (
                node.connector.open(self._data_folder),
                node.encoding,
            )
        outgoing = Outgoing(
            queued.body, self._format_of(queued), queued.id, partial(self._fill, queued)
        )
        self.attempts += 1
        try:
            result = await self._destination.send(outgoing)
        except UnavailableError:
            raise
        except QuaylineError as error:
            return b"", Failure.of(error, self.node)
        match result:
            case Delivered(response):
                return response, None
            case Transient(cause):
                raise UnavailableError(cause)
            case Rejected(response, ack_code, error_code):
                kind = FailureKind.REJECTED
                facts = Facts(kind=kind, node=self.node, ack_code=ack_code, error_code=error_code)
                return response, Failure(facts, storable(response.decode(errors="replace")))

    async def _settle(self, queued: Queued, response: bytes, failure: Failure | None) -> None:
        rejected, state = self._rejected_in_a_row, self.state
        if failure is None:
            rejected = []
        elif failure.facts.kind is FailureKind.REJECTED:
            rejected = [*rejected, queued.id]
            state = OutboxState.HELD if len(rejected) >= _REJECTIONS_TO_HOLD else state
        changes: dict[str, Any] = {}
        if rejected != self._rejected_in_a_row:
            changes = {"state": state, "rejected": rejected}
        response = response[:_LONGEST_RESPONSE_KEPT]
        await self._queues.settle(self.node, queued, self.attempts, response, failure, changes)
        if state is not self.state:
            name = f"destination {self.node} of channel {self.plan.channel.id}"
            log.error("%s is held: %d rejections came in a row", name, len(rejected))
        self._rejected_in_a_row, self.state = rejected, state
        self._unsettled, self.attempts = None, 0

    async def _fill(self, queued: Queued, template: Template, escape: Escape) -> str:
        """Tags are filled at delivery, so that mending a path also mends the messages that wait."""
        received, metadata = await self._queues.received(queued.message_id)
        values = TagValues(
            self.plan.channel.id,
            queued.message_id,
            source=cache(lambda: self.plan.format.parse(received)),
            message=cache(lambda: self._format_of(queued).parse(queued.body)),
            metadata=lambda: metadata,
        )
        return template.fill(values, escape)

    def _format_of(self, queued: Queued) -> Format[Any]:
        return self.plan.format_named(queued.format, self._encoding)
