"""Surveys the running engine for its alerts and trends, every few seconds."""

import asyncio
import logging
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from quayline.documents.alert import Alert
from quayline.documents.library import Library
from quayline.documents.nodes import SOURCE
from quayline.errors import UnavailableError
from quayline.pipeline.plan import Plan
from quayline.runtime.alerts.ledger import Incident
from quayline.runtime.alerts.survey import (
    Certificate,
    Disk,
    Subject,
    Survey,
    WatchedChannel,
    Watcher,
)
from quayline.runtime.alerts.watch import Watch
from quayline.runtime.status import Activity
from quayline.runtime.trends import Trends

if TYPE_CHECKING:
    from quayline.operations.engine import Engine

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 15
_SECONDS_FRESH = 1
_VARIABLE = re.compile(r"(?i)\{v(?:-pass)?(?:\[[^\]]*\])*:\s*([\w-]+)")


class Watching:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._watch = Watch(engine.resources, engine.url)
        self._certificates: dict[Subject, tuple[object, list[Certificate]]] = {}
        """With what they were read from, since reading them is slow."""
        self.trends = Trends()
        self._asked = asyncio.Event()
        self._looked = asyncio.Event()
        self._last_look = 0.0
        self._known: Survey | None = None
        self._task = asyncio.create_task(self._keep_looking())

    async def current(self) -> list[Incident]:
        """From a new look, unless the last is fresh or a worker is slow to answer."""
        if time.monotonic() - self._last_look > _SECONDS_FRESH:
            self._looked.clear()
            self._asked.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._looked.wait(), _SECONDS_FRESH)
        return self._watch.current()

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await self._watch.finish()

    async def _keep_looking(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                    await self._asked.wait()
            try:
                await self._watch.look(await self._latest(), time.time())
            except UnavailableError as error:
                log.warning("watching for alerts is waiting: %s", error.cause)
            except Exception:
                log.exception("watching for alerts failed")
            self._last_look = time.monotonic()
            self._asked.clear()
            self._looked.set()

    async def _latest(self) -> Survey:
        """While the database is away, that is every channel's fault, and must be told."""
        try:
            self._known = await self._survey()
        except UnavailableError as error:
            if self._known is None:
                raise
            away = Activity(fault=error.cause)
            channels = [replace(each, activity=away) for each in self._known.channels]
            return replace(self._known, channels=channels)
        return self._known

    async def _survey(self) -> Survey:
        engine = self._engine
        activities = await engine.workers.activity(list(engine.configuration.objects.states()))
        activities |= {name: Activity(fault=fault) for name, fault in engine.unfit.items()}
        self.trends.note(activities, time.time())
        library, channels = engine.catalog.library, []
        holders: dict[Subject, object] = {
            Subject(each.kind, each.id, each.zone): each
            for each in library.objects.values()
            if each.kind in ("connection", "alert")
        }
        for name, state in engine.configuration.objects.states().items():
            if name in activities and (saved := library.objects.get(("channel", name))):
                subject, plan = Subject("channel", name, saved.zone), engine.workers.plan_of(name)
                holders[subject] = plan
                channels.append(WatchedChannel(subject, state, activities[name], _batching(plan)))
        alerts = [each for each in library.objects.values() if isinstance(each, Alert)]
        watchers = [Watcher(each, self._sees_every_zone(each)) for each in alerts]
        return Survey(
            disk=Disk.of(engine.folder.path),
            channels=channels,
            certificates=self._certificates_of(holders),
            lost_nodes=engine.node.registry.lost() if engine.node else {},
            watchers=watchers,
            unfit=dict(_unfit(library, watchers)),
        )

    def _certificates_of(self, holders: dict[Subject, object]) -> list[Certificate]:
        known, self._certificates = self._certificates, {}
        for subject, holder in holders.items():
            read_from, found = known.get(subject, (None, []))
            if read_from is not holder:
                found = list(_read_certificates(subject, holder))
            self._certificates[subject] = holder, found
        return [each for _, found in self._certificates.values() for each in found]

    def _sees_every_zone(self, alert: Alert) -> bool:
        """Whoever saved its connection or a variable in it also decides where its notices go."""
        objects = self._engine.configuration.objects
        deciding = [objects.get("alert", alert.id)]
        if alert.webhook:
            deciding.append(objects.get("connection", alert.webhook.connection))
        texts = "".join(each.text for each in deciding if each)
        deciding += [objects.get("variable", name) for name in _VARIABLE.findall(texts)]
        return all(objects.is_by_administrator(each.revision) for each in deciding if each)


def _batching(plan: Plan | None) -> frozenset[str]:
    destinations = plan.channel.destinations.values() if plan else ()
    return frozenset(each.id for each in destinations if each.connector.batching)


def _read_certificates(subject: Subject, holder: Any) -> Iterator[Certificate]:
    if isinstance(holder, Plan):
        for node, connector in holder.channel.connectors.items():
            if dates := connector.expiry_dates():
                place = "the source" if node == SOURCE else f"the destination {node}"
                yield Certificate(subject, place, min(dates))
    elif tls := getattr(getattr(holder, "email", holder), "tls", None):
        for key, expires in tls.expiry_dates().items():
            yield Certificate(subject, f"tls.{key}", expires)


def _unfit(library: Library, watchers: list[Watcher]) -> Iterator[tuple[Subject, str]]:
    for (kind, name), zone in library.unfit.items():
        if kind == "alert":
            yield Subject(kind, name, zone), "it fails its checks; save it again to see why"
    for watcher in watchers:
        named = (library.objects["channel", name] for name in watcher.alert.channels)
        if not all(watcher.sees(Subject(each.kind, each.id, each.zone)) for each in named):
            cause = "it names a channel of another zone, which only an administrator's alert sees"
            yield watcher.subject, cause
