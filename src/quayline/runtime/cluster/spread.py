"""The leader's side of the nodes: gives each channel a holder, and keeps every node in step."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from quayline.errors import UnavailableError
from quayline.pipeline.plan import Plan
from quayline.runtime.chore import Chore
from quayline.runtime.cluster.doorway import SECONDS_FOR_TAKEOVER
from quayline.runtime.cluster.node import Node
from quayline.runtime.cluster.node_workers import AbsentError
from quayline.runtime.cluster.placement import balanced
from quayline.runtime.link import LinkClosedError
from quayline.runtime.resources import Environment
from quayline.runtime.status import Activity
from quayline.runtime.workers import Wanted, not_deployed
from quayline.storage.cluster import Lease
from quayline.storage.objects import ChannelState

_SECONDS_BETWEEN_TRIES = 0.1


class _Channel:
    def __init__(self, channel_id: str, spread: "Spread") -> None:
        self.id = channel_id
        self.wanted: Wanted | None = None
        """None if no node is to run it."""
        self.home: int | None = None
        self.lease: Lease | None = None
        self.told: dict[int, Wanted | None] = {}
        """What each node is known to be doing with it."""
        self.lock = asyncio.Lock()
        self.keeper = Chore(f"placing channel {channel_id}", lambda: spread.keep_in_step(self))

    def fence_for(self, term: int) -> int | None:
        return self.lease.fence if self.lease and self.lease.term == term else None


class Spread:
    """`Workers` for a cluster, for one term of its leader."""

    def __init__(self, node: Node, environment: Environment) -> None:
        self._registry = node.registry
        self._seconds_to_report = node.identity.lease_seconds / 2
        self._term = node.term
        node.roster_changed = self._roster_changed
        self._environment = environment
        self._channels: dict[str, _Channel] = {}
        self._equipped: dict[int, Environment] = {}
        self._equipping: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._keeper = Chore("keeping nodes in step", self._equip_all)
        self._has_stopped = False

    async def restore(self, channels: list[tuple[Plan, ChannelState]]) -> None:
        """What already runs as it should is left alone."""
        leases = self._registry.leases()
        for plan, state in channels:
            channel = self._channel(plan.channel.id)
            channel.wanted, channel.lease = Wanted(plan, state), leases.pop(channel.id, None)
            channel.home = channel.lease.term if channel.lease else None
        for channel_id, lease in leases.items():
            self._registry.revoke(channel_id, lease, self._term.number)
        self._place()
        # The channels that nobody runs come first.
        everything = sorted(self._channels.values(), key=lambda each: each.lease is not None)
        if len(self._members) == 1:
            await self._equip_all()
            await asyncio.gather(*map(self.keep_in_step, everything), return_exceptions=True)
        for keeper in (self._keeper, *(each.keeper for each in everything)):
            keeper.start()

    async def deploy(self, plan: Plan) -> ChannelState:
        """The holder decides. Other nodes then follow, and show a fault if they cannot listen."""
        channel = self._channel(plan.channel.id)
        async with self._changing(channel):
            if channel.wanted is None:
                homes = [each.home for each in self._channels.values() if each.wanted]
                home = channel.home = min(self._members, key=homes.count)
                await self._tell(channel, home, None)
                del channel.told[home]  # so that what a failure leaves there is removed
                channel.lease = self._registry.grant(channel.id, home, self._term.number)
            assert channel.lease
            holder, fence = channel.lease
            state: ChannelState = await self._change(channel, "deploy", plan, fence)
            channel.wanted = Wanted(plan, state)
            channel.told[holder] = Wanted(plan, state, fence)
        return state

    async def set_state(self, channel_id: str, state: ChannelState) -> None:
        async with self._changing(channel := self._deployed(channel_id)):
            assert channel.wanted
            assert channel.lease
            (holder, fence), wanted = channel.lease, replace(channel.wanted, state=state)
            if state is not ChannelState.STARTED:  # their senders still need the holder's answers
                with suppress(UnavailableError):
                    await self._tell_all(channel, wanted, but=holder)
            await self._change(channel, "set_state", channel_id, state)
            channel.wanted, channel.told[holder] = wanted, replace(wanted, fence=fence)

    async def control_destination(self, channel_id: str, node: str, action: str) -> None:
        async with self._changing(channel := self._deployed(channel_id)):
            await self._change(channel, "control_destination", channel_id, node, action)

    @asynccontextmanager
    async def without(self, channel_id: str) -> AsyncIterator[None]:
        async with self._changing(channel := self._channel(channel_id)):
            wanted, channel.wanted = channel.wanted, None
            try:
                if channel.lease:
                    await self._tell_all(channel, None, but=channel.lease.term)
                await self._settle(channel)
                yield
            except BaseException:
                channel.wanted = wanted
                raise

    def plan_of(self, channel_id: str) -> Plan | None:
        channel = self._channels.get(channel_id)
        return channel.wanted.plan if channel and channel.wanted else None

    async def use(self, environment: Environment) -> None:
        self._environment = environment
        with suppress(UnavailableError):  # a node that is cut off gets it as soon as it is back
            await self._equip_all()
        self._keeper.hurry()

    async def ask(self, channel_id: str, method: str, *arguments: Any) -> Any:
        channel = self._deployed(channel_id)
        if not self._is_held(channel):
            async with channel.lock:
                await self._await_holder(channel)
        return await self._work(self._holder(channel), "ask", channel_id, method, *arguments)

    async def activity(self, channel_ids: list[str]) -> dict[str, Activity]:
        members = self._term.roster.members
        answers = await asyncio.gather(*(self._report(term, channel_ids) for term in members))
        reports, found = dict(zip(members, answers, strict=True)), {}
        for channel in (self._channels[name] for name in channel_ids if self.plan_of(name)):
            holder = channel.lease.term if channel.lease else 0
            activity = reports.get(holder, {}).get(channel.id)
            if activity and activity.runs_on:
                activity = replace(activity, runs_on=members[holder].name)
            elif activity is None and holder in members:
                activity = Activity(fault=f"its node {members[holder].name} is not answering")
            else:
                fault = (activity and activity.fault) or channel.keeper.fault
                activity = Activity(fault=fault or "it is moving to another node")
            for term in members.keys() - {holder}:
                if other := reports[term].get(channel.id):
                    fault = other.fault and f"on the node {members[term].name}: {other.fault}"
                    refused = activity.refused + other.refused
                    activity = replace(activity, fault=activity.fault or fault, refused=refused)
            found[channel.id] = activity
        return found

    async def stop(self) -> None:
        """The channels run on, for the next leader to find."""
        self._has_stopped = True
        keepers = (self._keeper, *(each.keeper for each in self._channels.values()))
        await asyncio.gather(*(keeper.stop() for keeper in keepers))

    async def keep_in_step(self, channel: _Channel) -> bool:
        async with channel.lock:
            with suppress(AbsentError):  # the roster is about to change, which brings another try
                await self._settle(channel)
        return False

    @property
    def _members(self) -> list[int]:
        return list(self._term.roster.members)

    def _channel(self, channel_id: str) -> _Channel:
        if channel_id not in self._channels:
            self._channels[channel_id] = _Channel(channel_id, self)
        return self._channels[channel_id]

    def _deployed(self, channel_id: str) -> _Channel:
        if self.plan_of(channel_id) is None:
            raise not_deployed(channel_id)
        return self._channels[channel_id]

    def _holder(self, channel: _Channel) -> int:
        if channel.lease is None:
            raise not_deployed(channel.id)
        return channel.lease.term

    def _is_held(self, channel: _Channel) -> bool:
        told = channel.told.get(channel.lease.term) if channel.lease else None
        return bool(told and told.fence and self._holder(channel) in self._members)

    def _roster_changed(self) -> None:
        self._place()
        for keeper in (self._keeper, *(each.keeper for each in self._channels.values())):
            keeper.hurry()

    def _place(self) -> None:
        homes = {name: each.home for name, each in self._channels.items() if each.wanted}
        for channel_id, home in balanced(homes, self._members).items():
            if (channel := self._channels[channel_id]).home != home:
                channel.home = home
                channel.keeper.hurry()

    @asynccontextmanager
    async def _changing(self, channel: _Channel) -> AsyncIterator[None]:
        """The channel has a holder within, if it is deployed. All nodes learn the outcome."""
        async with channel.lock:
            await self._await_holder(channel)
            try:
                yield
            finally:
                self._place()
                with suppress(UnavailableError):
                    await self._settle(channel)
                if not self._has_stopped:
                    channel.keeper.start()
                    channel.keeper.hurry()

    async def _await_holder(self, channel: _Channel) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + SECONDS_FOR_TAKEOVER
        while channel.wanted and not self._is_held(channel):
            try:
                await self._settle_holder(channel)
            except UnavailableError:
                if clock() > deadline or self._has_stopped or self._term.heartbeat.fault:
                    raise
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)

    async def _change(self, channel: _Channel, method: str, *arguments: Any) -> Any:
        holder = self._holder(channel)
        try:
            await self._equip(holder)
            return await self._work(holder, method, *arguments)
        except (LinkClosedError, asyncio.CancelledError):
            channel.told.pop(holder, None)  # it may have been done, and is then undone
            raise

    async def _settle(self, channel: _Channel) -> None:
        await self._settle_holder(channel)
        await self._tell_all(channel, channel.wanted)

    async def _settle_holder(self, channel: _Channel) -> None:
        """The old holder lets go before the lease moves, so that nothing is sent twice."""
        wanted, lease = channel.wanted, channel.lease
        if lease and not (wanted and lease.term == channel.home):
            if lease.term in self._members:
                if wanted and channel.home:  # a node that cannot be reached must not be given it
                    await self._tell(channel, channel.home, wanted)
                await self._tell(channel, lease.term, wanted)
            self._registry.revoke(channel.id, lease, self._term.number)
            channel.lease = None
        if wanted and (home := channel.home):
            channel.lease = channel.lease or self._registry.grant(
                channel.id, home, self._term.number
            )
            await self._tell(channel, home, replace(wanted, fence=channel.lease.fence))

    async def _tell_all(self, channel: _Channel, wanted: Wanted | None, but: int = 0) -> None:
        channel.told = {term: told for term, told in channel.told.items() if term in self._members}
        telling = [
            self._tell(channel, term, wanted and replace(wanted, fence=channel.fence_for(term)))
            for term in self._members
            if term != but
        ]
        _raise_first(await asyncio.gather(*telling, return_exceptions=True))

    async def _tell(self, channel: _Channel, term: int, wanted: Wanted | None) -> None:
        await self._equip(term)
        if term not in channel.told or channel.told[term] != wanted:
            channel.told.pop(term, None)
            await self._work(term, "assign", channel.id, wanted)
            channel.told[term] = wanted

    async def _equip_all(self) -> bool:
        equipping = map(self._equip, self._members)
        with suppress(AbsentError):
            _raise_first(await asyncio.gather(*equipping, return_exceptions=True))
        return False

    async def _equip(self, term: int) -> None:
        async with self._equipping[term]:
            if self._equipped.get(term) is not (environment := self._environment):
                known = [
                    name
                    for name, each in self._channels.items()
                    if each.wanted or each.lock.locked()
                ]
                await self._work(term, "follow", environment, known)
                self._equipped[term] = environment

    async def _report(self, term: int, channel_ids: list[str]) -> dict[str, Activity]:
        """One frozen node must not hold up the status. This node's workers have their own limit."""
        with suppress(UnavailableError, TimeoutError):
            is_own = term == self._term.number
            async with asyncio.timeout(None if is_own else self._seconds_to_report):
                report: dict[str, Activity] = await self._work(term, "activity", channel_ids)
                return report
        return {}

    async def _work(self, term: int, method: str, *arguments: Any) -> Any:
        if self._has_stopped:
            raise UnavailableError("this node no longer leads", remedy="try again")
        return await self._term.call(term, "work", method, *arguments)


def _raise_first(results: list[Any]) -> None:
    """An absence comes last, since nobody hears of it."""
    for result in sorted(results, key=lambda each: isinstance(each, AbsentError)):
        if isinstance(result, BaseException):
            raise result
