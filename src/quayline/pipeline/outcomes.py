"""What goes into the pipeline and what comes out. These cross processes, so they are light."""

from collections.abc import Sequence
from typing import NamedTuple

from quayline.pipeline.failures import Failure


class Incoming(NamedTuple):
    id: int
    body: bytes


class Output(NamedTuple):
    node: str
    format: str
    body: bytes


class LogLine(NamedTuple):
    time: float
    level: str
    node: str
    text: str


class Outcome(NamedTuple):
    """All that came of one message. It is stored whole or not at all."""

    message_id: int
    path: Sequence[str]
    outputs: Sequence[Output] = ()
    failures: Sequence[Failure] = ()
    discarded_by: str | None = None
    """The node at which it ended, if it reached no destination and did not fail."""
    log: Sequence[LogLine] = ()
