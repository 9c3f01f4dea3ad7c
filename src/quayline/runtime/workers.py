"""The supervisor's side of the workers: starts them, spreads channels over them, revives them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

from quayline import system
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.plan import Plan
from quayline.runtime.channel_context import Parcel
from quayline.runtime.chore import Chore
from quayline.runtime.link import Link, start_child
from quayline.runtime.resources import Environment
from quayline.runtime.status import Activity
from quayline.storage.objects import ChannelState

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 20
_SECONDS_TO_REPORT = 10


class Workers(Protocol):
    """Whatever runs the deployed channels: this machine's processes, or a cluster's nodes."""

    async def restore(self, channels: list[tuple[Plan, ChannelState]]) -> None: ...

    async def deploy(self, plan: Plan) -> ChannelState:
        """Gives the state that the channel is then in."""

    async def set_state(self, channel_id: str, state: ChannelState) -> None: ...

    async def control_destination(self, channel_id: str, node: str, action: str) -> None: ...

    def without(self, channel_id: str) -> AbstractAsyncContextManager[None]:
        """Closes a channel for good or, if the block raises, runs it again as it was."""

    def plan_of(self, channel_id: str) -> Plan | None: ...

    async def use(self, environment: Environment) -> None: ...

    async def ask(self, channel_id: str, method: str, *arguments: Any) -> Any:
        """Put a question to the worker of a deployed channel."""

    async def activity(self, channel_ids: list[str]) -> dict[str, Activity]: ...

    async def stop(self) -> None: ...


def not_deployed(channel_id: str) -> UnavailableError:
    return UnavailableError(f"the channel {channel_id} is not deployed", remedy="deploy it")


@dataclass(frozen=True)
class Wanted:
    plan: Plan
    state: ChannelState
    fence: int | None = None
    """In a cluster, of the lease under which this node runs it."""


class _Worker:
    """One worker's channels, and the process that runs them now."""

    def __init__(self, workers: "LocalWorkers", lock: int) -> None:
        self.wanted: dict[str, Wanted] = {}
        self.faults: dict[str, str] = {}
        """The channels that the process does not run yet, and why."""
        self.keeper = Chore("a worker", self._keep_running)
        self._workers = workers
        self._lock = lock
        self._process: asyncio.subprocess.Process | None = None
        self._link: Link | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._reviving = asyncio.Lock()
        self._is_killed = False

    async def call(self, method: str, *arguments: Any) -> Any:
        if self._link is None:
            raise UnavailableError("the channel's worker is starting", remedy="try again")
        return await self._link.call(method, *arguments)

    async def revive(self) -> None:
        """Start the process if there is none, and give it the channels that it lacks."""
        async with self._reviving:
            if self._link is None:
                self.faults = dict.fromkeys(self.wanted, "the channel's worker is starting")
                await self._start()
            for channel_id in list(self.faults):
                await self._restore(channel_id)

    async def change(self, channel_id: str, wanted: Wanted | None) -> None:
        """For a process that can go from any plan, state or lease to any other."""
        await self.revive()
        async with self._reviving:
            if wanted:
                self.wanted[channel_id] = wanted
                await self._restore(channel_id)
                self.keeper.wake()
            else:
                self.wanted.pop(channel_id, None)
                self.faults.pop(channel_id, None)
                await self.call("remove", channel_id)

    def kill(self) -> None:
        self._is_killed = True
        if self._watcher:
            self._watcher.cancel()
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()

    async def stop(self) -> None:
        await self.keeper.stop()
        if self._watcher:
            self._watcher.cancel()
        if self._process and self._link:
            self._link.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _SECONDS_TO_STOP)
        self.kill()

    async def _restore(self, channel_id: str) -> None:
        wanted = self.wanted[channel_id]
        try:
            await self.call("restore", wanted.plan, wanted.state, wanted.fence)
            self.faults.pop(channel_id, None)
        except QuaylineError as error:
            self.faults[channel_id] = str(error)

    async def _start(self) -> None:
        try:
            started = await start_child(self._workers.module, [self._lock], self._workers)
        except OSError as error:
            raise UnavailableError(f"cannot start a worker: {system.describe(error)}") from None
        self._process, self._link = started
        self._watcher = asyncio.create_task(self._watch(self._process))
        if self._is_killed:  # while it was being started
            self.kill()
        await self.call("use", self._workers.environment)

    async def _watch(self, process: asyncio.subprocess.Process) -> None:
        log.error("a worker ended with code %d, and is being replaced", await process.wait())
        self._link = None
        self.faults = dict.fromkeys(self.wanted, "the channel's worker is starting")
        self.keeper.wake()

    async def _keep_running(self) -> bool:
        if self.wanted:
            await self.revive()
        if self.faults:
            raise UnavailableError(next(iter(self.faults.values())))
        return False


class LocalWorkers:
    """Its public methods are also what a worker can call."""

    module = "quayline.runtime.worker"

    def __init__(self, environment: Environment, lock: int) -> None:
        self.environment = environment
        self._lock = lock
        self._workers: list[_Worker] = []
        self._homes: dict[str, _Worker] = {}

    async def restore(self, channels: list[tuple[Plan, ChannelState]]) -> None:
        for plan, state in channels:
            self._home(plan.channel.id).wanted[plan.channel.id] = Wanted(plan, state)
        await asyncio.gather(*(worker.revive() for worker in self._workers))

    async def deploy(self, plan: Plan, fence: int | None = None) -> ChannelState:
        channel_id = plan.channel.id
        worker = await self._serving(channel_id)
        await worker.call("deploy", plan, fence)
        before = worker.wanted.get(channel_id)
        state = before.state if before else ChannelState.STARTED
        worker.wanted[channel_id] = Wanted(plan, state, fence)
        return state

    async def set_state(self, channel_id: str, state: ChannelState) -> None:
        worker = await self._serving(channel_id)
        await worker.call("set_state", channel_id, state)
        worker.wanted[channel_id] = replace(worker.wanted[channel_id], state=state)

    async def control_destination(self, channel_id: str, node: str, action: str) -> None:
        await (await self._serving(channel_id)).call(
            "control_destination", channel_id, node, action
        )

    @asynccontextmanager
    async def without(self, channel_id: str) -> AsyncIterator[None]:
        if self.plan_of(channel_id) is None:
            yield
            return
        worker = await self._serving(channel_id)
        wanted = worker.wanted.pop(channel_id)
        try:
            await worker.call("remove", channel_id)
            yield
        except BaseException:
            worker.wanted[channel_id] = wanted
            worker.faults[channel_id] = "the channel is starting"
            await worker.revive()
            raise
        del self._homes[channel_id]

    def plan_of(self, channel_id: str) -> Plan | None:
        worker = self._homes.get(channel_id)
        return worker.wanted[channel_id].plan if worker and channel_id in worker.wanted else None

    async def use(self, environment: Environment) -> None:
        self.environment = environment
        for worker in self._workers:
            with suppress(UnavailableError):  # one that is starting gets it then
                await worker.call("use", environment)

    async def ask(self, channel_id: str, method: str, *arguments: Any) -> Any:
        if self.plan_of(channel_id) is None:
            raise not_deployed(channel_id)
        return await self._homes[channel_id].call(method, channel_id, *arguments)

    async def post(self, channel_id: str, parcel: Parcel) -> None:
        """A worker calls this for a channel that is not its own."""
        await self.ask(channel_id, "accept", parcel)

    async def activity(self, channel_ids: list[str]) -> dict[str, Activity]:
        found: dict[str, Activity] = {}
        for worker in self._workers:
            if its_own := [name for name in channel_ids if name in worker.wanted]:
                for name in its_own:
                    found[name] = Activity(
                        fault=worker.faults.get(name, "its worker is not answering")
                    )
                with suppress(UnavailableError, TimeoutError):
                    found |= await asyncio.wait_for(
                        worker.call("activity", its_own), _SECONDS_TO_REPORT
                    )
        return found

    async def are_ready(self) -> bool:
        try:
            async with asyncio.timeout(_SECONDS_TO_REPORT):
                busy = [worker for worker in self._workers if worker.wanted]
                return all([not each.faults and await each.call("is_ready") for each in busy])
        except (UnavailableError, TimeoutError):
            return False

    async def processor_seconds(self) -> float:
        """Of those that answer promptly."""
        used = 0.0
        for worker in self._workers:
            with suppress(UnavailableError, TimeoutError):
                used += await asyncio.wait_for(worker.call("processor_seconds"), 1)
        return used

    async def stop(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._workers))

    async def _serving(self, channel_id: str) -> _Worker:
        worker = self._home(channel_id)
        await worker.revive()
        if fault := worker.faults.get(channel_id):
            raise UnavailableError(fault)
        return worker

    def _home(self, channel_id: str) -> _Worker:
        if channel_id not in self._homes:
            # A busy worker keeps a runner busy too, so the pair takes two cores.
            if len(self._workers) < max(system.core_count() // 2, 1):
                self._workers.append(_Worker(self, self._lock))
                self._workers[-1].keeper.start()
            homes = list(self._homes.values())
            self._homes[channel_id] = min(self._workers, key=homes.count)
        return self._homes[channel_id]
