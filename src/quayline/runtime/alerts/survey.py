"""What the watch is shown of the engine at one moment."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from quayline.documents.alert import Alert
from quayline.runtime.status import Activity
from quayline.storage.objects import ChannelState


class Subject(NamedTuple):
    """A saved object, or the engine itself."""

    kind: str
    id: str
    zone: str


ENGINE = Subject("engine", "", "")


class Disk(NamedTuple):
    free: int
    size: int
    """Without what the system keeps for itself."""

    @classmethod
    def of(cls, path: Path) -> "Disk":
        usage = shutil.disk_usage(path)
        return cls(usage.free, usage.used + usage.free)


class Certificate(NamedTuple):
    subject: Subject
    place: str
    expires: datetime


@dataclass(frozen=True)
class WatchedChannel:
    subject: Subject
    state: ChannelState
    activity: Activity
    batching: frozenset[str] = frozenset()
    """The destinations whose messages are meant to wait."""

    @property
    def is_known(self) -> bool:
        """While its worker does not answer there is only a fault, and the counts mean nothing."""
        fault, runs_on = self.activity.fault, self.activity.runs_on
        return not fault or self.activity != Activity(fault=fault, runs_on=runs_on)


@dataclass(frozen=True)
class Watcher:
    alert: Alert
    sees_every_zone: bool

    @property
    def subject(self) -> Subject:
        return Subject("alert", self.alert.id, self.alert.zone)

    def sees(self, subject: Subject) -> bool:
        if subject in (ENGINE, self.subject):
            return True
        if self.alert.channels and (
            subject.kind != "channel" or subject.id not in self.alert.channels
        ):
            return False
        return self.sees_every_zone or subject.zone == self.alert.zone


@dataclass(frozen=True, kw_only=True)
class Survey:
    disk: Disk
    channels: Sequence[WatchedChannel] = ()
    certificates: Sequence[Certificate] = ()
    lost_nodes: Mapping[str, float] = field(default_factory=dict)
    """Since when."""
    watchers: Sequence[Watcher] = ()
    unfit: Mapping[Subject, str] = field(default_factory=dict)
    """Alerts that cannot work as they are saved, and why."""
