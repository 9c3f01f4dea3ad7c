"""A backlog goes to another channel in groups, and still arrives once and in order."""

from contextlib import closing

import apsw
import pytest

from tests.support.channels import channel, destination
from tests.support.engine import eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import send
from tests.support.stores import sqlite_only


def chained(engine, **source_keys):
    last = channel(source={"type": "channel"})
    last["source"] |= source_keys
    first = channel(destination({"type": "channel", "channelId": last["id"]}))
    engine.deploy(last)
    engine.deploy(first)
    return first, last


def hand_over_backlog(engine, first, numbers):
    engine.control(first["id"], "pause", "out")
    assert send(first, b"".join(map(admission, numbers))) == ["AA"]
    eventually(lambda: engine.status(first["id"])["queues"]["outbound"] >= len(numbers))
    engine.control(first["id"], "resume", "out")
    eventually(lambda: engine.status(first["id"])["queues"]["outbound"], 0)


def arrived(engine, last):
    rows = engine.stored(last["id"], "SELECT body FROM messages ORDER BY id")
    return [int(control_id_of(body)) for (body,) in rows]


@pytest.mark.parametrize("source_keys", [{}, {"preprocessor": "return bytesIn;"}])
def test_a_backlog_arrives_in_order_each_message_with_its_own_origin(engine, source_keys):
    first, last = chained(engine, **source_keys)
    hand_over_backlog(engine, first, range(150))
    assert arrived(engine, last) == list(range(150))
    assert len(engine.stored(last["id"], "SELECT DISTINCT metadata FROM messages")) == 150


@sqlite_only
def test_a_group_whose_mark_was_lost_is_not_stored_again(own_engine):
    first, last = chained(own_engine)
    hand_over_backlog(own_engine, first, range(100))
    own_engine.control(first["id"], "pause", "out")
    own_engine.stop()
    path = own_engine.data / "messages" / f"{first['id']}.db"
    with closing(apsw.Connection(str(path))) as database:
        unmark = "INSERT INTO outbound SELECT node, rank, id, order_key FROM outputs WHERE id > 64"
        database.execute(unmark)
    own_engine.start()
    send(first, admission(100))
    eventually(lambda: own_engine.status(first["id"])["queues"]["outbound"], 37)
    own_engine.control(first["id"], "resume", "out")
    eventually(lambda: own_engine.status(first["id"])["queues"]["outbound"], 0)
    assert arrived(own_engine, last) == list(range(101))
