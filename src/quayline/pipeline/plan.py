"""A checked channel, ready to be sent to the process that runs it."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from quayline.connectors.base import DestinationSettings, SourceSettings
from quayline.documents.channel import Channel
from quayline.documents.nodes import DestinationNode
from quayline.documents.published import Globals
from quayline.expressions.tags import Tag
from quayline.formats import FORMATS, Format
from quayline.formats.textual import TextFormat
from quayline.limits import Limits


@dataclass(frozen=True, repr=False)
class Plan:
    channel: Channel
    revision: str
    format: Format[Any]
    template_formats: Mapping[str, Format[Any]] = field(default_factory=dict)
    """Those with options of their own, by `format_key`."""
    published: tuple[Globals, ...] = ()
    connector_tags: Mapping[str, tuple[Tag, ...]] = field(default_factory=dict)
    """For each destination, the tags whose values are kept when a message is queued."""
    literals: frozenset[str] = frozenset()
    """The words that the configuration writes out. A cache key among them is no content."""
    key: str = field(default_factory=lambda: os.urandom(8).hex(), init=False)
    """Names this very plan, so that a runner compiles it only once."""

    @property
    def limits(self) -> Limits:
        return self.format.limits

    @cached_property
    def replying_destinations(self) -> list[str]:
        """Those whose response script may answer the channel's sender."""
        shared = "".join(each.script for each in self.published)
        return [
            node.id
            for node in self.channel.destinations.values()
            if node.response_script and "postMessageResponse" in node.response_script + shared
        ]

    def format_named(self, name: str, encoding: str | None = None) -> Format[Any]:
        """With the channel's options if it is the channel's format."""
        found = self.template_formats.get(name)
        if found is None:
            plain = name.partition("#")[0]
            found = self.format if plain == self.format.name else FORMATS[plain](None, self.limits)
        if encoding and isinstance(found, TextFormat):
            return type(found)(replace(found.options, encoding=encoding), self.limits)
        return found

    def name_of(self, message_format: Format[Any]) -> str:
        """What `format_named` takes to give this format again."""
        for key, each in self.template_formats.items():
            if each.name == message_format.name and each.options == message_format.options:
                return key
        return message_format.name

    def runs_like(self, other: "Plan") -> bool:
        compared = ("channel", "revision", "limits", "published")
        return all(getattr(self, name) == getattr(other, name) for name in compared)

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


def format_key(name: str, options: Mapping[str, Any]) -> str:
    """It is stored with messages, and stays the same from one revision to the next."""
    return f"{name}#{hashlib.sha256(repr(options).encode()).hexdigest()[:8]}" if options else name
