"""The channels' counts over the last day, for charts. They are kept in memory only."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from quayline.runtime.status import Activity

_RECENT = (10, 3600)
_OLDER = (300, 24 * 3600)
"""The least seconds between readings, and for how many they are kept."""


class Counts(NamedTuple):
    received: int
    delivered: int
    waiting: int
    errors: int


class Reading(NamedTuple):
    time: float
    channels: Mapping[str, Counts]


class Trends:
    def __init__(self) -> None:
        self._kept: dict[tuple[int, int], deque[Reading]] = {_RECENT: deque(), _OLDER: deque()}

    def note(self, activities: Mapping[str, Activity], now: float) -> None:
        recent = self._kept[_RECENT]
        before = recent[-1].channels if recent else {}
        channels = {name: _counts(each, before.get(name)) for name, each in activities.items()}
        reading = Reading(now, {name: each for name, each in channels.items() if each})
        for (apart, span), readings in self._kept.items():
            if not readings or now - readings[-1].time >= apart:
                readings.append(reading)
            while now - readings[0].time > span:
                readings.popleft()

    def over(self, seconds: float, most: int) -> list[Reading]:
        """Up to about `most` readings, oldest first, that end with the latest."""
        recent, older = self._kept[_RECENT], self._kept[_OLDER]
        if not recent:
            return []
        readings = [*(each for each in older if each.time < recent[0].time), *recent]
        end = readings[-1].time
        apart = min(seconds, end - readings[0].time) / most
        chosen = [readings.pop()]
        for each in reversed(readings):
            if end - each.time <= seconds and chosen[-1].time - each.time >= apart:
                chosen.append(each)
        return chosen[::-1]


def _counts(activity: Activity, before: Counts | None) -> Counts | None:
    if activity == Activity(fault=activity.fault) and activity.fault:
        return before  # its worker did not answer, so the zeros are no counts
    delivered = sum(each.delivered for each in activity.destinations)
    queues = activity.queues
    counts = Counts(activity.received, delivered, queues.inbound + queues.outbound, queues.error)
    return before if before == counts else counts  # idle channels then take no memory
