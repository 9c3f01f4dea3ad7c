"""The open data folder, and the processes that run on it."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from quayline.access.audit import AuditLog
from quayline.access.enrolment import Enrolment
from quayline.access.keys import Keys
from quayline.access.settings import Settings
from quayline.access.shared_audit import SharedAuditLog
from quayline.access.vault import Vault
from quayline.documents.channel import Channel
from quayline.documents.library import Library
from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError, UnavailableError
from quayline.operations.catalog import Built, Catalog
from quayline.operations.declare import OPERATIONS, Operation
from quayline.operations.indexing import keep_indexing
from quayline.operations.watching import Watching
from quayline.pipeline.plan import Plan
from quayline.proof.results import SampleReport
from quayline.runtime.cluster.identity import Identity
from quayline.runtime.replay.replays import Replays
from quayline.runtime.resources import Environment, Resources
from quayline.runtime.search import Searches
from quayline.runtime.trials import Trials
from quayline.runtime.workers import LocalWorkers, Workers
from quayline.storage.cluster import Guard, leader_guard
from quayline.storage.configuration import Configuration
from quayline.storage.database import FencedError, StorageError
from quayline.storage.folder import DataFolder
from quayline.storage.objects import ChannelState
from quayline.storage.store import store_of

if TYPE_CHECKING:
    from quayline.operations.hub_uplink import Uplink
    from quayline.runtime.cluster.node import Node

log = logging.getLogger(__name__)

T = TypeVar("T")
Stopped = tuple[Channel, list[SampleReport], dict[str, Mapping[str, str]]]


class Engine:
    """Until `start`, only the configuration is open. The caller holds the folder's lock."""

    operations: Mapping[str, Operation] = OPERATIONS

    def __init__(self, folder: DataFolder, lock: int) -> None:
        self.folder = folder
        folder.require_own_storage()
        self.store = store_of(folder)
        self.configuration = Configuration(folder)
        self.keys = Keys(folder, self.configuration)
        audit_class = SharedAuditLog if self.store.is_shared else AuditLog
        self.audit = audit_class(folder, self.keys.derive("audit"), self.configuration)
        self.store.adopt(folder)
        self.identity = Identity()
        self.node: Node | None = None
        """Once an engine on PostgreSQL has started."""
        self._stored_settings = self.configuration.settings()
        self._settings = self._settings_in_use = Settings.of(self._stored_settings)
        self.url = ""
        vault = Vault(self.keys.derive("secrets"))
        self.catalog = Catalog(self.configuration.objects, vault, folder.path, self.settings.limits)
        self.plan_of = self.catalog.plan_of
        self.resources = Resources(self._environment(self.catalog.library))
        self.runners = self.resources.runners
        self.searches = Searches(self.store, self.runners)
        self._lock = lock
        self._own_workers = LocalWorkers(self.resources.environment, lock)
        self._workers: Workers = self._own_workers
        self.trials = Trials(self.resources, self._workers)
        self.replays = Replays(self.resources, self._workers)
        self.saving = asyncio.Lock()
        """Held while objects or settings change."""
        self.changing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Held while a channel is deployed, started or stopped."""
        self.unfit: dict[str, str] = {}
        """Deployed channels whose revision no longer passes its checks, and why."""
        self.stopped_changes: dict[str, Stopped] = {}
        """For each channel, the run by which the deploy gate stopped its latest change."""
        self.watching: Watching | None = None
        self.uplink: Uplink | None = None
        self._tidying: asyncio.Task[None] | None = None

    def has_setting(self, key: str) -> bool:
        return True

    @property
    def is_hub(self) -> bool:
        return self.configuration.is_hub

    @property
    def settings(self) -> Settings:
        """A node reads them each time, so that none acts on a switch that another has turned."""
        if self.node and (stored := self.configuration.settings()) != self._stored_settings:
            self._stored_settings, self._settings = stored, Settings.of(stored)
        return self._settings

    @property
    def guard(self) -> Guard | None:
        term = self.node.leading_term if self.node else None
        return leader_guard(term) if self.store.is_shared else None

    @property
    def workers(self) -> Workers:
        if not self.url:
            remedy = f"start one with: quayline serve --data {self.folder.path}"
            raise UnavailableError("no engine is running on this data folder", remedy=remedy)
        return self._workers

    async def start(self, url: str) -> None:
        self.url = url
        if self.store.is_shared:
            from quayline.runtime.cluster.node import Node  # late: it brings PostgreSQL's driver

            key = self.keys.derive("nodes")
            self.node = Node(self.identity, self.resources.environment, self._lock, key, self)
            await self.node.start()
        else:
            await self.lead()

    async def is_ready(self) -> bool:
        """Whether every deployed channel listens here."""
        return not self.unfit and await (self.node or self._own_workers).are_ready()

    async def lead(self) -> None:
        """Run each channel's deployed revision, in the state that it was left in, and start all
        else that a cluster does on one node only."""
        if self.node:
            async with self.saving:
                self._take_over(self.node)
        channels = []
        for channel_id, deployment in self.configuration.objects.deployments().items():
            try:
                channels.append((self.plan_of(deployment), deployment.state))
            except QuaylineError as error:
                self.unfit[channel_id] = f"the deployed revision cannot run: {error}"
                log.error("channel %s: %s", channel_id, self.unfit[channel_id])
        await self._workers.restore(channels)
        self._tidying = asyncio.create_task(self._tidy())
        self.watching = Watching(self)
        self.follow_hub()

    def follow_hub(self) -> None:
        """Take up a changed enrolment. An engine without one loads none of the link's code."""
        if self.uplink:
            self.uplink.follow()
        elif self.watching and Enrolment.stored(self.configuration):
            from quayline.operations.hub_uplink import Uplink

            self.uplink = Uplink(self)

    async def stand_down(self) -> None:
        """Stop what `lead` started, but for the channels."""
        if self._tidying:
            self._tidying.cancel()
        await self.replays.close()
        if watching := self.watching:
            self.watching = None
            await watching.stop()
        if uplink := self.uplink:
            self.uplink = None
            await uplink.stop()
        if self.node:
            self.trials.clear_all()
            self.unfit.clear()
            await self._workers.stop()

    async def operate(self, *arguments: Any) -> Any:
        """For a caller who came to another node."""
        from quayline.operations.invoke import invoke  # late: it needs this module

        return await invoke(self, *arguments)

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """A transaction for what decides how channels run. Of a cluster, only its leader may."""
        try:
            with self.configuration.database:
                if guard := self.guard:
                    self.configuration.database.run(*guard)
                yield
        except StorageError as error:
            if self.node:
                self.node.lead_anew()  # it may have been stored all the same
            elif isinstance(error, FencedError):
                cause = "this node is stopped, and others of its cluster are running"
                raise UnavailableError(cause, remedy="give the command to one of those") from None
            raise

    async def deploy(self, plan: Plan) -> ChannelState:
        """The caller holds the channel's `changing`."""
        for node, connector in plan.channel.connectors.items():
            try:
                await asyncio.to_thread(connector.prepare, self.folder.path)
            except QuaylineError as error:
                place = node if node == SOURCE else f"nodes[{node}]"
                raise error.within(f"{place}.connector") from None
        return await self.workers.deploy(plan)

    async def change_library(
        self, built: Built, plans: Mapping[str, Plan], store: Callable[[], T]
    ) -> T:
        """Running channels take up the change before it is stored. If any cannot, all go back."""
        if built.library is self.catalog.library:
            with self.in_charge():
                return store()
        async with AsyncExitStack() as locks, AsyncExitStack() as undo:
            undo.push_async_callback(self._use, self.catalog.library)
            await self._use(built.library)
            for channel_id, plan in plans.items():
                await locks.enter_async_context(self.changing[channel_id])
                running = self._workers.plan_of(channel_id)
                if running and running.revision != plan.revision:
                    raise UnavailableError("a channel was deployed meanwhile", remedy="try again")
                if running and not plan.runs_like(running):
                    try:
                        await self.deploy(plan)
                    except QuaylineError as error:
                        raise error.within(f"channel {channel_id}") from None
                    undo.push_async_callback(self._workers.deploy, running)
            with self.in_charge():
                stored = store()
            self.catalog.use(built, self._settings_in_use.limits)
            undo.pop_all()
        return stored

    def without_channel(self, channel_id: str) -> AbstractAsyncContextManager[None]:
        return self._workers.without(channel_id)

    async def use_settings(self, settings: Settings) -> None:
        before = self._settings_in_use
        self._settings = self._settings_in_use = settings
        self.follow_hub()
        if (settings.limits, settings.scripts) == (before.limits, before.scripts):
            return
        async with self.saving:
            self.catalog.use(Built(self.catalog.library, self.catalog.unfit), settings.limits)
            await self._use(self.catalog.library)
            for channel_id in self.configuration.objects.deployments():
                async with self.changing[channel_id]:
                    deployment = self.configuration.objects.deployment(channel_id)
                    if deployment and self._workers.plan_of(channel_id):
                        await self._workers.deploy(self.plan_of(deployment))

    async def close(self) -> None:
        if self.node:
            await self.node.stop()
        await self.stand_down()
        await self._workers.stop()
        await self.resources.close()
        self.audit.rows.database.close()
        self.configuration.database.close()

    def _take_over(self, node: "Node") -> None:
        """Another leader has had the configuration since this node read it."""
        from quayline.runtime.cluster.spread import Spread

        with self.configuration.database:  # waits for a change that the last one had under way
            self._settings_in_use = self.settings
        self.catalog.load(self._settings_in_use.limits)
        self.resources.use(self._environment(self.catalog.library))
        self._workers = Spread(node, self.resources.environment)
        self.trials.workers = self.replays.workers = self._workers

    def _environment(self, library: Library) -> Environment:
        settings = self._settings_in_use
        return Environment(self.folder, library, settings.limits, settings.scripts.listed_folders)

    async def _use(self, library: Library) -> None:
        self.resources.use(self._environment(library))
        await self._workers.use(self.resources.environment)

    async def _tidy(self) -> None:
        indexing = asyncio.create_task(keep_indexing(self))
        try:
            while True:
                await asyncio.sleep(1)
                self.trials.expire()
                self.replays.expire()
                self.runners.retire_idle(keep=0)
        finally:
            indexing.cancel()
