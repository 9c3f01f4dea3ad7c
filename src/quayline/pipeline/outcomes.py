"""What goes into the pipeline and what comes out. These cross processes, so they are light."""

from collections.abc import Sequence
from typing import NamedTuple

from quayline.pipeline.failures import Failure
from quayline.scripting.changes import Change, LogLine, NewMessage, Reply


class Incoming(NamedTuple):
    id: int
    metadata: str
    context: str
    body: bytes


class Output(NamedTuple):
    node: str
    format: str
    context: str
    body: bytes


class Outcome(NamedTuple):
    """All that came of one message, or of a script apart. It is stored whole or not at all."""

    message_id: int
    path: Sequence[str] = ()
    outputs: Sequence[Output] = ()
    failures: Sequence[Failure] = ()
    discarded_by: str | None = None
    """The node at which it ended, if it reached no destination and did not fail."""
    log: Sequence[LogLine] = ()
    changes: Sequence[Change] = ()
    resend: bool = False
    """A response script asked for it."""
    root: int | None = None
    """For a spawned message: the one that arrived. Its outputs queue in that one's place."""
    order_key: int = 0

    @property
    def spawned(self) -> list[NewMessage]:
        return [each for each in self.changes if isinstance(each, NewMessage) and each.after]

    @property
    def reply(self) -> Reply | None:
        return next((each for each in self.changes if isinstance(each, Reply)), None)
