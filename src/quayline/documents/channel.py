"""A channel: one source and a graph of nodes."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval, MaxLen

from quayline.connectors.base import ConnectorSettings
from quayline.declarations import Checked
from quayline.documents.base import Document, Json, NodePath
from quayline.documents.channel_state import CacheEntry, ScheduledScript
from quayline.documents.delivery import Retention
from quayline.documents.nodes import NODE_TYPES, SOURCE, AnyNode, DestinationNode, Source
from quayline.documents.sample import FormatName, Sample
from quayline.errors import InvalidError

_HL7_SEARCH_FIELDS = (
    *("MSH-10", "MSH-9.1", "MSH-9.2", "PID-2.1", "PID-3.1", "PID-4.1", "PID-5.1", "PID-18.1"),
    *("MRG-1.1", "PV1-19.1", "ORC-2.1", "ORC-3.1", "OBR-2.1", "OBR-3.1"),
)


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
    order_key: NodePath | None = None
    """A path in the source, such as PID-3.1. Only messages with the same value there stay in order,
    so that each destination can send several at once."""
    lanes: Annotated[int, Interval(ge=1, le=64)] = 8
    """With an orderKey: how many messages each destination sends at once."""
    search_fields: Annotated[tuple[NodePath, ...], MaxLen(30)] | None = None
    """The paths that are indexed for search. HL7 has its usual ids and names by default."""
    patient_field: NodePath | None = None
    """The path of patients' ids. For HL7 by default PID-3.1."""
    retention: Retention = field(default_factory=Retention)
    samples: tuple[Sample, ...] = ()
    """Messages to test with. Through MCP, only the sample tools change them."""

    def __post_init__(self) -> None:
        if len(self.declared_cache) < len(self.cache):
            raise InvalidError("two entries have one key", place="cache", remedy="remove one")
        if len({each.id for each in self.scheduled_scripts}) < len(self.scheduled_scripts):
            cause = "two scripts have one id"
            raise InvalidError(cause, place="scheduledScripts", remedy="rename one")
        for node in self.destinations.values():
            if node.retry.on_reject == "holdKey" and self.order_key is None:
                place, remedy = f"nodes[{node.id}].retry.onReject", "add one, or use hold"
                raise InvalidError("the channel has no orderKey", place=place, remedy=remedy)

    @property
    def patient_path(self) -> str | None:
        return self.patient_field or ("PID-3.1" if self.format == "hl7" else None)

    @property
    def indexed_paths(self) -> tuple[str, ...]:
        usual = _HL7_SEARCH_FIELDS if self.format == "hl7" else ()
        listed = usual if self.search_fields is None else self.search_fields
        return tuple(dict.fromkeys(filter(None, [self.patient_path, *listed])))

    @cached_property
    def declared_cache(self) -> dict[str, CacheEntry]:
        return {entry.key: entry for entry in self.cache}

    def declared_value(self, key: str) -> str | None:
        """As JSON: what a cache key holds if it was never written, or was removed."""
        entry = self.declared_cache.get(key)
        return json.dumps(entry.value) if entry and entry.value is not None else None

    def scheduled(self, when: str) -> list[ScheduledScript]:
        return [each for each in self.scheduled_scripts if each.when == when]

    @cached_property
    def destinations(self) -> dict[str, DestinationNode]:
        return {node.id: node for node in self.nodes if isinstance(node, DestinationNode)}

    @property
    def connectors(self) -> dict[str, ConnectorSettings]:
        sending = {name: node.connector for name, node in self.destinations.items()}
        return {SOURCE: self.source.connector, **sending}
