"""Cache writes that are not stored, or not yet, laid over the caches that are."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from quayline import clock
from quayline.scripting.changes import CacheWrite, Change
from quayline.scripting.world import SharedKey


@dataclass(repr=False)
class CacheOverlay:
    """A key that it has hides the one beneath, even with the value None."""

    channel: dict[str, str | None] = field(default_factory=dict)
    shared: dict[SharedKey, tuple[str | None, float]] = field(default_factory=dict)
    """Each value, and when it expires."""

    def update(self, later: "CacheOverlay") -> None:
        self.channel |= later.channel
        self.shared |= later.shared

    def absorb(self, changes: Iterable[Change]) -> None:
        self.channel.update((each.key, each.value) for each in changes if type(each) is CacheWrite)

    def channel_keys(self, beneath: Iterable[str]) -> list[str]:
        known = dict.fromkeys(beneath, "") | self.channel
        return [key for key, value in known.items() if value is not None]

    def get_shared(self, key: SharedKey) -> str | None:
        value, expiry = self.shared[key]
        return value if clock.seconds() < expiry else None

    def set_shared(self, key: SharedKey, value: str | None, seconds: float | None) -> None:
        self.shared[key] = value, clock.seconds() + (seconds or math.inf)
