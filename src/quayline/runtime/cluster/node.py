"""This engine as one node of a cluster: it joins, leads when it is the oldest, and joins again."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, Protocol, TypeVar

from quayline.documents.base import Json
from quayline.errors import NotFoundError, QuaylineError, UnavailableError, suggest
from quayline.runtime.chore import Chore
from quayline.runtime.cluster.doorway import SECONDS_FOR_TAKEOVER
from quayline.runtime.cluster.heartbeat import BEAT_SECONDS
from quayline.runtime.cluster.identity import Identity
from quayline.runtime.cluster.node_workers import AbsentError, NodeWorkers
from quayline.runtime.cluster.term import Term
from quayline.runtime.resources import Environment
from quayline.storage.postgres.registry import NameTakenError, Registry
from quayline.storage.postgres.store import PostgresStore
from quayline.storage.store import store_of

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 0.05
_SIGNS_OF_LIFE = 3

T = TypeVar("T")


class Duties(Protocol):
    """What a cluster does on one node only."""

    async def lead(self) -> None: ...

    async def stand_down(self) -> None: ...

    async def operate(self, *arguments: Any) -> Any: ...


class Node:
    """Its `work`, `operate` and `read_folder` are what other nodes call."""

    term: Term
    """The latest, which may be over."""

    def __init__(
        self,
        identity: Identity,
        environment: Environment,
        lock: int,
        key: bytes,
        duties: Duties,
    ) -> None:
        self.identity = identity
        self.is_leading = False
        self.roster_changed: Callable[[], None] = lambda: None
        self._environment = environment
        self._lock = lock
        self._key = key
        self._duties = duties
        store = store_of(environment.folder)
        assert isinstance(store, PostgresStore)
        self.registry = Registry(store.server)
        self._taking_lead = Chore("taking the lead", self._take_lead)
        self._staying: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """A node that is alone has started its channels when this returns."""
        renewals = set[object]()
        while True:
            try:
                await self._join()
                break
            except NameTakenError as taken:
                if not renewals:
                    log.info("waiting to see whether another %s is alive", self.identity.name)
                renewals.add(taken.renewed_at)
                if len(renewals) == _SIGNS_OF_LIFE:
                    raise
                await asyncio.sleep(BEAT_SECONDS / 2)
        self._staying = asyncio.create_task(self._stay())
        await self._take_lead()
        self._taking_lead.start()

    async def stop(self) -> None:
        """Others take over as soon as this is done, and do not wait for a lease to run out."""
        if self._staying:
            self._staying.cancel()
            await asyncio.wait([self._staying])
            await self._stand_down()
            await self.term.workers.wind_down()
            await self.term.end()
            with suppress(UnavailableError):
                await asyncio.to_thread(self.registry.leave, self.term.number)
            await self.term.workers.stop()
        self.registry.close()

    @property
    def is_serving(self) -> bool:
        return self.term.workers.is_serving

    @property
    def leading_term(self) -> int:
        """No node has the term 0."""
        return self.term.number if self.is_leading else 0

    async def are_ready(self) -> bool:
        """Its workers, and the database for them."""
        return not self.term.heartbeat.fault and await self.term.workers.are_ready()

    def lead_anew(self) -> None:
        """From what the database holds, once it answers."""
        self.is_leading = False
        self._taking_lead.hurry()

    async def read_folder_of(self, name: str, read: Callable[..., T], *arguments: Any) -> T:
        """Have a module's function read a node's data folder, there."""
        terms = {member.name: term for term, member in self.term.roster.members.items()}
        if name not in terms:
            remedy = suggest(name, terms)
            raise NotFoundError("no such node is running", place="node", remedy=remedy, data=name)
        found: T = await self.term.call(terms[name], "read_folder", read, *arguments)
        return found

    async def read_folder(self, read: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(read, self._environment.folder.path, *arguments)

    async def relay(self, *arguments: Any) -> Json:
        """Have the leader run an operation, waiting for one if need be.

        Raises `LinkClosedError` if it is unknown whether the operation was done.
        """
        deadline = time.monotonic() + SECONDS_FOR_TAKEOVER
        while True:
            try:
                result: Json = await self.term.call(self.term.roster.leader, "operate", *arguments)
            except AbsentError:
                if fault := self.term.heartbeat.fault:
                    raise UnavailableError(fault, remedy="try again") from None
                if time.monotonic() > deadline:
                    raise
            else:
                return result
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)

    async def operate(self, *arguments: Any) -> Any:
        if not self.is_leading:
            raise AbsentError("the cluster is changing its leader", remedy="try again")
        return await self._duties.operate(*arguments)

    async def work(self, method: str, *arguments: Any) -> Any:
        return await getattr(self.term.workers, method)(*arguments)

    async def _ask_holder(self, channel_id: str, *arguments: Any) -> Any:
        # With no holder, this node's own workers can say why.
        holder = self.term.roster.holders.get(channel_id, self.term.number)
        return await self.term.call(holder, "work", "ask", channel_id, *arguments)

    async def _join(self) -> None:
        name, seconds = self.identity.name, self.identity.lease_seconds
        number = await asyncio.to_thread(self.registry.join, name, version("quayline"), seconds)
        roster = await asyncio.to_thread(self.registry.roster)
        workers = NodeWorkers(self._environment, self._lock, self.identity, self._ask_holder)
        self.term = Term(number, roster, workers, self.registry, self._key, self, self._heard)
        if others := [each.name for each in roster.members.values() if each.name != name]:
            log.info("the node %s has joined %s", name, ", ".join(others))

    def _heard(self) -> None:
        self._taking_lead.hurry()
        self.roster_changed()

    async def _stay(self) -> None:
        while True:
            await self.term.until_lapsed()
            log.error("the node %s has lost its lease, and will join again", self.identity.name)
            await asyncio.gather(self.term.workers.kill(), self._stand_down())
            await self.term.end()
            await self._join_again()
            self._taking_lead.start()

    async def _join_again(self) -> None:
        while True:
            try:
                return await self._join()
            except QuaylineError as error:
                if error.cause != self.term.heartbeat.fault:
                    log.warning("the node %s cannot join: %s", self.identity.name, error)
                self.term.heartbeat.fault = error.cause
            await asyncio.sleep(BEAT_SECONDS)

    async def _take_lead(self) -> bool:
        if self.term.roster.leader == self.term.number and not self.is_leading:
            await self._duties.stand_down()  # an earlier try may have got part of the way
            await self._duties.lead()
            self.is_leading = True
            if len(self.term.roster.members) > 1:
                log.info("the node %s now leads", self.identity.name)
        return False

    async def _stand_down(self) -> None:
        self.is_leading = False  # for new calls at once, and again should a try at leading end well
        await self._taking_lead.stop()
        self.is_leading = False
        await self._duties.stand_down()
