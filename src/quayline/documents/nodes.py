"""The nodes of a channel's graph."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from quayline.connectors import destination_settings, source_settings
from quayline.connectors.base import DestinationSettings, Seconds, SourceSettings
from quayline.declarations import Declared, OneOf
from quayline.documents.base import Description, Id, Script
from quayline.documents.delivery import Retry
from quayline.documents.functions import AnyFunction, ScriptFunction, SplitFunction
from quayline.documents.rules import Condition
from quayline.documents.sample import FormatName
from quayline.errors import InvalidError
from quayline.formats.charsets import Encoding

SOURCE = "source"


@dataclass(frozen=True, kw_only=True)
class Source(Declared):
    """Where a channel's messages come from. Its node id is `source`."""

    connector: Annotated[SourceSettings, OneOf(source_settings)]
    """How messages arrive."""
    preprocessor: Script | None = None
    """JavaScript that turns `bytesIn` into `bytesOut` before they are split and parsed."""
    reply: Literal["auto", "none", "script", "pipeline"] = "auto"
    """What the sender gets once its message is stored: the protocol's own acknowledgement,
    nothing, what replyScript returns, or what a node posts with qie.postMessageResponse."""
    reply_script: Script | None = None
    """For reply: script. If it returns nothing, the sender gets the usual acknowledgement."""
    reply_timeout_seconds: Seconds = 30
    """For reply: pipeline. After this long the sender is told that no response came."""
    next: tuple[str, ...] = ()
    """The ids of the first nodes. With several, each gets its own copy of the message."""

    def __post_init__(self) -> None:
        if (self.reply == "script") != (self.reply_script is not None):
            raise InvalidError("replyScript and reply: script go together", remedy="give both")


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

    def __post_init__(self) -> None:
        for index, function in enumerate(self.functions[:-1]):
            if isinstance(function, SplitFunction) and not (
                function.keep_original or function.when
            ):
                raise InvalidError(
                    "this would never run, as a split's messages go on at the next node",
                    place=f"functions[{index + 1}]",
                    remedy="move it to a mapping after this one",
                )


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
    retry: Retry = field(default_factory=Retry)
    response_script: Script | None = None
    """JavaScript that reads the receiver's `response`, and may overrule what it means."""
    response_format: FormatName | None = None
    """How to parse `response`. By default as the message that was sent, else as text."""


NODE_TYPES: list[type[Node]] = [ConditionNode, MappingNode, DestinationNode]
AnyNode = Annotated[Node, OneOf(lambda: NODE_TYPES)]
