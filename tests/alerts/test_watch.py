"""What is told to whom and when, by a clock that the test turns."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.documents.alert import Alert
from quayline.documents.connection import WebServiceConnection
from quayline.documents.hours import Hours
from quayline.documents.library import Library
from quayline.runtime.alerts.survey import (
    Certificate,
    Disk,
    Subject,
    Survey,
    WatchedChannel,
    Watcher,
)
from quayline.runtime.alerts.watch import Watch
from quayline.runtime.resources import Environment, Resources
from quayline.runtime.status import Activity, DestinationStatus, ErrorGroup, QueueDepths
from quayline.storage.folder import DataFolder
from quayline.storage.objects import ChannelState
from quayline.validation import validate
from tests.support.mail import MailServer
from tests.support.web import Answer

ADT = Subject("channel", "adt", "default")
FRIDAY_NOON = datetime(2026, 3, 6, 12, tzinfo=UTC)
STARTING = Activity(fault="the channel's worker is starting")


def errors(count):
    explanation = "A script threw an error."
    group = ErrorGroup(kind="script", node="tidy", count=count, explanation=explanation)
    return Activity(queues=QueueDepths(error=count), errors=(group,), received=count)


def queue(waiting=1, seconds=1, state="running"):
    status = DestinationStatus(
        node="out", state=state, waiting=waiting, oldest_seconds=seconds, delivered=0
    )
    return Activity(destinations=(status,), received=waiting)


class Scene:
    def __init__(self, folder, mail, web, loop):
        self.mail, self.web, self.now, self._loop = mail, web, FRIDAY_NOON, loop
        hook = {"kind": "connection", "id": "chat", "type": "webService", "url": web.url}
        library = Library({("connection", "chat"): validate(WebServiceConnection, hook)})
        self.resources = Resources(Environment(DataFolder(folder), library))
        self.set_alert()
        self.restart()

    def set_alert(self, to=("a@example.org",), **keys):
        email = {"port": self.mail.port, "from": "engine@example.org", "to": to}
        self.alert = validate(Alert, {"kind": "alert", "id": "ops", "email": email, **keys})

    def restart(self):
        self.watch = Watch(self.resources, "http://127.0.0.1:8480")

    def after(self, minutes, activity=None, *, free=50, batching=frozenset(), **more):
        """The subjects of the e-mails that a look then sends."""
        self.now += timedelta(minutes=minutes)
        channel = WatchedChannel(ADT, ChannelState.STARTED, activity or Activity(), batching)
        watchers = [Watcher(self.alert, sees_every_zone=False)]
        survey = Survey(disk=Disk(free, 100), channels=[channel], watchers=watchers, **more)
        before = len(self.mail.envelopes)
        self._loop.run(self.watch.look(survey, self.now.timestamp()))
        self._loop.run(self.watch.finish())
        return [each["subject"].removeprefix("[Quayline] ") for each in self.mail.mails[before:]]

    @property
    def conditions(self):
        return [each.finding.condition for each in self.watch.current()]


@pytest.fixture
def scene(tmp_path, web):
    with MailServer() as mail, asyncio.Runner() as loop:
        made = Scene(tmp_path, mail, web, loop)
        yield made
        loop.run(made.resources.close())


def test_trouble_is_told_once_then_recalled_then_cleared(scene):
    told = "channel adt: 2 in the error queue (2 from tidy: a script threw an error)"
    assert scene.after(0) == []
    assert scene.after(1, errors(2)) == [f"Alert: {told}"]
    assert scene.after(239, errors(2)) == []
    assert scene.after(1, errors(2)) == [f"Reminder: {told}"]
    assert scene.after(1) == scene.conditions == []
    assert scene.after(1) == [f"All clear: {told}"]
    assert scene.after(1000) == []


def test_trouble_that_comes_and_goes_is_one_incident_until_it_grows_tenfold(scene):
    assert len(scene.after(0, errors(1))) == 1
    assert [scene.after(0.25, errors(count)) for count in (0, 3, 0, 9)] == [[]] * 4
    assert scene.after(1, errors(10))[0].startswith("Alert: channel adt: 10 in")


def test_a_node_is_told_of_once_it_has_been_lost_for_a_minute(scene):
    lost, told = {"south": scene.now.timestamp()}, "engine: the node south is lost"
    assert scene.after(0.5, lost_nodes=lost) == []
    assert scene.after(0.5, lost_nodes=lost) == [f"Alert: {told}"]
    assert scene.after(1) + scene.after(1) == [f"All clear: {told}"]


def test_a_restart_neither_forgets_nor_repeats(scene):
    scene.set_alert(when={"faultMinutes": None})
    assert len(scene.after(0, errors(1))) == 1
    scene.restart()
    assert scene.after(5, STARTING) == scene.after(5, STARTING) == scene.after(5, errors(1)) == []
    scene.restart()
    assert scene.after(225, errors(1))[0].startswith("Reminder")
    scene.restart()
    assert scene.after(1) == []
    assert scene.after(1)[0].startswith("All clear")


def test_a_damaged_or_unwritable_memory_stops_no_alert(scene, tmp_path):
    (tmp_path / "alerts.json").write_text("{")
    (tmp_path / "alerts.part").symlink_to(tmp_path / "gone" / "file")
    scene.restart()
    assert scene.after(0, free=9)[0].startswith("Alert: engine: its disk has")
    assert scene.after(1, free=9) == []


@pytest.mark.parametrize(
    ("activity", "expected"),
    [
        (queue(seconds=899), []),
        (queue(seconds=900), ["queue"]),
        (queue(waiting=1_000_000), []),
        (queue(state="held"), ["held"]),
        (Activity(queues=QueueDepths(inbound=1), oldest_inbound_seconds=900), ["queue"]),
    ],
)
def test_a_recipient_alone_hears_of_stuck_queues(scene, activity, expected):
    assert len(scene.after(0, activity)) == len(expected)
    assert scene.conditions == expected


def test_messages_that_wait_for_their_batch_are_not_stuck_unless_it_fails(scene):
    assert scene.after(0, queue(seconds=9000), batching={"out"}) == []
    assert scene.after(0, queue(seconds=9000, state="retrying"), batching={"out"}) == [
        "Alert: channel adt: the destination out is retrying with 1 waiting, the oldest for 2 hours"
    ]


def test_a_condition_can_be_added_or_turned_off(scene):
    scene.set_alert(when={"queueDepth": 100, "errors": None})
    assert scene.after(0, errors(5)) == scene.after(0, queue(99)) == []
    assert "has 100 waiting" in scene.after(0, queue(100))[0]


def test_a_fault_is_told_once_it_has_lasted(scene):
    taken = Activity(fault="cannot listen", received=1)
    assert scene.after(0, taken) == scene.after(1) == scene.after(1, taken) == []
    assert scene.after(1, taken) == ["Alert: channel adt: cannot listen"]


def test_a_certificate_is_told_of_again_as_its_end_nears(scene):
    scene.set_alert(remindMinutes=None)
    held = [Certificate(ADT, "the source", FRIDAY_NOON + timedelta(days=31, hours=1))]
    told = [day for day in range(1, 35) if scene.after(24 * 60, certificates=held)]
    assert told == [2, 25, 31, 32]
    assert "expired on 2026-04-06" in scene.mail.mails[-1]["subject"]


def test_silence_counts_only_within_the_hours_and_ends_only_with_a_message(scene):
    hours = {"days": ["Mon", "friday"], "from": "7:00", "to": "19:00", "timeZone": "UTC"}
    scene.set_alert(when={"idle": {"minutes": 30, **hours}}, remindMinutes=None)
    assert scene.after(6 * 60 + 50, Activity(received=1)) == []
    scene.restart()
    assert scene.after(60 * 60 + 29, Activity(received=1)) == []  # Monday, 07:19
    assert scene.after(1, Activity(received=1)) == [
        "Alert: channel adt: nothing has arrived for 2 days"
    ]
    assert [scene.after(8 * 60, Activity(received=1)) for _ in range(3)] == [[]] * 3
    assert scene.after(1, Activity(received=2)) == []
    assert scene.after(1, Activity(received=2))[0].startswith("All clear")


def test_a_night_shift_is_an_hour_shorter_when_the_clocks_go_forward():
    night = {"days": ["sat"], "from": "22:00", "to": "06:00", "timeZone": "America/Chicago"}
    start = FRIDAY_NOON.timestamp()
    assert validate(Hours, night).seconds_between(start, start + 3 * 86_400) == 7 * 3600


@given(st.integers(0, 23), st.integers(0, 24), st.integers(0, 10**9))
def test_any_week_holds_each_days_hours_once(opens, closes, start):
    hours = validate(Hours, {"from": f"{opens}:00", "to": f"{closes}:00", "timeZone": "+05:30"})
    daily = (closes - opens) % 24 or 24
    assert hours.seconds_between(start, start + 7 * 86_400) == 7 * daily * 3600


def test_a_failed_notice_is_retried_for_that_recipient_alone(scene):
    scene.set_alert(to=["a@example.org; B <b@example.org>"], webhook={"connection": "chat"})
    scene.web.on("/", Answer(503), Answer(404), Answer(200))
    scene.after(0, errors(1))
    assert sorted(each.rcpt_tos for each in scene.mail.envelopes) == [
        ["a@example.org"],
        ["b@example.org"],
    ]
    assert ["by webhook cannot be sent" in each for each in scene.after(0.1, errors(1))] == [1, 1]
    assert len(scene.web.seen) == 1
    assert scene.after(1, errors(1)) == []
    scene.restart()
    for _ in range(4):
        scene.after(1, errors(1))
    assert len(scene.web.seen) == 3
    [event] = json.loads(scene.web.seen[-1].body)["events"]
    assert (event["event"], event["condition"], event["id"]) == ("raised", "errors", "adt")
    assert scene.conditions == ["errors"]


def test_trouble_that_ended_while_mail_was_down_is_still_told(scene):
    scene.mail.recipient_replies["a@example.org"] = "451 later"
    assert scene.after(0, errors(1)) == scene.after(5) == scene.after(5) == []
    assert scene.conditions == ["alert"]
    scene.mail.recipient_replies.clear()
    assert scene.after(10) == [
        "All clear: channel adt: 1 in the error queue (1 from tidy: a script threw an error)"
    ]
    assert scene.after(1) == scene.after(1) == scene.after(1) == []
