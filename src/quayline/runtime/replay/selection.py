"""Reads the stored messages that a replay takes, a few at a time."""

import asyncio
from array import array
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Sequence

from quayline.pipeline.plan import Plan
from quayline.runtime.replay.tally import Tally
from quayline.runtime.search import ChannelSearch
from quayline.storage.stored_messages import Filter, Received

_BATCH_COUNT = 1000


async def latest(search: ChannelSearch, most: int) -> Sequence[int]:
    """The ids of the last to arrive, oldest first. What they spawned, a replay spawns again."""
    ids, below, wanted = array("q"), 2**62, Filter(arrivals_only=True)
    while len(ids) < most and (some := await search.read(search.stored.ids_below, below, wanted)):
        ids.extend(each.id for each in await search.read(search.stored.summaries, some, wanted))
        below = some[-1]
    return ids[:most][::-1]


async def received(
    search: ChannelSearch, ids: Sequence[int], plans: Sequence[Plan], tally: Tally
) -> AsyncIterator[list[Received]]:
    wants_frames = any(plan.channel.source.preprocessor is not None for plan in plans)
    at, frames = 0, _Frames(search)
    while some := list(ids[at : at + _BATCH_COUNT]):
        found = await search.read(search.stored.received, some)
        passed = some.index(found[-1].id) + 1 if found else len(some)
        at += passed
        if pruned := passed - len(found):
            tally.not_compared["pruning came first"] += pruned
        if wants_frames:
            async for batch in frames.in_place_of_members(found):
                yield batch
        else:
            yield found


async def read_ahead(
    batches: AsyncIterator[list[Received]],
) -> AsyncGenerator[list[Received], None]:
    """Reads the next batch while the runner has this one."""

    async def following() -> list[Received] | None:
        return await anext(batches, None)

    coming = asyncio.create_task(following())
    try:
        while (batch := await coming) is not None:
            coming = asyncio.create_task(following())
            yield batch
    finally:
        await asyncio.gather(coming, return_exceptions=True)


class _Frames:
    """A preprocessor has to see the bytes as they came, and not the messages that were in them."""

    def __init__(self, search: ChannelSearch) -> None:
        self._search = search
        self._last_given = 0

    async def in_place_of_members(self, found: list[Received]) -> AsyncIterator[list[Received]]:
        sizes = Counter(each.parent_id for each in found if each.is_member)
        batch, frames, read_up_to = list[Received](), dict[int, Received](), 0.0
        for each in found:
            if not each.is_member or (each.is_edited and sizes[each.parent_id] == 1):
                batch.append(each)
                continue
            if each.parent_id > read_up_to:
                yield batch
                wanted = [parent for parent in sizes if parent >= each.parent_id]
                read = await self._search.read(self._search.stored.received, wanted)
                batch, frames = [], {frame.id: frame for frame in read}
                read_up_to = max(frames, default=float("inf"))
            if each.parent_id == self._last_given:
                continue
            if frame := frames.get(each.parent_id):
                # A frame's members are stored right after it.
                self._last_given, first = frame.id, frame.id + 1
                path = each.path if each.id == first else None
                batch.append(frame._replace(id=first, path=path, is_frame=True))
            else:
                batch.append(each)
        yield batch
