"""The open data folder, and the processes that run on it."""

import asyncio
import logging
from collections import defaultdict
from functools import lru_cache

from quayline.access.audit import AuditLog
from quayline.access.keys import Keys
from quayline.access.settings import Settings
from quayline.documents.base import Json
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.checks import make_plan
from quayline.pipeline.plan import Plan
from quayline.runtime.runners import Runners
from quayline.runtime.trials import Trials
from quayline.runtime.workers import Workers
from quayline.storage.configuration import Configuration
from quayline.storage.folder import DataFolder
from quayline.storage.objects import Deployment, Saved

log = logging.getLogger(__name__)


class Engine:
    """Until `start`, only the configuration is open. The caller holds the folder's lock."""

    def __init__(self, folder: DataFolder, lock: int) -> None:
        self.folder = folder
        self.configuration = Configuration(folder.configuration)
        self.keys = Keys(folder, self.configuration)
        self.audit = AuditLog(folder, self.keys.derive("audit"), self.configuration)
        self.settings = Settings.of(self.configuration.settings())
        self.url = ""
        self.runners = Runners()
        self.trials = Trials(self.runners)
        self.changing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Held while a channel is deployed, started or stopped."""
        self.unfit: dict[str, str] = {}
        """Deployed channels whose revision no longer passes its checks, and why."""
        self.plan_of = lru_cache(maxsize=64)(self._plan_of)
        self._lock = lock
        self._workers: Workers | None = None
        self._tidying: asyncio.Task[None] | None = None

    @property
    def workers(self) -> Workers:
        if self._workers is None:
            remedy = f"start one with: quayline serve --data {self.folder.path}"
            raise UnavailableError("no engine is running on this data folder", remedy=remedy)
        return self._workers

    def check(self, document: Json, revision: str = "") -> Plan:
        return make_plan(document, revision, self.settings.limits, self.folder.path)

    def _plan_of(self, stored: Saved | Deployment) -> Plan:
        return self.check(stored.document, stored.revision)

    async def start(self, url: str) -> None:
        """Run each channel's deployed revision, in the state that it was left in."""
        self.url = url
        self._workers = Workers(self.folder, self._lock)
        channels = []
        for channel_id, deployment in self.configuration.objects.deployments().items():
            try:
                channels.append((self.plan_of(deployment), deployment.state))
            except QuaylineError as error:
                self.unfit[channel_id] = f"the deployed revision cannot run: {error}"
                log.error("channel %s: %s", channel_id, self.unfit[channel_id])
        await self._workers.restore(channels)
        self._tidying = asyncio.create_task(self._tidy())

    async def use_settings(self, settings: Settings) -> None:
        before, self.settings = self.settings, settings
        if settings.limits != before.limits:
            self.plan_of.cache_clear()
            for channel_id in self.configuration.objects.deployments() if self._workers else ():
                async with self.changing[channel_id]:
                    await self.workers.set_limits(channel_id, settings.limits)

    async def close(self) -> None:
        if self._tidying:
            self._tidying.cancel()
        if self._workers:
            await self._workers.stop()
        await self.runners.close()
        self.audit.rows.database.close()
        self.configuration.database.close()

    async def _tidy(self) -> None:
        while True:
            await asyncio.sleep(1)
            self.trials.expire()
            self.runners.retire_idle()
