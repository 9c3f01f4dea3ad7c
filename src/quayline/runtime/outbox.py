"""Delivers one destination's queue in order, and decides what each result means."""

import logging
from enum import StrEnum
from functools import partial
from typing import Any

from quayline.connectors.base import Delivered, Destination, Outgoing, Rejected, Transient
from quayline.connectors.channel import ChannelDestinationSettings
from quayline.content import storable
from quayline.documents.nodes import DestinationNode
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.outcomes import Outcome
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.chore import Chore
from quayline.runtime.runners import RunnerDiedError
from quayline.scripting.scope import Context
from quayline.storage.queues import Delivery, Queued
from quayline.storage.writes import HAND_OVER

log = logging.getLogger(__name__)

_REJECTIONS_TO_HOLD = 5
_LONGEST_RESPONSE_KEPT = 16 * 1024 * 1024


class OutboxState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    HELD = "held"


class Outbox:
    """Its state changes only while its chore is stopped, or from within that chore."""

    def __init__(self, context: ChannelContext, node: str) -> None:
        self.node = node
        self.state = OutboxState.RUNNING
        self.attempts = 0
        """On the message at the head."""
        self.name = f"destination {node} of channel {context.channel_id}"
        self.chore = Chore(self.name, self._deliver_batch)
        self._context = context
        self._queues = context.queues
        self._destination: Destination | None = None
        self._rejected_in_a_row: list[int] = []
        self._unsettled: tuple[Queued, Delivery] | None = None

    @property
    def _settings(self) -> DestinationNode:
        if self.node.startswith(HAND_OVER):
            connector = ChannelDestinationSettings(type="channel", channel_id=self.node[1:])
            return DestinationNode(id=self.node, type="destination", connector=connector)
        return self._context.plan.channel.destinations[self.node]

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
            skipped = Failure(Facts(kind=FailureKind.SKIPPED, node=self.node))
            await self._settle(batch[0], Delivery(failure=skipped))

    async def _change(self, state: OutboxState, rejected: list[int], requeue: list[int]) -> None:
        await self._queues.requeue(self.node, requeue, {"state": state, "rejected": rejected})
        await self._queues.file.sync()
        self.state, self._rejected_in_a_row = state, rejected

    async def _deliver_batch(self) -> bool:
        if self._unsettled:  # it was sent, but its mark had to wait, and it must not be sent again
            await self._conclude(*self._unsettled)
        waiting = self._queues.counts.waiting
        if self.state is not OutboxState.RUNNING or not waiting[self.node]:
            return False
        for queued in await self._queues.next_outbound(self.node):
            if self.chore.stopping or self.state is not OutboxState.RUNNING:
                break
            self._unsettled = queued, await self._send(queued)
            await self._conclude(*self._unsettled)
            self.chore.made_progress()
        return bool(waiting[self.node])

    async def _send(self, queued: Queued) -> Delivery:
        if self._destination is None:
            self._destination = self._settings.connector.open(self._context)
        self.attempts += 1
        try:
            result = await self._destination.send(await self._outgoing(queued))
        except UnavailableError:
            raise
        except QuaylineError as error:
            return Delivery(failure=Failure.of(error, self.node))
        except RunnerDiedError as death:
            return Delivery(failure=death.failure)
        match result:
            case Delivered(response):
                return Delivery(response)
            case Transient(cause):
                raise UnavailableError(cause)
            case Rejected(response, ack_code, error_code):
                kind = FailureKind.REJECTED
                facts = Facts(kind=kind, node=self.node, ack_code=ack_code, error_code=error_code)
                return Delivery(
                    response, Failure(facts, storable(response.decode(errors="replace")))
                )

    async def _conclude(self, queued: Queued, delivery: Delivery) -> None:
        """The response script has the last word on whatever the receiver answered."""
        context, failure = self._context, delivery.failure
        answered = failure is None or failure.facts.kind is FailureKind.REJECTED
        if self._settings.response_script is None or not answered:
            await self._settle(queued, delivery)
            return
        incoming = await self._queues.incoming(queued.message_id)
        with context.host() as host:
            outcome = await host.run_aside(
                "run_response", incoming, queued.output, delivery.response
            )
            if outcome.resend:
                await self._queues.record_aside(outcome)
                self._unsettled = None
                raise UnavailableError("the response script asked for a resend")
            failure = next(iter(outcome.failures), None if outcome.discarded_by else failure)
            await self._settle(queued, Delivery(delivery.response, failure, outcome))
        context.wake()

    async def _settle(self, queued: Queued, delivery: Delivery) -> None:
        rejected, state, failure = self._rejected_in_a_row, self.state, delivery.failure
        if failure is None:
            rejected = []
        elif failure.facts.kind is FailureKind.REJECTED:
            rejected = [*rejected, queued.id]
            state = OutboxState.HELD if len(rejected) >= _REJECTIONS_TO_HOLD else state
        changes: dict[str, Any] = {}
        if rejected != self._rejected_in_a_row:
            changes = {"state": state, "rejected": rejected}
        if len(delivery.response) > _LONGEST_RESPONSE_KEPT:
            delivery = delivery._replace(response=delivery.response[:_LONGEST_RESPONSE_KEPT])
        await self._queues.settle(queued, delivery, self.attempts, changes)
        if state is not self.state:
            log.error("%s is held: %d rejections came in a row", self.name, len(rejected))
        self._rejected_in_a_row, self.state = rejected, state
        self._unsettled, self.attempts = None, 0
        if self._context.replies and self.node in self._context.plan.replying_destinations:
            changed = delivery.outcome.changes if delivery.outcome else ()
            told = Outcome(0, failures=[failure] if failure else [], changes=changed)
            self._context.replies.note(Context.of(queued.context).root or queued.message_id, told)

    async def _outgoing(self, queued: Queued) -> Outgoing:
        plan = self._context.plan
        values = dict(Context.of(queued.context).tags or ())
        # A deploy that mends a path also mends the messages that wait, whose tags may be new.
        if new := [tag for tag in plan.connector_tags.get(self.node, ()) if tag.name not in values]:
            incoming = await self._queues.incoming(queued.message_id)
            with self._context.host() as host:
                values |= await host.run("tag_values", incoming, queued.output, new)
        return Outgoing(
            queued.body,
            plan.format_named(queued.format, self._settings.encoding),
            queued.id,
            partial(self._context.tag_value, queued.message_id, values),
            self.node,
            queued.message_id,
            queued.queued_at,
        )
