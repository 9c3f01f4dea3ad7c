"""How a running channel is doing. Nothing here derives from content."""

from dataclasses import dataclass, field

from quayline.declarations import Declared


@dataclass(frozen=True, kw_only=True)
class DestinationStatus(Declared):
    node: str
    state: str
    """running, retrying, paused, held (after rejections) or stopped."""
    waiting: int
    oldest_seconds: float | None = None
    delivered: int
    attempts: int = 0
    """On the message at the head of the queue."""
    held_keys: int = 0
    """How many orderKey values wait for a rejected message."""
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class ErrorGroup(Declared):
    kind: str
    node: str
    count: int
    explanation: str


@dataclass(frozen=True, kw_only=True)
class ScheduleStatus(Declared):
    id: str
    next_run: str | None = None
    fault: str | None = None
    """Why its last run failed, or what it is waiting for."""


@dataclass(frozen=True, kw_only=True)
class BackfillStatus(Declared):
    left: int
    to: list[str]
    per_second: float


@dataclass(frozen=True, kw_only=True)
class QueueDepths(Declared):
    inbound: int = 0
    outbound: int = 0
    error: int = 0


@dataclass(frozen=True, kw_only=True)
class Activity(Declared):
    fault: str | None = None
    """What keeps the channel from receiving or routing."""
    runs_on: str | None = None
    """In a cluster, the node that has its queues."""
    queues: QueueDepths = field(default_factory=QueueDepths)
    oldest_inbound_seconds: float | None = None
    received: int = 0
    discarded: int = 0
    pruned: int = 0
    """Since the engine started."""
    refused: int = 0
    """Since the engine started: not stored, being too large or meeting a full disk."""
    received_per_second: float = 0
    """Over the last minute."""
    delivered_per_second: float = 0
    destinations: tuple[DestinationStatus, ...] = ()
    errors: tuple[ErrorGroup, ...] = ()
    backfill: BackfillStatus | None = None
    scheduled_scripts: tuple[ScheduleStatus, ...] = ()
