"""A seeded run of everything that befalls a feed, checked against its receivers' own ledgers."""

import random
from collections import Counter, defaultdict
from contextlib import closing, suppress

import apsw
import pytest

from tests.support.channels import channel, destination, mapping, mllp
from tests.support.disks import disk_full
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import Receiver, ack, send
from tests.support.stores import sqlite_only

NODES = ("strict", "lenient")


class Peer(Receiver):
    def __init__(self):
        super().__init__(self._answer)
        self.accepted = []
        self.rejects = Counter()
        self.is_up = True

    def _answer(self, message, _):
        name = control_id_of(message)
        if self.rejects[name]:
            self.rejects[name] -= 1
            return ack(name, "AE")
        self.accepted.append(name)
        return ack(name)


class Feed:
    """The strict destination holds at a rejection, so it must get each patient's in order."""

    def __init__(self, engine, peers, seed):
        self.engine, self.peers, self.random = engine, peers, random.Random(seed)
        self.acknowledged, self.given_up = [], set()
        self.repeats_allowed = 0
        strict = destination(mllp(peers[0].port), "strict", retry={"onReject": "holdKey"})
        nodes = [mapping("", then=NODES), strict, destination(mllp(peers[1].port), "lenient")]
        self.document = channel(*nodes, orderKey="PID-3.1")
        self.id = self.document["id"]
        engine.deploy(self.document)
        self._numbers = iter(range(10**6))

    def arrive(self):
        names = [f"{self.random.choice('abcde')}{next(self._numbers)}" for _ in range(8)]
        for peer in self.peers:
            share = self.random.choice([0, 0.2, 1])
            peer.rejects.update(name for name in names if self.random.random() < share)
        codes = send(self.document, *(admission(name, patient=name[0]) for name in names))
        self.acknowledged += [name for name, code in zip(names, codes, strict=True) if code == "AA"]

    def control(self):
        action = self.random.choice(["pause", "resume", "resume", "retry"])
        self.engine.control(self.id, action, self.random.choice(NODES))

    def skip(self):
        self.engine.control(self.id, "skip", "lenient")

    def resubmit(self):
        chosen = {"all": True, "outOfOrder": True}
        self.engine.call("resolve_errors", channelId=self.id, action="resubmit", **chosen)

    def discard(self):
        failed = "SELECT id, body FROM messages WHERE id IN (SELECT message_id FROM errors)"
        for number, body in self.engine.stored(self.id, failed)[:1]:
            chosen = {"action": "discard", "messageIds": [str(number)]}
            if self.engine.call("resolve_errors", channelId=self.id, **chosen)["count"]:
                self.given_up.add(control_id_of(body))

    def deploy(self):
        self.engine.deploy(self.document | {"lanes": self.random.randint(1, 4)})

    def stop_and_start(self):
        self.engine.control(self.id, "stop")
        try:
            self.resubmit()
        finally:
            self.engine.control(self.id, "start")

    def outage(self):
        peer = self.random.choice(self.peers)
        peer.stop() if peer.is_up else peer.start()
        self.repeats_allowed += 8 * peer.is_up  # an ACK may be lost on each lane
        peer.is_up = not peer.is_up

    def full_disk(self):
        self.arrive()
        with disk_full(self.engine):
            for act in (self.arrive, self.control, self.resubmit, self.discard, self.deploy):
                with suppress(RefusedError):
                    act()

    def kill(self):
        self.arrive()
        self.engine.kill()
        self.repeats_allowed += 8
        self.engine.start()

    def drain(self):
        for node in NODES:
            self.engine.control(self.id, "resume", node)
        self.resubmit()
        return self.engine.status(self.id)["queues"]

    def counts(self):
        status = self.engine.status(self.id)
        destinations = [(each["waiting"], each["delivered"]) for each in status["destinations"]]
        return destinations, *(status[key] for key in ("queues", "received", "discarded"))


@pytest.mark.parametrize(("seed", "is_rough"), [(0, False), (3, True)])
def test_no_mix_of_mishaps_loses_doubles_or_reorders_a_message(own_engine, seed, is_rough):
    """Only an outage or a kill, which a rough run has, may repeat a message."""
    with Peer() as strict, Peer() as lenient:
        feed = Feed(own_engine, [strict, lenient], seed)
        acts = [feed.arrive, feed.control] * 20 + [feed.resubmit, feed.deploy] * 8
        acts += [feed.skip, feed.discard, feed.stop_and_start, feed.full_disk] * 4
        acts += ([feed.outage] * 8 + [feed.kill]) * is_rough
        feed.random.shuffle(acts)
        for act in acts:
            try:
                act()
            except RefusedError as refusal:
                if "none was skipped" not in str(refusal):
                    raise
        for peer in feed.peers:
            if not peer.is_up:
                peer.start()
        eventually(feed.drain, {"inbound": 0, "outbound": 0, "error": 0})
    for peer in feed.peers:
        assert set(feed.acknowledged) - feed.given_up <= set(peer.accepted) <= {*feed.acknowledged}
        assert len(peer.accepted) - len(set(peer.accepted)) <= feed.repeats_allowed
    by_patient = defaultdict(list)
    for name in strict.accepted:
        by_patient[name[0]].append(int(name[1:]))
    assert by_patient == {patient: sorted(numbers) for patient, numbers in by_patient.items()}
    counted = feed.counts()
    assert counted[2] == len(feed.acknowledged)
    own_engine.kill()
    own_engine.start()
    assert feed.counts() == counted


def test_pruning_by_size_frees_room_and_a_full_disk_gets_no_ack(own_engine, receiver):
    """disk-fills-with-history"""
    document = channel(destination(mllp(receiver.port)))
    own_engine.deploy(document)
    bulk = [admission(number) + b"NTE|" + b"x" * 200_000 for number in range(30)]
    send(document, *bulk)
    eventually(lambda: own_engine.status(document["id"])["destinations"][0]["delivered"], 30)
    with disk_full(own_engine):
        assert send(document, admission("refused")) == ["AR"]
        own_engine.deploy(document | {"retention": {"maxSize": "5 MB"}})
    eventually(lambda: own_engine.status(document["id"])["pruned"] >= 18)

    def pages():
        """PostgreSQL reuses room only after a vacuum."""
        return own_engine.database or own_engine.stored(document["id"], "PRAGMA page_count")

    before = pages()
    assert set(send(document, *bulk[:10])) == {"AA"}
    eventually(lambda: len(receiver.ids), 40)
    assert pages() == before
    own_engine.kill()
    own_engine.start()
    assert own_engine.status(document["id"])["pruned"] >= 18


@sqlite_only
def test_a_reader_that_stays_stops_no_message_and_the_wal_shrinks_after_it(own_engine):
    document = channel()
    own_engine.deploy(document)
    file = own_engine.data / "messages" / f"{document['id']}.db"
    wal, large = file.with_suffix(".db-wal"), admission("1") + b"NTE|" + b"x" * 400_000
    with closing(apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READONLY)) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM messages").fetchall()
        assert set(send(document, *[large] * 100)) == {"AA"}
        eventually(lambda: wal.stat().st_size > 75_000_000)
    eventually(lambda: send(document, admission("2")) and wal.stat().st_size < 70_000_000)
