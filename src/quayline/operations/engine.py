"""The open data folder, and the processes that run on it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from quayline.access.audit import AuditLog
from quayline.access.keys import Keys
from quayline.access.settings import Settings
from quayline.access.shared_audit import SharedAuditLog
from quayline.access.vault import Vault
from quayline.documents.channel import Channel
from quayline.documents.library import Library
from quayline.errors import UnavailableError
from quayline.operations.catalog import Catalog
from quayline.operations.declare import OPERATIONS, Operation
from quayline.operations.duties import Duties
from quayline.proof.results import SampleReport
from quayline.runtime.cluster.identity import Identity
from quayline.runtime.replay.replays import Replays
from quayline.runtime.resources import Environment, Resources
from quayline.runtime.search import Searches
from quayline.runtime.trials import Trials
from quayline.runtime.workers import LocalWorkers, Workers
from quayline.storage.cluster import leader_guard
from quayline.storage.configuration import Configuration
from quayline.storage.database import FencedError, Guard, StorageError
from quayline.storage.folder import DataFolder
from quayline.storage.store import store_of

if TYPE_CHECKING:
    from quayline.runtime.cluster.node import Node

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
        self._settings = self.settings_in_use = Settings.of(self._stored_settings)
        self.url = ""
        vault = Vault(self.keys.derive("secrets"))
        self.catalog = Catalog(self.configuration.objects, vault, folder.path, self.settings.limits)
        self.plan_of = self.catalog.plan_of
        self.resources = Resources(self.environment(self.catalog.library))
        self.runners = self.resources.runners
        self.searches = Searches(self.store, self.runners, self._worker_seconds)
        self._lock = lock
        self._own_workers = LocalWorkers(self.resources.environment, lock)
        self.running: Workers = self._own_workers
        """As `workers`, but there also in a stopped engine, where it runs nothing."""
        self.trials = Trials(self.resources, self.running)
        self.replays = Replays(self.resources, self.running)
        self.saving = asyncio.Lock()
        """Held while objects or settings change."""
        self.changing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Held while a channel is deployed, started or stopped."""
        self.unfit: dict[str, str] = {}
        """Deployed channels whose revision no longer passes its checks, and why."""
        self.stopped_changes: dict[str, Stopped] = {}
        """For each channel, the run by which the deploy gate stopped its latest change."""
        self.duties = Duties(self)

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
    def last_known_settings(self) -> Settings:
        """For what must go on while the database is away."""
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
        return self.running

    async def start(self, url: str) -> None:
        self.url = url
        if self.store.is_shared:
            from quayline.runtime.cluster.node import Node  # late: it brings PostgreSQL's driver

            key = self.keys.derive("nodes")
            self.node = Node(
                self.identity, self.resources.environment, self._lock, key, self.duties
            )
            await self.node.start()
        else:
            await self.duties.lead()

    async def is_ready(self) -> bool:
        """Whether every deployed channel listens here."""
        return not self.unfit and await (self.node or self._own_workers).are_ready()

    async def _worker_seconds(self) -> float:
        return await (
            self.node.term.workers if self.node else self._own_workers
        ).processor_seconds()

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """A transaction for what decides how channels run. Of a cluster, only its leader may."""
        try:
            with self.configuration.database:
                if guard := self.guard:
                    self.configuration.database.run(guard.statement, guard.parameters)
                yield
        except StorageError as error:
            if self.node:
                self.node.lead_anew()  # it may have been stored all the same
            elif isinstance(error, FencedError):
                cause = "this node is stopped, and others of its cluster are running"
                raise UnavailableError(cause, remedy="give the command to one of those") from None
            raise

    async def close(self) -> None:
        if self.node:
            await self.node.stop()
        await self.duties.stand_down()
        await self.running.stop()
        await self.resources.close()
        self.audit.rows.database.close()
        self.configuration.database.close()

    def note_settings(self, settings: Settings) -> None:
        self._settings = self.settings_in_use = settings

    def take_over(self, node: "Node") -> None:
        """Another leader has had the configuration since this node read it."""
        from quayline.runtime.cluster.spread import Spread

        with self.configuration.database:  # waits for a change that the last one had under way
            self.settings_in_use = self.settings
        self.catalog.load(self.settings_in_use.limits)
        self.resources.use(self.environment(self.catalog.library))
        self.running = Spread(node, self.resources.environment)
        self.trials.workers = self.replays.workers = self.running

    def environment(self, library: Library) -> Environment:
        settings = self.settings_in_use
        return Environment(self.folder, library, settings.limits, settings.scripts.listed_folders)
