"""A channel: one source and a graph of nodes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, ClassVar, Literal

from annotated_types import MaxLen

from quayline.connectors.base import ConnectorSettings
from quayline.declarations import Checked
from quayline.documents.base import Document, Json
from quayline.documents.channel_state import CacheEntry, ScheduledScript
from quayline.documents.nodes import NODE_TYPES, SOURCE, AnyNode, DestinationNode, Source
from quayline.documents.sample import FormatName, Sample
from quayline.errors import InvalidError


@dataclass(frozen=True, kw_only=True)
class Channel(Document):
    """One source and a graph of nodes."""

    EXAMPLE: ClassVar = {
        "kind": "channel",
        "id": "adt-to-lab",
        "format": "hl7",
        "source": {"connector": {"type": "mllp", "port": 6661}, "next": ["wanted"]},
        "nodes": [node.EXAMPLE for node in NODE_TYPES],
    }

    kind: Literal["channel"]
    format: FormatName = "hl7"
    """How the source's bytes are parsed, such as hl7, x12, json, xml or csv."""
    format_options: Json = field(default_factory=dict)
    """Settings of the format, such as encoding."""
    source: Source
    """Where messages come from."""
    nodes: Annotated[tuple[AnyNode, ...], MaxLen(1000)] = ()
    scheduled_scripts: Annotated[tuple[ScheduledScript, ...], MaxLen(100)] = ()
    cache: tuple[CacheEntry, ...] = ()
    """Declares keys of the channel cache. Scripts may use other keys too."""
    script_variables: Annotated[Json, Checked("scriptVariables")] = field(
        default_factory=dict, repr=False
    )
    """Values that the channel's scripts see as globals, by name."""
    samples: tuple[Sample, ...] = ()
    """Messages to test with. Through MCP, only the sample tools change them."""

    def __post_init__(self) -> None:
        if len(self.declared_cache) < len(self.cache):
            raise InvalidError("two entries have one key", place="cache", remedy="remove one")
        if len({each.id for each in self.scheduled_scripts}) < len(self.scheduled_scripts):
            cause = "two scripts have one id"
            raise InvalidError(cause, place="scheduledScripts", remedy="rename one")

    @cached_property
    def declared_cache(self) -> dict[str, CacheEntry]:
        return {entry.key: entry for entry in self.cache}

    def scheduled(self, when: str) -> list[ScheduledScript]:
        return [each for each in self.scheduled_scripts if each.when == when]

    @cached_property
    def destinations(self) -> dict[str, DestinationNode]:
        return {node.id: node for node in self.nodes if isinstance(node, DestinationNode)}

    @property
    def connectors(self) -> dict[str, ConnectorSettings]:
        sending = {name: node.connector for name, node in self.destinations.items()}
        return {SOURCE: self.source.connector, **sending}
