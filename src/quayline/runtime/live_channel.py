"""One deployed channel in a worker: its source, its router and its destinations."""

import asyncio
import time
from contextlib import suppress

from quayline.connectors.base import Source
from quayline.documents.nodes import SOURCE
from quayline.errors import InvalidError, NotFoundError, QuaylineError, UnavailableError, suggest
from quayline.pipeline.failures import EXPLANATIONS, FailureKind
from quayline.pipeline.plan import Plan
from quayline.runtime.chore import Chore
from quayline.runtime.inbox import ChannelInbox
from quayline.runtime.outbox import Outbox, OutboxState
from quayline.runtime.router import Router
from quayline.runtime.runners import Runners
from quayline.runtime.status import Activity, DestinationStatus, ErrorGroup, QueueDepths, Rate
from quayline.storage.folder import DataFolder
from quayline.storage.objects import ChannelState
from quayline.storage.queues import Queues


class LiveChannel:
    """The supervisor sends one change at a time."""

    def __init__(self, plan: Plan, folder: DataFolder, runners: Runners) -> None:
        self.plan = plan
        self.state = ChannelState.STOPPED
        self._folder = folder
        self._queues = Queues(folder.messages(plan.channel.id))
        self._router = Router(plan, self._queues, runners, self._wake_outboxes)
        self._inbox = ChannelInbox(
            plan, self._queues, runners, folder.path, self._router.chore.wake
        )
        self._outboxes: dict[str, Outbox] = {}
        self._source: Source | None = None
        self._reopening = Chore(f"the source of channel {plan.channel.id}", self._open_source)

    @property
    def is_ready(self) -> bool:
        return self.state is not ChannelState.STARTED or self._source is not None

    async def load(self) -> None:
        await self._queues.load()
        self._outboxes = await self._outboxes_for(self.plan)
        self._received, self._delivered = map(Rate, self._totals())

    async def restore(self, state: ChannelState) -> None:
        """Take up a state after a restart. Nobody is there to tell of a taken port, so retry."""
        try:
            await self.set_state(state)
        except UnavailableError:
            await self.set_state(ChannelState.PAUSED)
            self.state = state
            self._reopening.start()

    async def set_state(self, state: ChannelState) -> None:
        """Paused stops the source, and lets the queues drain."""
        await (self._open_source() if state is ChannelState.STARTED else self._close_source())
        self.state = state
        if state is ChannelState.STOPPED:
            await self._router.chore.stop()
            await asyncio.gather(*(outbox.stop() for outbox in self._outboxes.values()))
        else:
            self._start_chores()

    async def deploy(self, plan: Plan) -> None:
        """Change revision between two batches. If that fails, the old one keeps running."""
        async with self._router.between_batches:
            self._check_nothing_is_stranded(plan)
            outboxes = await self._outboxes_for(plan)
            await self._replace_source(plan)
            old, self.plan, self._router.plan = self.plan, plan, plan
            self._inbox.use(plan)
            for node, outbox in self._outboxes.items():
                if plan.channel.destinations.get(node) != old.channel.destinations[node]:
                    await outbox.stop()
                outbox.plan = plan
            self._outboxes = outboxes
        if self.state is not ChannelState.STOPPED:
            self._start_chores()

    async def control_destination(self, node: str, action: str) -> None:
        if (outbox := self._outboxes.get(node)) is None:
            cause = "the deployed revision has no such destination"
            raise NotFoundError(
                cause, place="nodeId", remedy=suggest(node, self._outboxes), data=node
            )
        await outbox.chore.stop()
        try:
            if action != "retry":  # starting again is what ends the back-off
                await {"pause": outbox.pause, "resume": outbox.resume, "skip": outbox.skip}[
                    action
                ]()
        finally:
            if self.state is not ChannelState.STOPPED:
                outbox.chore.start()

    async def close(self) -> None:
        await self.set_state(ChannelState.STOPPED)
        await self._queues.file.close()

    async def tidy(self) -> None:
        for rate, total in zip((self._received, self._delivered), self._totals(), strict=True):
            rate.note(total)
        await self._queues.file.close_if_idle()

    async def activity(self) -> Activity:
        counts, inbox = self._queues.counts, self._inbox
        received, delivered = self._totals()
        nodes = dict.fromkeys([*self._outboxes, *+counts.waiting])
        faults = (inbox.storage_fault, self._reopening.fault, inbox.source_fault)
        return Activity(
            fault=next(filter(None, faults), self._router.chore.fault),
            queues=QueueDepths(
                inbound=counts.inbound, outbound=counts.waiting.total(), error=counts.errors.total()
            ),
            oldest_inbound_seconds=await self._age(SOURCE) if counts.inbound else None,
            received=received,
            discarded=counts.discarded,
            refused=inbox.refused,
            received_per_second=self._received.per_second(received),
            delivered_per_second=self._delivered.per_second(delivered),
            destinations=tuple([await self._destination_status(node) for node in nodes]),
            errors=tuple(
                ErrorGroup(
                    kind=kind, node=node, count=count, explanation=EXPLANATIONS[FailureKind(kind)]
                )
                for (kind, node), count in counts.errors.most_common()
            ),
        )

    async def _destination_status(self, node: str) -> DestinationStatus:
        counts, outbox = self._queues.counts, self._outboxes.get(node)
        if outbox is None:
            state, reason = "stopped", "the deployed revision has no such destination"
        elif outbox.state is OutboxState.HELD:
            state, reason = (
                "held",
                "five rejections came in a row; resume resends them, skip goes on",
            )
        elif outbox.state is OutboxState.RUNNING and not outbox.chore.running:
            state, reason = "stopped", None
        else:
            reason = outbox.chore.fault
            state = "retrying" if reason else outbox.state.value
        return DestinationStatus(
            node=node,
            state=state,
            waiting=counts.waiting[node],
            delivered=counts.queued[node] - counts.waiting[node],
            attempts=outbox.attempts if outbox else 0,
            reason=reason,
            oldest_seconds=await self._age(node) if counts.waiting[node] else None,
        )

    async def _age(self, node: str) -> float | None:
        with suppress(UnavailableError):
            if since := await self._queues.oldest(node):
                return round(time.time() - since, 1)
        return None

    def _totals(self) -> tuple[int, int]:
        counts = self._queues.counts
        return counts.received, counts.queued.total() - counts.waiting.total()

    def _start_chores(self) -> None:
        self._router.chore.start()
        for outbox in self._outboxes.values():
            outbox.chore.start()

    def _wake_outboxes(self) -> None:
        for outbox in self._outboxes.values():
            outbox.chore.wake()

    async def _outboxes_for(self, plan: Plan) -> dict[str, Outbox]:
        outboxes = {}
        for node in plan.channel.destinations:
            if (outbox := self._outboxes.get(node)) is None:
                outbox = Outbox(plan, node, self._queues, self._folder.path)
                await outbox.load()
            outboxes[node] = outbox
        return outboxes

    def _check_nothing_is_stranded(self, plan: Plan) -> None:
        for node in self._outboxes.keys() - plan.channel.destinations.keys():
            if waiting := self._queues.counts.waiting[node] + self._router.unrecorded_for(node):
                raise InvalidError(
                    f"this destination has {waiting:,} waiting, and the new revision drops it",
                    place=f"nodes[{node}]",
                    remedy="keep it until its queue is empty, or skip those messages",
                )

    async def _open_source(self) -> bool:
        if self._source is None:
            self._source = await self._started(self.plan)
        return False

    async def _close_source(self) -> None:
        await self._reopening.stop()
        if source := self._source:
            self._source = None
            await source.stop()
        await self._inbox.drain()
        self._inbox.report(None)

    async def _replace_source(self, plan: Plan) -> None:
        unchanged = plan.channel.source.connector == self.plan.channel.source.connector
        if unchanged or self.state is not ChannelState.STARTED:
            return
        if plan.channel.source.connector.can_run_beside(self.plan.channel.source.connector):
            source = await self._started(plan)
            await self._close_source()
        else:
            await self._close_source()
            try:
                source = await self._started(plan)
            except QuaylineError:
                await self.restore(ChannelState.STARTED)
                raise
        self._source = source

    async def _started(self, plan: Plan) -> Source:
        source = plan.channel.source.connector.open(self._inbox)
        await source.start()
        return source
