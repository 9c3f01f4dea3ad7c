"""Works one destination's queue in order: spreads it over lanes, marks it, and holds it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import nullcontext
from enum import StrEnum
from itertools import starmap, takewhile
from typing import Any

from quayline.connectors.base import Batching
from quayline.connectors.channel import ChannelDestinationSettings
from quayline.documents.nodes import DestinationNode
from quayline.errors import InvalidError
from quayline.expressions.cron import first_after
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.order_keys import are_comparable
from quayline.pipeline.outcomes import Outcome
from quayline.runtime.channel_context import LARGEST_PARCEL, ChannelContext
from quayline.runtime.chore import Chore, seconds_asked
from quayline.runtime.lane import Lane
from quayline.runtime.schedule import Timer
from quayline.scripting.scope import Context
from quayline.storage.queues import BATCH_COUNT, Delivery, Queued
from quayline.storage.writes import HAND_OVER

log = logging.getLogger(__name__)

_REJECTIONS_TO_HOLD = 5
_REJECTIONS = (FailureKind.REJECTED, FailureKind.UNDELIVERED)
_LARGEST_BATCH = 1_000_000
_ROUND = 64
"""For each of many lanes. One that fails waits for the others to finish theirs."""


class OutboxState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    HELD = "held"


class Outbox:
    """Of the controls only `skip` breaks off a send, since the message would be sent twice."""

    def __init__(self, context: ChannelContext, node: str) -> None:
        self.node = node
        self.state = OutboxState.RUNNING
        self.name = f"destination {node} of channel {context.channel_id}"
        self.chore = Chore(self.name, self._deliver_some)
        self._context = context
        self._queues = context.queues
        self._lanes: dict[int, Lane] = {}
        self._rejected_in_a_row: list[int] = []
        self._marking = asyncio.Lock()
        self._timer: Timer | None = None
        self._batch_is_due = False
        self._rewinds_seen = 0
        self._round_is_over = False
        """The receiver has asked one lane to wait, which goes for all."""
        self._loads_seen = self._queues.loads

    @property
    def attempts(self) -> int:
        """On the message at the head."""
        return max((lane.attempts for lane in self._lanes.values()), default=0)

    @property
    def rejections(self) -> int:
        return len(self._rejected_in_a_row)

    async def load(self) -> None:
        stored = await self._queues.state(self.node)
        self.state = OutboxState(stored.get("state", OutboxState.RUNNING))
        self._rejected_in_a_row = stored.get("rejected", [])

    def start(self) -> None:
        batching = self._settings.connector.batching
        if batching and batching.cron and not self._timer:
            self._timer = Timer.from_now(self.name, batching.cron, self.send_now)
        self.chore.start()

    async def stop(self) -> None:
        await self.chore.stop()
        if timer := self._timer:
            self._timer = None
            await timer.stop()
        lanes, self._lanes = self._lanes.values(), {}
        await asyncio.gather(*(lane.close() for lane in lanes))

    async def send_now(self) -> None:
        """Ends a back-off. A batch leaves as it is."""
        self._batch_is_due = True
        self.chore.hurry()

    async def pause(self) -> None:
        await self._catch_up()
        async with self._marking:
            if self.state is OutboxState.RUNNING:  # a hold is ended by a choice: resume or skip
                await self._change(OutboxState.PAUSED, self._rejected_in_a_row, [], resend=False)

    async def resume(self) -> None:
        """After a hold, the rejected messages go first: the receiver was probably at fault."""
        await self._catch_up()
        async with self._marking:
            rejected = self._rejected_in_a_row if self.state is OutboxState.HELD else []
            if self.state is not OutboxState.PAUSED:
                rejected = [*{*rejected, *await self._queues.held_outputs(self.node)}]
            await self._change(OutboxState.RUNNING, [], rejected, resend=True)

    async def skip(self) -> None:
        """Move past the rejected messages that hold things up, or else past the head."""
        loads = await self._catch_up()
        async with self._marking:
            holding = await self._queues.held_outputs(self.node)
            if self.state is OutboxState.HELD or holding:
                state = OutboxState.RUNNING if self.state is OutboxState.HELD else self.state
                await self._change(state, [], holding, resend=False)
                return
        if not (head := await self._queues.waiting_ids(self.node, 1)):
            return
        was_running = self.chore.running
        await self.chore.stop()
        try:
            if await self._queues.waiting_ids(self.node, 1) != head:
                cause = "the first message left the queue meanwhile, so none was skipped"
                raise InvalidError(cause, remedy="look at the queue again")
            skipped = Delivery(failure=Failure(Facts(kind=FailureKind.SKIPPED, node=self.node)))
            queued = await self._queues.output(head[0])
            await self._mark([queued], skipped, self.attempts, {"batch": None}, loads)
            for lane in self._lanes.values():
                lane.forget(queued.id)
        finally:
            if was_running:
                self.chore.start()

    @property
    def _settings(self) -> DestinationNode:
        if self.node.startswith(HAND_OVER):
            connector = ChannelDestinationSettings(type="channel", channel_id=self.node[1:])
            return DestinationNode(id=self.node, type="destination", connector=connector)
        return self._context.plan.channel.destinations[self.node]

    @property
    def _may_send(self) -> bool:
        return self.state is OutboxState.RUNNING and not self.chore.stopping

    @property
    def _lane_count(self) -> int:
        channel = self._context.plan.channel
        return channel.lanes if channel.order_key and not self._is_hand_over else 1

    @property
    def _is_hand_over(self) -> bool:
        """The other channel remembers the last messages of one lane, and so knows a repeat."""
        return self._settings.connector.type == "channel"

    def _lane(self, number: int) -> Lane:
        if number not in self._lanes:
            self._lanes[number] = Lane(self._context, self._settings)
        return self._lanes[number]

    async def _change(
        self, state: OutboxState, rejected: list[int], released: list[int], *, resend: bool
    ) -> None:
        values = {"state": state, "rejected": rejected}
        await self._queues.release(self.node, released, values, resend=resend)
        self.state, self._rejected_in_a_row = state, rejected
        self.chore.fault = None  # it may be about a message that is no longer at the head
        self.chore.hurry()
        await self._queues.file.sync()

    async def _catch_up(self) -> int:
        """With what is stored, after the database was away. Gives the queues' `loads`."""
        await self._queues.recover()
        if (loads := self._queues.loads) != self._loads_seen:
            await self.load()
        return loads

    async def _deliver_some(self) -> bool:
        if (loads := await self._catch_up()) != self._loads_seen:
            self._loads_seen = loads
            for lane in self._lanes.values():
                lane.unsettled = None  # if it is still queued, it is sent again
        batching, lanes = self._settings.connector.batching, self._lane_count
        for number, lane in list(self._lanes.items()):
            if lane.unsettled:
                await self._settle(lane, {"batch": None} if batching else {})
            if number >= lanes:
                await self._lanes.pop(number).close()
        if not self._may_send or not self._queues.counts.waiting[self.node]:
            self._batch_is_due = False
            return False
        if batching:
            return await self._deliver_batch(batching)
        most = LARGEST_PARCEL if self._is_hand_over else max(BATCH_COUNT // lanes, _ROUND)
        waiting = await self._queues.next_outbound(self.node, lanes, most)
        self._rewinds_seen, self._round_is_over = self._queues.rewinds, False
        if lanes == 1:
            await self._deliver_in_order(self._lane(0), waiting)
        elif waiting:
            await self._deliver_side_by_side(waiting, lanes)
        return bool(waiting)

    async def _deliver_side_by_side(self, waiting: list[Queued], lanes: int) -> None:
        shares: dict[int, list[Queued]] = {}
        first = waiting[0].order_key
        for queued in takewhile(lambda each: are_comparable(each.order_key, first), waiting):
            shares.setdefault(queued.order_key % lanes, []).append(queued)
        failures: list[Exception] = []

        async def deliver(number: int, share: list[Queued]) -> None:
            try:
                await self._deliver_in_order(self._lane(number), share)
            except Exception as error:
                failures.append(error)
                self._round_is_over |= bool(seconds_asked(error))

        await asyncio.gather(*starmap(deliver, shares.items()))
        if failures:
            raise max(failures, key=seconds_asked)

    async def _deliver_in_order(self, lane: Lane, waiting: list[Queued]) -> None:
        if len(waiting) > 1 and self._is_hand_over and self._settings.response_script is None:
            await lane.send_together(waiting)
            await self._settle(lane, {})
            return
        for queued in waiting:
            is_outdated = self._rewinds_seen != self._queues.rewinds
            if is_outdated or self._round_is_over or not self._may_send:
                return
            await lane.send(queued)
            if (await self._settle(lane, {}, more_follow=queued is not waiting[-1])).holds_key:
                return  # some of the rest may have that key
            self.chore.made_progress()

    async def _deliver_batch(self, batching: Batching) -> bool:
        """A batch's bounds are stored before it is sent, so that a repeat has the same messages."""
        counts, lane = self._queues.counts, self._lane(0)
        bounds = (await self._queues.state(self.node)).get("batch")
        if bounds is None:
            most, waiting = batching.count or _LARGEST_BATCH, counts.waiting[self.node]
            if waiting < most and not (self._batch_is_due or await self._is_overdue(batching)):
                return False
            if await self._queues.awaits_rerun(self.node):
                return False
            bounds = min(waiting, most), counts.last_output
            self._batch_is_due &= waiting > most
            await self._queues.set_state(self.node, {"batch": bounds})
        if not (ids := await self._queues.waiting_ids(self.node, *bounds)):
            await self._queues.set_state(self.node, {"batch": None})  # they left one by one
            return True
        await lane.send_batch(ids)
        assert lane.unsettled
        sent = len(lane.unsettled[0])
        await self._settle(lane, {"batch": None})
        self._batch_is_due |= sent < len(ids)
        return True

    async def _is_overdue(self, batching: Batching) -> bool:
        """Its time may have come while the channel was stopped, or the destination paused."""
        if not (batching.cron and (since := await self._queues.oldest(self.node))):
            return False
        return first_after(batching.cron, since) <= time.time()

    async def _settle(
        self, lane: Lane, changes: dict[str, Any], *, more_follow: bool = False
    ) -> Delivery:
        assert lane.unsettled
        sent, has_script = lane.unsettled[0], self._settings.response_script is not None
        with self._context.host() if has_script else nullcontext() as host:
            delivery, loads = await lane.judge(host), self._loads_seen
            if has_script or delivery.failure or self._rejected_in_a_row:
                delivery = self._with_hold(delivery)
                await self._mark(sent, delivery, lane.attempts, changes, loads)
            else:  # it changes nothing that lanes share
                await self._queues.settle(
                    sent, delivery, lane.attempts, changes, loads, more_follow=more_follow
                )
        lane.unsettled, lane.attempts = None, 0
        if delivery.outcome:
            self._context.wake()
        return delivery

    def _with_hold(self, delivery: Delivery) -> Delivery:
        holds_key = _is_rejection(delivery) and self._settings.retry.on_reject == "holdKey"
        return delivery._replace(holds_key=holds_key)

    async def _mark(
        self,
        sent: Sequence[Queued],
        delivery: Delivery,
        attempts: int,
        changes: dict[str, Any],
        loads: int,
    ) -> None:
        async with self._marking:
            rejected, state = self._rejected_in_a_row, self.state
            if _is_rejection(delivery):
                rejected = [*rejected, *(each.id for each in sent)]
                settings = self._settings  # a batch cannot leave one key out
                holds_all = delivery.holds_key and settings.connector.batching
                most = 1 if settings.retry.on_reject == "hold" or holds_all else _REJECTIONS_TO_HOLD
                state = OutboxState.HELD if len(rejected) >= most else state
            elif delivery.failure is None and state is not OutboxState.HELD:
                rejected = []
            elif delivery.failure is None:
                # It was under way on another lane. To resend those of its key would reorder them.
                rejected = await self._queues.of_other_keys(rejected, sent[0].order_key)
            if rejected != self._rejected_in_a_row:
                changes = changes | {"state": state, "rejected": rejected}
            await self._queues.settle(sent, delivery, attempts, changes, loads)
            if state is not self.state:
                log.error("%s is held, with %d rejected in a row", self.name, len(rejected))
            self._rejected_in_a_row, self.state = rejected, state
        if self._context.replies and self.node in self._context.plan.replying_destinations:
            self._pass_on_reply(sent[0], delivery)

    def _pass_on_reply(self, queued: Queued, delivery: Delivery) -> None:
        changes = delivery.outcome.changes if delivery.outcome else ()
        told = Outcome(0, failures=[delivery.failure] if delivery.failure else [], changes=changes)
        self._context.replies.note(Context.of(queued.context).root or queued.message_id, told)


def _is_rejection(delivery: Delivery) -> bool:
    return delivery.failure is not None and delivery.failure.facts.kind in _REJECTIONS
