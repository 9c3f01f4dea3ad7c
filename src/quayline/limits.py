"""The stated limits on input. Each is a setting under `limits.`."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from quayline.declarations import Declared
from quayline.errors import LimitError

KIB = 1024
MIB = 1024 * KIB
SLOW_TO_PARSE_BYTES = 500_000
"""What was read from a message of this size is worth remembering."""


@dataclass(frozen=True, kw_only=True)
class Limits(Declared):
    message_bytes: Annotated[int, Interval(ge=KIB, le=900 * MIB)] = 64 * MIB
    """The largest message. In a batch it applies to each member."""
    nesting: Annotated[int, Interval(ge=1, le=2000)] = 256
    """The deepest nesting of a message."""
    connections_per_listener: Annotated[int, Interval(ge=1)] = 1000
    """How many connections one listener holds open."""
    script_memory_bytes: Annotated[int, Interval(ge=8 * MIB)] = 256 * MIB
    """The memory that one script may use."""
    script_seconds: Annotated[float, Interval(ge=0.1, le=86_400)] = 30
    """How long one script may run, apart from its waits."""
    script_wait_seconds: Annotated[float, Interval(ge=0.1, le=86_400)] = 600
    """How long one script may wait in all, for lookups, files and pauses."""
    spawned_messages: Annotated[int, Interval(ge=1)] = 100_000
    """How many new messages one message may give rise to."""

    def check_size(self, size: int) -> None:
        if size > self.message_bytes:
            raise self.too_large()

    def too_large(self) -> LimitError:
        return LimitError(
            f"the message is larger than the limit of {self.message_bytes:,} bytes",
            remedy="send a smaller one, or raise the setting limits.messageBytes",
        )

    def too_deep(self, place: str = "") -> LimitError:
        return LimitError(
            f"the message is nested more than {self.nesting} deep",
            place=place,
            remedy="flatten it, or raise the setting limits.nesting",
        )
