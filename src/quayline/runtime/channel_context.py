"""What the parts of one live channel share."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from quayline.connectors.base import Outgoing
from quayline.documents.library import ChannelName
from quayline.pipeline.plan import Plan
from quayline.runtime.host import Host
from quayline.runtime.replies import Replies
from quayline.runtime.services import ChannelServices
from quayline.storage.queues import Queues


class Parcel(NamedTuple):
    """A message on its way to another channel."""

    queue: str
    stamp: str
    """Tells a repeat of the queue's last message from its next."""
    metadata: dict[str, str]
    body: bytes


@dataclass(repr=False)
class ChannelContext(ChannelServices):
    queues: Queues
    post: Callable[[str, Parcel], Awaitable[None]]
    wake: Callable[[], None]
    """Call it after storing anything, so that whoever has new work takes it up."""
    replies: Replies = field(default_factory=Replies)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def host(self, plan: Plan | None = None) -> Host:
        return Host(plan or self.plan, self.resources, self.queues, self._turn)

    async def hand_over(self, channel_id: str, outgoing: Outgoing) -> None:
        self.library.find(ChannelName, channel_id, self.zone)
        origin = {
            "SOURCE_CHANNEL_ID": self.channel_id,
            "SOURCE_MESSAGE_ID": str(outgoing.message_id),
        }
        # A number alone could come again after a restore, for another message.
        queue, stamp = (
            f"{self.channel_id}/{outgoing.node}",
            f"{outgoing.number} {outgoing.queued_at}",
        )
        await self.post(channel_id, Parcel(queue, stamp, origin, outgoing.body))
