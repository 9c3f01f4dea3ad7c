"""A checked channel, ready to be sent to the process that runs it."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

from quayline.connectors.base import DestinationSettings, SourceSettings
from quayline.documents.channel import Channel
from quayline.documents.nodes import DestinationNode
from quayline.formats import FORMATS, Format
from quayline.formats.textual import TextFormat
from quayline.limits import Limits


@dataclass(frozen=True, repr=False)
class Plan:
    channel: Channel
    revision: str
    format: Format[Any]
    key: str = field(default_factory=lambda: os.urandom(8).hex(), init=False)
    """Names this very plan, so that a runner compiles it only once."""

    @property
    def limits(self) -> Limits:
        return self.format.limits

    def format_named(self, name: str, encoding: str | None = None) -> Format[Any]:
        """With the channel's options if it is the channel's format."""
        found = self.format if name == self.format.name else FORMATS[name](None, self.limits)
        if encoding and isinstance(found, TextFormat):
            return type(found)(replace(found.options, encoding=encoding), self.limits)
        return found

    def with_limits(self, limits: Limits) -> "Plan":
        return replace(self, format=type(self.format)(self.format.options, limits))

    def without_connectors(self) -> "Plan":
        """Runners hold users' code, so they get no addresses and load no transport's library."""
        channel = self.channel
        nodes = tuple(
            replace(node, connector=DestinationSettings(type=node.connector.type))
            if isinstance(node, DestinationNode)
            else node
            for node in channel.nodes
        )
        source = replace(
            channel.source, connector=SourceSettings(type=channel.source.connector.type)
        )
        return replace(self, channel=replace(channel, source=source, nodes=nodes, samples=()))
