"""What one look cannot show: since when a channel has been silent, or has had a fault."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from quayline.runtime.alerts.survey import Survey, WatchedChannel
from quayline.storage.objects import ChannelState

SETTLING_SECONDS = 60
"""Trouble that is back within this time never went away. A restart hides some for a moment."""


def faults_of(channel: WatchedChannel) -> Iterator[tuple[str, str]]:
    """Each after the id of its scheduled script, if it has one."""
    if channel.activity.fault:
        yield "", channel.activity.fault
    for script in channel.activity.scheduled_scripts:
        if script.fault and channel.state is not ChannelState.STOPPED:
            yield script.id, script.fault


@dataclass
class History:
    arrivals: dict[str, tuple[int, float]] = field(default_factory=dict)
    """For each channel that may not be idle: its count of messages, and when that last moved."""
    faults: dict[str, float] = field(default_factory=dict)
    """When each began."""
    _faults_seen: dict[str, float] = field(default_factory=dict)

    def note(self, survey: Survey, now: float) -> None:
        self._note_arrivals(survey, now)
        for channel in survey.channels:
            for script, _ in faults_of(channel):
                key = f"{channel.subject.id}/{script}"
                self.faults.setdefault(key, now)
                self._faults_seen[key] = now
        for key in list(self.faults):
            if now - self._faults_seen.setdefault(key, now) >= SETTLING_SECONDS:
                del self.faults[key], self._faults_seen[key]

    def fault_began(self, channel: WatchedChannel, script: str) -> float:
        return self.faults[f"{channel.subject.id}/{script}"]

    def _note_arrivals(self, survey: Survey, now: float) -> None:
        watchers = [each for each in survey.watchers if each.alert.when.idle]
        before, self.arrivals = self.arrivals, {}
        for channel in survey.channels:
            is_watched = any(each.sees(channel.subject) for each in watchers)
            if is_watched and channel.state is not ChannelState.STOPPED:
                last, received = before.get(channel.subject.id), channel.activity.received
                if channel.is_known and (last is None or last[0] != received):
                    last = received, now
                if last:
                    self.arrivals[channel.subject.id] = last
