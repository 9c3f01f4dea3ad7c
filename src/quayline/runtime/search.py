"""Finds a channel's stored messages, from the supervisor, so that its worker is not disturbed."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from quayline.connections.threads import in_thread, see_through
from quayline.errors import LimitError
from quayline.limits import SLOW_TO_PARSE_BYTES
from quayline.pipeline.outcomes import Incoming
from quayline.pipeline.plan import Plan
from quayline.runtime import search_jobs
from quayline.runtime.giving_way import GivingWay, WorkerSeconds
from quayline.runtime.runners import RunnerDiedError, Runners
from quayline.runtime.search_jobs import Criteria, Glimpse
from quayline.storage.search_index import SearchIndex, folded
from quayline.storage.store import Store
from quayline.storage.stored_messages import Filter, StoredMessages, Summary

T = TypeVar("T")

_SECONDS_FOR_JOB = 60
_CLOCK_SLACK = 3600
"""Time bounds on ids are widened by this much, in case the clock was set back."""
_PATIENT_FIELD = 0
_MOST_GLIMPSES_KEPT = 64


class Found(NamedTuple):
    matches: list[Summary]
    go_on_below: int | None
    """Set if the search stopped early, with enough matches or out of time."""


@dataclass(repr=False)
class Searches:
    store: Store
    runners: Runners
    worker_seconds: WorkerSeconds | None = None

    def __post_init__(self) -> None:
        self._indexing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._glimpses: dict[Hashable, Glimpse] = {}

    def has_messages(self, channel_id: str) -> bool:
        return self.store.has_messages(channel_id)

    @asynccontextmanager
    async def of(self, plan: Plan) -> AsyncIterator["ChannelSearch"]:
        """The channel must have been deployed at some time."""
        channel = plan.channel
        recipe = repr((channel.indexed_paths, plan.format.name, plan.format.options))
        stored = await in_thread(lambda: StoredMessages(self.store, channel.id))
        try:
            index = await in_thread(lambda: SearchIndex(self.store, channel.id, recipe))
            try:
                light, indexing = plan.without_connectors(), self._indexing[channel.id]
                pace = GivingWay(self.worker_seconds)
                yield ChannelSearch(
                    light, stored, index, self.runners, pace, indexing, self._glimpses
                )
            finally:
                await in_thread(index.close)
        finally:
            await in_thread(stored.close)


@dataclass(repr=False)
class ChannelSearch:
    plan: Plan
    stored: StoredMessages
    _index: SearchIndex
    _runners: Runners
    _pace: GivingWay
    _indexing: asyncio.Lock
    _large_glimpses: dict[Hashable, Glimpse]
    """Each reading of a message is audited with its patients, and must not parse it for them."""

    async def find(
        self, wanted: Filter, criteria: Criteria, below: int | None, most: int, seconds: float
    ) -> Found:
        """Newest first. What the index has yet to read is searched without it."""
        deadline, matches = time.monotonic() + seconds, list[Summary]()
        floor, below = await self.read(self._bounds, wanted, below)
        while ids := await self.read(self._candidates, wanted, criteria, below, floor):
            matches += await self.among(ids, wanted, criteria, most + 1 - len(matches))
            below = ids[-1]
            if len(matches) > most:
                return Found(matches[:most], matches[most - 1].id)
            if time.monotonic() > deadline:
                return Found(matches, below)
            await self._pace.between_steps()
        return Found(matches, None)

    async def among(
        self, ids: Sequence[int], wanted: Filter, criteria: Criteria, enough: int
    ) -> list[Summary]:
        """Those that match, in the order given, until there are enough."""
        matches, step = list[Summary](), enough
        while ids and len(matches) < enough:
            passed = await self.read(self.stored.summaries, ids[:step], wanted)
            if criteria:
                results = self._computed(
                    search_jobs.matching, [each.id for each in passed], criteria
                )
                kept = {each async for some in results for each in some}
                passed = [each for each in passed if each.id in kept]
            matches, ids, step = matches + passed, ids[step:], step * 4
        return matches

    async def glimpses(
        self, ids: Sequence[int], around: str | None = None, paths: Sequence[str] = ()
    ) -> dict[int, Glimpse]:
        found: dict[int, Glimpse] = {}
        async for batch in self._batches(ids):
            large = batch.pop() if len(batch[-1].body) >= SLOW_TO_PARSE_BYTES else None
            if batch:
                found |= await self._compute(search_jobs.glimpses, batch, around, paths)
            if large:
                found[large.id] = await self._large_glimpse(large, around, paths)
        return found

    async def _large_glimpse(
        self, message: Incoming, around: str | None, paths: Sequence[str]
    ) -> Glimpse:
        plan, kept = self.plan, self._large_glimpses
        digest = await in_thread(lambda: sha256(message.body).digest())
        key = (plan.channel.id, plan.revision, message.context, digest, around, *paths)
        if (glimpse := kept.pop(key, None)) is None:
            [glimpse] = (
                await self._compute(search_jobs.glimpses, [message], around, paths)
            ).values()
        kept[key] = glimpse
        if len(kept) > _MOST_GLIMPSES_KEPT:
            del kept[next(iter(kept))]
        return glimpse

    async def patients_in(self, message_id: int) -> list[str]:
        """In any form of it: as received, as edited, or as a frame of other messages."""
        members = await self.read(self.stored.members, message_id)
        found = list((await self.glimpses([message_id, *members])).values())
        if received := await self.read(self.stored.before_edit, message_id):
            found += (await self._compute(search_jobs.glimpses, received, None)).values()
        return [patient for each in found for patient in each.patients]

    async def overtaken(self, ids: Sequence[int]) -> dict[int, list[int]]:
        """For each of these that has any: the later messages of its patient that were delivered."""
        if not self.plan.channel.patient_path:
            return {}
        await self.catch_up()
        glimpses = await self.glimpses(ids)

        def look() -> dict[int, list[int]]:
            patients = {patient for glimpse in glimpses.values() for patient in glimpse.patients}
            newest = {each: self._index.holding(each, [_PATIENT_FIELD], 2**62) for each in patients}
            delivered = {each: self.stored.delivered(some) for each, some in newest.items()}
            later = {
                own: sorted(
                    {one for each in glimpse.patients for one in delivered[each] if one > own}
                )
                for own, glimpse in glimpses.items()
            }
            return {own: some for own, some in later.items() if some}

        return await self.read(look)

    async def catch_up(self, seconds: float = float("inf")) -> bool:
        """Index new messages and forget pruned ones. Gives whether that is finished."""
        async with self._indexing:
            deadline = time.monotonic() + seconds
            last = await self.read(lambda: self.stored.last_id)
            await self.read(self._forget_pruned)
            while self.plan.channel.indexed_paths:
                if (up_to := await self.read(lambda: self._index.up_to)) >= last:
                    break
                if time.monotonic() > deadline:
                    return False
                if not (ids := await self.read(self.stored.ids_after, up_to)):
                    break
                results = self._computed(search_jobs.field_values, ids)
                entries = [(folded(each[0]), *each[1:]) async for some in results for each in some]
                await self.read(self._index.add, entries, ids[-1])
                await self._pace.between_steps()
        return True

    @staticmethod
    async def read(query: Callable[..., T], *arguments: Any) -> T:
        return await see_through(in_thread(lambda: query(*arguments)))

    async def _batches(self, ids: Sequence[int]) -> AsyncIterator[list[Incoming]]:
        while batch := await self.read(self.stored.bodies, ids):
            ids = ids[len(batch) :]
            yield batch

    async def _computed(
        self, job: Callable[..., T], ids: Sequence[int], *arguments: Any
    ) -> AsyncIterator[T]:
        async for batch in self._batches(ids):
            yield await self._compute(job, batch, *arguments)

    async def _compute(self, job: Callable[..., T], batch: list[Incoming], *arguments: Any) -> T:
        try:
            work = (_SECONDS_FOR_JOB, job, self.plan, batch, *arguments)
            result: T = await self._runners.call(None, "compute", *work)
        except RunnerDiedError:
            remedy = "simplify the paths and patterns in the search, or in searchFields"
            raise LimitError("reading the messages took too long", remedy=remedy) from None
        return result

    def _bounds(self, wanted: Filter, below: int | None) -> tuple[int, int]:
        first_from = self.stored.first_id_from
        floor = 0 if wanted.since is None else first_from(wanted.since - _CLOCK_SLACK)
        ceiling = 2**62 if wanted.until is None else first_from(wanted.until + _CLOCK_SLACK)
        return floor, min(ceiling, below or ceiling)

    def _candidates(self, wanted: Filter, criteria: Criteria, below: int, floor: int) -> list[int]:
        ids = self.stored.ids_below(below, wanted)
        if indexed := next(self._indexed(criteria), None):
            up_to = self._index.up_to
            if not (ids := [each for each in ids if each > up_to]):
                below = min(below, up_to + 1)
                ids = self._index.holding(*indexed, below)
                lowest = ids[-1] if ids else 0
                edited = [each for each in self.stored.edited() if lowest < each < below]
                ids = sorted({*ids, *edited}, reverse=True)
        return [each for each in ids if each >= floor]

    def _indexed(self, criteria: Criteria) -> Iterator[tuple[str, list[int]]]:
        paths = self.plan.channel.indexed_paths
        equal = [([rule.path], rule.equals or "") for rule in criteria.rules if not rule.not_]
        for some, value in [*criteria.values, *equal]:
            if value.strip() and set(some) <= set(paths):
                yield value, [paths.index(path) for path in some]

    def _forget_pruned(self) -> None:
        """Pruning takes the oldest, so past a long run of survivors there is nothing to find."""
        if (moment := self.stored.pruned_at) == self._index.pruned_at:
            return
        after = 0
        while ids := self._index.ids_after(after):
            gone = set(ids) - set(self.stored.existing(ids))
            self._index.forget(gone)
            after = ids[-1]
            finished = self.stored.summaries(
                ids[-1:], Filter(queue="completed", arrivals_only=True)
            )
            if not gone and finished:
                break
        self._index.note_pruning(moment)
