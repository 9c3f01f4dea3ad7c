"""What the parts of one live channel share."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from quayline.connectors.base import Outgoing
from quayline.documents.library import ChannelName
from quayline.pipeline.plan import Plan
from quayline.runtime.host import Host
from quayline.runtime.replies import Replies
from quayline.runtime.services import ChannelServices
from quayline.storage.queues import Queues

LARGEST_PARCEL = 64
"""Its receiver stores the stamps of two such with each one."""


class Item(NamedTuple):
    stamp: str
    """Tells a repeat from a new message."""
    metadata: dict[str, str]
    body: bytes


class Parcel(NamedTuple):
    """The first messages of a queue, on their way to another channel."""

    queue: str
    items: list[Item]


@dataclass(repr=False)
class ChannelContext(ChannelServices):
    cache: Queues
    post: Callable[[str, Parcel], Awaitable[None]]
    wake: Callable[[], None]
    """Call it after storing anything, so that whoever has new work takes it up."""
    replies: Replies = field(default_factory=Replies)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def queues(self) -> Queues:
        """They hold the cache too, so that one transaction covers both."""
        return self.cache

    def host(self, plan: Plan | None = None) -> Host:
        return Host(plan or self.plan, self.resources, self.queues, self._turn)

    async def hand_over(self, channel_id: str, messages: Sequence[Outgoing]) -> None:
        self.library.find(ChannelName, channel_id, self.zone)
        queue = f"{self.channel_id}/{messages[0].node}"
        await self.post(channel_id, Parcel(queue, list(map(self._item, messages))))

    def _item(self, outgoing: Outgoing) -> Item:
        origin = {
            "SOURCE_CHANNEL_ID": self.channel_id,
            "SOURCE_MESSAGE_ID": str(outgoing.message_id),
        }
        # A number alone could come again after a restore, for another message.
        return Item(f"{outgoing.number} {outgoing.queued_at}", origin, outgoing.body)
