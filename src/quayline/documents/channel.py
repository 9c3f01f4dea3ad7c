"""A channel: one source and a graph of nodes."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from annotated_types import MaxLen

from quayline.connectors.base import ConnectorSettings
from quayline.documents.base import Document, Json
from quayline.documents.nodes import NODE_TYPES, SOURCE, AnyNode, DestinationNode, Source
from quayline.documents.sample import FormatName, Sample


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
    samples: tuple[Sample, ...] = ()
    """Messages to test with. Through MCP, only the sample tools change them."""

    @property
    def destinations(self) -> dict[str, DestinationNode]:
        return {node.id: node for node in self.nodes if isinstance(node, DestinationNode)}

    @property
    def connectors(self) -> dict[str, ConnectorSettings]:
        sending = {name: node.connector for name, node in self.destinations.items()}
        return {SOURCE: self.source.connector, **sending}
