"""One deployed channel in a worker: its source, its router, its destinations and its schedule."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from quayline.connectors.base import Source
from quayline.documents.nodes import MappingNode
from quayline.errors import InvalidError, NotFoundError, QuaylineError, UnavailableError, suggest
from quayline.pipeline.plan import Plan
from quayline.runtime.activity import Meter
from quayline.runtime.channel_context import ChannelContext, Parcel
from quayline.runtime.chore import Chore
from quayline.runtime.inbox import ChannelInbox
from quayline.runtime.outbox import Outbox
from quayline.runtime.pruner import Pruner
from quayline.runtime.resources import Resources
from quayline.runtime.rework import Rework
from quayline.runtime.router import Router
from quayline.runtime.schedule import Schedule
from quayline.runtime.status import Activity
from quayline.runtime.timetable import Timetable, jobs_of
from quayline.storage.objects import ChannelState
from quayline.storage.queues import Queues
from quayline.storage.writes import HAND_OVER


class LiveChannel:
    """The supervisor sends one change at a time."""

    def __init__(
        self, plan: Plan, resources: Resources, post: Callable[[str, Parcel], Awaitable[None]]
    ) -> None:
        self.queues = Queues(resources.store.channel_file(plan.channel.id))
        self._context = ChannelContext(plan, resources, self.queues, post, self._wake)
        self.inbox = ChannelInbox(self._context)
        self._state = ChannelState.STOPPED
        self._router = Router(self._context)
        self._schedule = Schedule(self._context)
        self._timetable = Timetable(self.queues)
        self.rework = Rework(self._context, self.inbox)
        self._pruner = Pruner(self._context)
        self._outboxes: dict[str, Outbox] = {}
        self._source: Source | None = None
        self._wanted: ChannelState | None = None
        """The state that is being tried for, after a restart."""
        self._restoring = Chore(f"starting channel {plan.channel.id}", self._restore)

    @property
    def is_ready(self) -> bool:
        return self._wanted is None

    async def load(self) -> None:
        await self.queues.load()
        await self._add_outboxes(self._context.plan)
        await self.rework.load()
        self._meter = Meter(self.queues)
        self.queues.on_load = self._after_load

    async def restore(self, state: ChannelState) -> None:
        """Take up a state after a restart. Nobody is there to tell of a taken port, so retry."""
        self._wanted = state
        # A script could wait for minutes, and other channels' restoring must not wait for it.
        if not self._context.plan.channel.scheduled("beforeStart"):
            with suppress(UnavailableError):
                await self._restore()
        if self._wanted:
            self._restoring.start()

    async def set_state(self, state: ChannelState) -> None:
        """Paused stops the source and the schedule, and lets the queues drain."""
        await self._restoring.stop()
        before = self._state
        try:
            if state is ChannelState.STARTED and state not in (before, self._wanted):
                await self._timetable.begin_afresh(jobs_of(self._context.plan.channel))
            await self._become(state)
        except QuaylineError:
            await self._become(before)
            if self._wanted:
                self._restoring.start()
            raise
        self._wanted = None

    async def deploy(self, plan: Plan) -> None:
        """Change revision between two batches. If that fails, the old one keeps running."""
        await self._check_nothing_is_stranded(plan)  # so that a refusal breaks nothing off
        await self._restoring.stop()
        await self._router.stop()
        try:
            await self._change_to(plan)
        finally:
            if self._wanted:
                self._restoring.start()
            if self._state is not ChannelState.STOPPED:
                self._start_chores()
        await self._schedule.keep_time(running=self._state is ChannelState.STARTED)
        self._pruner.consider()

    async def control_destination(self, node: str, action: str) -> None:
        if (outbox := self._outboxes.get(node)) is None:
            cause, remedy = (
                "the deployed revision has no such destination",
                suggest(node, self._outboxes),
            )
            raise NotFoundError(cause, place="nodeId", remedy=remedy, data=node)
        actions = {
            "pause": outbox.pause,
            "resume": outbox.resume,
            "skip": outbox.skip,
            "retry": outbox.send_now,
        }
        await actions[action]()

    async def close(self) -> None:
        await self.set_state(ChannelState.STOPPED)
        await self._pruner.chore.stop()
        await self.queues.file.close()

    async def tidy(self) -> None:
        self._meter.note()
        await self.queues.file.close_if_idle()
        await self.queues.recover()
        self._pruner.consider()

    async def activity(self) -> Activity:
        inbox = self.inbox
        faults = (inbox.commits.fault, self._restoring.fault, inbox.source_fault)
        return replace(
            await self._meter.activity(self._outboxes),
            fault=next(filter(None, faults), self._router.chore.fault),
            refused=inbox.refused,
            backfill=self.rework.status(),
            scheduled_scripts=self._schedule.status(),
        )

    async def _restore(self) -> bool:
        if self._wanted:
            await self._become(self._wanted)
            self._wanted = None
        return False

    async def _become(self, state: ChannelState) -> None:
        """Step by step, so that the queues drain even if the source cannot start."""
        plan = self._context.plan
        if state is not ChannelState.STOPPED and self._state is ChannelState.STOPPED:
            await self._schedule.before_start(plan, plan.channel.scheduled("beforeStart"))
            self._state = ChannelState.PAUSED
            self._start_chores()
        if state is ChannelState.STARTED:
            self._source = self._source or await self._started(plan)
        else:
            await self._close_source()
        await self._schedule.keep_time(running=state is ChannelState.STARTED)
        before, self._state = self._state, state
        if state is ChannelState.STOPPED and before is not ChannelState.STOPPED:
            await self.rework.chore.stop()
            await self._router.stop()
            await asyncio.gather(*(outbox.stop() for outbox in self._outboxes.values()))
            await self._schedule.after_stop()

    async def _change_to(self, plan: Plan) -> None:
        old = self._context.plan.channel
        await self._check_nothing_is_stranded(plan)
        if self._state is not ChannelState.STOPPED:
            new = set(plan.channel.scheduled("beforeStart")) - set(old.scheduled_scripts)
            await self._schedule.before_start(
                plan, [each for each in plan.channel.scheduled_scripts if each in new]
            )
        await self._timetable.begin_afresh(jobs_of(plan.channel) - jobs_of(old))
        await self._replace_source(plan)
        kept = plan.channel.destinations
        changed = [node for node, each in old.destinations.items() if kept.get(node) != each]
        await asyncio.gather(*(self._outboxes[node].stop() for node in changed))
        for node in old.destinations.keys() - kept.keys():
            del self._outboxes[node]
        self._context.plan = plan
        await self._add_outboxes(plan)

    def _start_chores(self) -> None:
        self._router.chore.start()
        self.rework.chore.start()
        for outbox in self._outboxes.values():
            outbox.start()

    def _after_load(self) -> None:
        self._wake()
        self.rework.chore.wake()

    def _wake(self) -> None:
        self._router.chore.wake()
        for node, count in self.queues.counts.waiting.items():
            if count and node not in self._outboxes and node.startswith(HAND_OVER):
                self._outboxes[node] = Outbox(self._context, node)
                if self._state is not ChannelState.STOPPED:
                    self._outboxes[node].start()
            if count and node in self._outboxes:
                self._outboxes[node].chore.wake()

    async def _add_outboxes(self, plan: Plan) -> None:
        hand_overs = [node for node in self.queues.counts.queued if node.startswith(HAND_OVER)]
        for node in (*plan.channel.destinations, *hand_overs):
            if node not in self._outboxes:
                outbox = self._outboxes[node] = Outbox(self._context, node)
                await outbox.load()

    async def _check_nothing_is_stranded(self, plan: Plan) -> None:
        mappings = {node.id for node in plan.channel.nodes if isinstance(node, MappingNode)}
        dropped = self._context.plan.channel.destinations.keys() - plan.channel.destinations.keys()
        for node in dropped & set(self.rework.feeds):
            raise InvalidError(
                "a backfill is feeding this node, and the new revision drops it",
                place=f"nodes[{node}]",
                remedy="wait for the backfill, or cancel it",
            )
        stranded = {node: self.queues.counts.waiting[node] for node in dropped}
        spawners = await self.queues.spawners()
        stranded |= {node: count for node, count in spawners.items() if node not in mappings}
        for node, count in stranded.items():
            if count:
                raise InvalidError(
                    f"this node has {count:,} waiting, and the new revision drops it",
                    place=f"nodes[{node}]",
                    remedy="keep it until its queue is empty, or skip those messages",
                )

    async def _close_source(self) -> None:
        if source := self._source:
            self._source = None
            await source.stop()
        await self.inbox.commits.drain()
        self.inbox.report(None)

    async def _replace_source(self, plan: Plan) -> None:
        new, old = plan.channel.source.connector, self._context.plan.channel.source.connector
        if new == old or self._state is not ChannelState.STARTED:
            return
        if new.can_run_beside(old):
            source = await self._started(plan)
            await self._close_source()
        else:
            await self._close_source()
            try:
                source = await self._started(plan)
            except QuaylineError:
                self._state = ChannelState.PAUSED
                await self.restore(ChannelState.STARTED)
                raise
        self._source = source

    async def _started(self, plan: Plan) -> Source:
        source = plan.channel.source.connector.open(self.inbox)
        await source.start()
        return source
