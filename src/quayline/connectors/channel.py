"""A durable hand-over from one channel to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from quayline.connectors.base import (
    Connector,
    Delivered,
    DestinationSettings,
    Inbox,
    Outgoing,
    Services,
    SourceSettings,
)
from quayline.declarations import Checked


class _Passive:
    async def start(self) -> None:
        """Other channels store their messages here themselves."""

    async def stop(self) -> None:
        """They go on doing so, and the messages wait in the inbound queue."""


@dataclass(frozen=True, kw_only=True)
class ChannelSourceSettings(SourceSettings):
    """Takes only what other channels and scripts send to this one."""

    EXAMPLE: ClassVar = {"type": "channel"}

    type: Literal["channel"]

    def open(self, inbox: Inbox) -> _Passive:
        return _Passive()


@dataclass(frozen=True)
class _HandOver:
    channel_id: str
    services: Services

    async def send(self, outgoing: Outgoing) -> Delivered:
        return await self.send_together([outgoing])

    async def send_together(self, messages: Sequence[Outgoing]) -> Delivered:
        await self.services.hand_over(self.channel_id, messages)
        return Delivered()

    async def close(self) -> None:
        """There is nothing to let go of."""


@dataclass(frozen=True, kw_only=True)
class ChannelDestinationSettings(DestinationSettings):
    """Puts each message in another channel's inbound queue."""

    EXAMPLE: ClassVar = {"type": "channel", "channelId": "archive"}

    type: Literal["channel"]
    channel_id: Annotated[str, Checked("channel")]
    """A channel in this zone or in default, with any kind of source."""

    def addresses(self) -> list[str]:
        return [f"hands messages to the channel {self.channel_id}"]

    def open(self, services: Services) -> _HandOver:
        return _HandOver(self.channel_id, services)


CONNECTOR = Connector(source=ChannelSourceSettings, destination=ChannelDestinationSettings)
