"""Decides what is wrong."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from quayline.documents.alert import When
from quayline.documents.nodes import SOURCE
from quayline.runtime.alerts.history import History, faults_of
from quayline.runtime.alerts.survey import ENGINE, Certificate, Subject, Survey, WatchedChannel
from quayline.runtime.status import DestinationStatus, ErrorGroup

_DAY = 86_400
_GIB = 2**30


class Finding(NamedTuple):
    condition: str
    subject: Subject
    place: str
    text: str
    gravity: int = 0
    """People who know of the finding are told again when this rises."""

    @property
    def key(self) -> str:
        """The same for as long as the trouble lasts."""
        return "/".join((self.condition, *self.subject, self.place))

    @property
    def sentence(self) -> str:
        return f"{self.subject.kind} {self.subject.id}".rstrip() + f": {self.text}"


def find(
    when: When, sees: Callable[[Subject], bool], survey: Survey, history: History, now: float
) -> Iterator[Finding]:
    free, size = survey.disk
    if when.disk_free_percent and free * 100 < when.disk_free_percent * size:
        text = f"its disk has {free / _GIB:,.1f} GiB free, which is {free / size:.1%}"
        yield Finding("disk", ENGINE, "", text, sum(free < size * each for each in (0.05, 0.01)))
    for name, since in survey.lost_nodes.items():
        if when.fault_minutes and now - since >= when.fault_minutes * 60:
            yield Finding("fault", ENGINE, name, f"the node {name} is lost")
    for each in survey.certificates:
        if when.certificate_days and sees(each.subject):
            yield from _expiring(each, when.certificate_days, now)
    for channel in survey.channels:
        if sees(channel.subject):
            yield from _faults(channel, when, history, now)
            yield from _silence(channel, when, history, now)
            yield from _queues(channel, when)
            yield from _errors(channel, when)


def _expiring(certificate: Certificate, within_days: float, now: float) -> Iterator[Finding]:
    subject, place, expires = certificate
    if (days := (expires.timestamp() - now) / _DAY) < within_days:
        verb = "expires" if days > 0 else "expired"
        text = f"a certificate of {place} {verb} on {expires:%Y-%m-%d at %H:%M} UTC"
        yield Finding("certificate", subject, place, text, sum(days <= each for each in (7, 1, 0)))


def _faults(channel: WatchedChannel, when: When, history: History, now: float) -> Iterator[Finding]:
    for script, fault in faults_of(channel):
        lasted = now - history.fault_began(channel, script)
        if when.fault_minutes and lasted >= when.fault_minutes * 60:
            text = f"the scheduled script {script} fails: {fault}" if script else fault
            yield Finding("fault", channel.subject, script, text)


def _silence(
    channel: WatchedChannel, when: When, history: History, now: float
) -> Iterator[Finding]:
    if when.idle and (arrival := history.arrivals.get(channel.subject.id)):
        _, since = arrival
        if when.idle.seconds_between(since, now) >= when.idle.minutes * 60:
            text = f"nothing has arrived for {_duration(now - since)}"
            yield Finding("idle", channel.subject, "", text)


def _queues(channel: WatchedChannel, when: When) -> Iterator[Finding]:
    activity = channel.activity
    inbound = DestinationStatus(
        node=SOURCE,
        state="running",
        waiting=activity.queues.inbound,
        oldest_seconds=activity.oldest_inbound_seconds,
        delivered=0,
    )
    for queue in (inbound, *activity.destinations):
        age = queue.oldest_seconds or 0
        waits_on_purpose = queue.node in channel.batching and queue.state == "running"
        is_old = when.queue_minutes and age >= when.queue_minutes * 60 and not waits_on_purpose
        is_deep = when.queue_depth and queue.waiting >= when.queue_depth
        is_held = queue.state == "held" and (when.queue_minutes or when.queue_depth)
        if is_held or is_old or is_deep:
            condition = "held" if is_held else "queue"
            yield Finding(condition, channel.subject, queue.node, _described(queue))


def _described(queue: DestinationStatus) -> str:
    name = "the inbound queue" if queue.node == SOURCE else f"the destination {queue.node}"
    state = "has" if queue.state == "running" else f"is {queue.state} with"
    age = f", the oldest for {_duration(queue.oldest_seconds)}" if queue.oldest_seconds else ""
    reason = f": {queue.reason}" if queue.reason else ""
    return f"{name} {state} {queue.waiting:,} waiting{age}{reason}"


def _errors(channel: WatchedChannel, when: When) -> Iterator[Finding]:
    count = channel.activity.queues.error
    if when.errors and count >= when.errors:
        causes = "; ".join(map(_cause, channel.activity.errors[:3]))
        text = f"{count:,} in the error queue ({causes})"
        yield Finding("errors", channel.subject, "", text, len(str(count)))


def _cause(group: ErrorGroup) -> str:
    sentence = group.explanation.rstrip(".")
    return f"{group.count:,} from {group.node}: {sentence[0].lower()}{sentence[1:]}"


def _duration(seconds: float) -> str:
    for unit, length in (("days", _DAY), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.0f} s"
