"""The nodes of a channel's graph."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from quayline.connectors import destination_settings, source_settings
from quayline.connectors.base import DestinationSettings, SourceSettings
from quayline.declarations import Declared, OneOf
from quayline.documents.base import Description, Id
from quayline.documents.functions import AnyFunction, ScriptFunction
from quayline.documents.rules import Condition
from quayline.formats.charsets import Encoding

SOURCE = "source"


@dataclass(frozen=True, kw_only=True)
class Source(Declared):
    """Where a channel's messages come from. Its node id is `source`."""

    connector: Annotated[SourceSettings, OneOf(source_settings)]
    """How messages arrive."""
    reply: Literal["auto", "none"] = "auto"
    """With auto, the sender gets the protocol's own acknowledgement once its message is stored."""
    next: tuple[str, ...] = ()
    """The ids of the first nodes. With several, each gets its own copy of the message."""


@dataclass(frozen=True, kw_only=True)
class Node(Declared):
    id: Id
    """The name by which other nodes lead to this one."""
    type: str
    description: Description = ""


@dataclass(frozen=True, kw_only=True)
class ConditionNode(Condition, Node):
    """Sends a message one way or the other."""

    EXAMPLE: ClassVar = {
        "id": "wanted",
        "type": "condition",
        "rules": [{"path": "MSH-9.1", "in": ["ADT", "ORU"]}],
        "pass": ["tidy"],
        "fail": [],
    }

    type: Literal["condition"]
    pass_: tuple[str, ...] = ()
    """The next nodes if the condition holds."""
    fail: tuple[str, ...] = ()
    """The next nodes if it does not. With none, the path ends."""


@dataclass(frozen=True, kw_only=True)
class MappingNode(Node):
    """Changes a message."""

    EXAMPLE: ClassVar = {
        "id": "tidy",
        "type": "mapping",
        "functions": [ScriptFunction.EXAMPLE],
        "next": ["lab"],
    }

    type: Literal["mapping"]
    functions: tuple[AnyFunction, ...] = ()
    """Run in order."""
    next: tuple[str, ...] = ()
    """The next nodes. With several, each gets its own copy; with none, the path ends."""


@dataclass(frozen=True, kw_only=True)
class DestinationNode(Node):
    """Queues a message for a receiver, and delivers in order."""

    EXAMPLE: ClassVar = {
        "id": "lab",
        "type": "destination",
        "connector": {"type": "mllp", "port": 6662},
    }

    type: Literal["destination"]
    connector: Annotated[DestinationSettings, OneOf(destination_settings)]
    """How messages leave."""
    encoding: Encoding | None = None
    """The character set to send. By default the message's own."""


NODE_TYPES: list[type[Node]] = [ConditionNode, MappingNode, DestinationNode]
AnyNode = Annotated[Node, OneOf(lambda: NODE_TYPES)]
