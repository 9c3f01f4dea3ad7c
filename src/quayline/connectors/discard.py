"""The destination that takes every message and sends it nowhere."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from quayline.connectors.base import Connector, Delivered, DestinationSettings, Outgoing, Services


class Discard:
    async def send(self, outgoing: Outgoing) -> Delivered:
        return Delivered()

    async def close(self) -> None:
        """There is nothing to let go of."""


@dataclass(frozen=True, kw_only=True)
class DiscardSettings(DestinationSettings):
    """Completes a message without sending it. What would have been sent is still stored."""

    EXAMPLE: ClassVar = {"type": "discard"}

    type: Literal["discard"]

    def open(self, services: Services) -> Discard:
        return Discard()


CONNECTOR = Connector(destination=DiscardSettings)
