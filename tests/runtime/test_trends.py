from itertools import pairwise

import pytest

from quayline.runtime.status import Activity
from quayline.runtime.trends import Trends
from tests.support import calls
from tests.support.channels import channel
from tests.support.engine import Engine, eventually, hastened
from tests.support.hl7 import admission
from tests.support.peers import send


def test_a_day_is_kept_and_any_span_gives_few_readings_that_end_now():
    trends, end = Trends(), 2 * 86_400
    for now in range(0, end + 1, 15):
        trends.note({"a": Activity(received=now)}, now)
    for span in (900, 3600, 21_600, 86_400):
        times = [each.time for each in trends.over(span, 60)]
        assert times[-1] == end
        assert 0.95 * span <= end - times[0] <= span
        assert 30 <= len(times) <= 61
        assert all(earlier < later for earlier, later in pairwise(times))
    assert end - trends.over(10 * 86_400, 60)[0].time <= 86_400


def test_a_worker_that_does_not_answer_is_no_fall_to_zero():
    trends = Trends()
    for now, activity in enumerate([Activity(received=500), Activity(fault="no answer")]):
        trends.note({"a": activity}, now * 15)
    assert [each.channels["a"].received for each in trends.over(60, 60)] == [500, 500]


@pytest.fixture
def engine(tmp_path):
    with Engine(tmp_path, hastened("quayline.runtime.trends", _RECENT=(0.5, 3600))) as running:
        yield running


def test_rates_are_given_only_for_zones_that_one_can_view(engine):
    feed = channel()
    engine.deploy(feed)
    engine.call("add_user", name="outsider")

    def messages_in_trends():
        send(feed, admission(1))
        engine.status(feed["id"])  # has the engine take a reading, if one is due
        return engine.call("get_trends")["receivedByChannel"]

    def delivered_in_trends():
        return any(engine.call("get_trends", channelId=feed["id"])["deliveredPerSecond"])

    assert list(eventually(messages_in_trends, seconds=90)) == [feed["id"]]
    eventually(lambda: messages_in_trends() and delivered_in_trends())
    headers = {"Authorization": f"Bearer {engine.token('read', 'outsider', 'api')}"}
    theirs = calls.post(f"{engine.url}/api/get_trends", headers=headers).json()
    assert (theirs["receivedByChannel"], set(theirs["receivedPerSecond"])) == ({}, {0})
