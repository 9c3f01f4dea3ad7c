"""Resubmitting, skipping, backfilling and pruning lose, double and reorder nothing."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.channels import channel, destination, mapping, mllp
from tests.support.disks import disk_full
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import Receiver, ack, send

FAILS_FOR_BAD = "if (message.getValue('PID-5.1') == 'Bad') throw new Error('bad')"
SPAWNS_EACH_NOTE = """
    for (const id of message.getValue('NTE-1').split(',')) {
        if (id == 'bad') return message.error('bad');
        const child = qie.parseHL7String(message.toString());
        child.setValue('MSH-10', id);
        qie.spawnNewMessage(child);
    }
    message.discard();"""


def resubmit(engine, document, *ids):
    chosen = {"messageIds": list(map(str, ids))} if ids else {"all": True}
    return engine.call(
        "resolve_errors", channelId=document["id"], action="resubmit", outOfOrder=True, **chosen
    )["count"]


def backfill(engine, document, node, rate=1000):
    job = {"destinations": [node], "perSecond": rate, "all": True}
    engine.call("start_backfill", channelId=document["id"], **job)


def reaches(engine, document, **depths):
    depths = {"inbound": 0, "outbound": 0, "error": 0} | depths
    eventually(lambda: engine.status(document["id"])["queues"], depths)


def out(engine, document):
    return engine.status(document["id"])["destinations"][0]


def mended(document, script=""):
    """Its first node is a mapping, which now runs this script."""
    first, *others = document["nodes"]
    return document | {"nodes": [mapping(script, name=first["id"], then=first["next"]), *others]}


class Gate(Receiver):
    """Answers nothing until it is opened."""

    def __init__(self):
        super().__init__(self._answer)
        self.opened = threading.Event()

    def _answer(self, message, _):
        self.opened.wait(60)
        return ack(control_id_of(message))


def test_a_resume_right_after_a_resubmission_lets_nothing_overtake_it(engine):
    codes = ["AE"]
    with Receiver(lambda each, _: ack(control_id_of(each), codes.pop() if codes else "AA")) as peer:
        held = destination(mllp(peer.port), retry={"onReject": "hold"})
        document = channel(mapping(""), held)
        engine.deploy(document)
        send(document, *map(admission, "123"))
        reaches(engine, document, outbound=2, error=1)
        engine.deploy(mended(document, "qie.pause(500)"))
        resubmit(engine, document)
        engine.control(document["id"], "resume", "out")
        peer.gets(*"1123")


def test_resubmitted_twice_while_stopped_a_message_goes_once_and_in_its_place(engine, receiver):
    document = channel(mapping(FAILS_FOR_BAD), destination(mllp(receiver.port)))
    engine.deploy(document)
    engine.control(document["id"], "pause", "out")
    send(document, admission("1"), admission("2", "Bad"), admission("3"))
    reaches(engine, document, outbound=2, error=1)
    engine.control(document["id"], "stop")
    engine.deploy(mended(document, "qie.pause(300)"))
    assert [resubmit(engine, document), resubmit(engine, document)] == [1, 0]
    engine.control(document["id"], "resume", "out")
    engine.control(document["id"], "start")
    reaches(engine, document)
    assert receiver.ids == list("123")


def test_a_resubmission_goes_ahead_of_messages_that_were_already_read_for_sending(engine):
    with Gate() as peer:
        document = channel(mapping(FAILS_FOR_BAD), destination(mllp(peer.port)))
        engine.deploy(document)
        engine.control(document["id"], "pause", "out")
        send(document, admission("1"), admission("2", "Bad"), admission("3"))
        reaches(engine, document, outbound=2, error=1)
        engine.control(document["id"], "resume", "out")
        engine.deploy(mended(document))
        resubmit(engine, document)
        peer.opened.set()
        peer.gets(*"123")


def test_pause_resume_and_retry_leave_a_slow_message_alone(engine):
    with Gate() as peer:
        document = channel(destination(mllp(peer.port)))
        engine.deploy(document)
        send(document, *map(admission, "12"))
        peer.gets("1")
        for action in ("pause", "resume", "retry"):
            engine.control(document["id"], action, "out")
        peer.opened.set()
        reaches(engine, document)
        assert peer.ids == ["1", "2"]


def test_a_skip_spares_the_next_message_when_the_first_is_delivered_meanwhile(engine):
    with Gate() as peer:
        document = channel(destination(mllp(peer.port)))
        engine.deploy(document)
        send(document, *map(admission, "12"))
        peer.gets("1")
        threading.Timer(2, peer.opened.set).start()
        with pytest.raises(RefusedError, match="none was skipped"):
            engine.control(document["id"], "skip", "out")
        reaches(engine, document)


def test_an_edit_spawns_only_the_children_that_a_flagged_message_had_not(engine, receiver):
    document = channel(mapping(SPAWNS_EACH_NOTE), destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, admission("0") + b"NTE|a,bad,c\r")
    reaches(engine, document, error=1)
    edit = engine.folder / "edit.hl7"
    edit.write_bytes(admission("0") + b"NTE|a,b,c\r")
    engine.cli("messages", "resubmit", document["id"], "1", "--edited", edit, "--out-of-order")
    reaches(engine, document)
    assert receiver.ids == list("abc")


def test_pruning_spares_an_error_and_the_children_that_it_must_not_spawn_again(engine, receiver):
    """pruner-removes-errors"""
    document = channel(mapping(SPAWNS_EACH_NOTE), destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, admission("0") + b"NTE|a,bad\r", admission("0") + b"NTE|z\r")
    reaches(engine, document, error=1)
    lenient = SPAWNS_EACH_NOTE.replace("== 'bad'", "== ''")
    engine.deploy(mended(document, lenient) | {"retention": {"days": 0}})
    eventually(lambda: engine.status(document["id"])["pruned"])
    assert resubmit(engine, document) == 1
    reaches(engine, document)
    assert receiver.ids == ["a", "z", "bad"]


def test_of_two_branches_to_one_destination_the_one_that_failed_is_sent(engine, receiver):
    def stamping(branch):
        return f"message.setValue('MSH-10', '{branch}'); message.setValue('MSH-8', Date.now())"

    nodes = [mapping("throw 1", name="a"), mapping(stamping("b"), name="b")]
    document = channel(*nodes, destination(mllp(receiver.port)), first=["a", "b"])
    engine.deploy(document)
    send(document, admission("1"))
    reaches(engine, document, error=1)
    engine.deploy(mended(document, stamping("a")))
    resubmit(engine, document)
    reaches(engine, document)
    assert receiver.ids == ["b", "a"]


def test_a_spawned_child_and_a_batch_member_are_resubmitted_alone_and_in_order(engine, receiver):
    fails = mapping("if (message.getValue('MSH-10') != 'fine') throw 1")
    spawns = mapping(SPAWNS_EACH_NOTE, name="split", then=["map"])
    document = channel(fails, spawns, destination(mllp(receiver.port)), first=["split"])
    engine.deploy(document)
    members = [admission("0") + b"NTE|" + notes + b"\r" for notes in (b"fine,a", b"bad", b"c")]
    send(document, b"BHS|^~\\&\r" + b"".join(members) + b"BTS|3\r")
    reaches(engine, document, error=3)
    lenient = SPAWNS_EACH_NOTE.replace("== 'bad'", "== ''")
    nodes = [mapping(""), mapping(lenient, name="split", then=["map"]), document["nodes"][2]]
    engine.deploy(document | {"nodes": nodes})
    resubmit(engine, document)
    reaches(engine, document)
    assert receiver.ids == ["fine", "a", "bad", "c"]


@pytest.mark.parametrize("turns", [[[1, 2]], [[1], [2]], [[2], [1]]])
def test_a_message_and_its_backfilled_copy_reach_a_destination_once(engine, receiver, turns):
    document = channel(mapping(FAILS_FOR_BAD), destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, admission("1", "Bad"))
    backfill(engine, document, "out")
    reaches(engine, document, error=2)
    engine.deploy(mended(document))
    for ids in turns:
        resubmit(engine, document, *ids)
        eventually(lambda: engine.status(document["id"])["queues"]["inbound"], 0)
    reaches(engine, document)
    assert receiver.ids == ["1"]


def test_a_backfill_keeps_its_messages_from_pruning_and_its_destination_in_the_channel(engine):
    with Receiver() as peer:
        document = channel(destination(mllp(peer.port)))
        engine.deploy(document)
        send(document, *map(admission, "123"))
        peer.gets(*"123")
        engine.control(document["id"], "stop")
        backfill(engine, document, "out")
        with pytest.raises(RefusedError, match=r"nodes\[out\]: a backfill is feeding"):
            engine.deploy(channel(destination(name="other"), id=document["id"]))
        engine.deploy(document | {"retention": {"days": 0}})
        engine.control(document["id"], "start")
        peer.gets(*"123123")


def test_two_people_resubmitting_what_a_preprocessor_refused_send_it_once(engine, receiver):
    document = channel(destination(mllp(receiver.port)))
    document["source"]["preprocessor"] = "throw 1"
    engine.deploy(document)
    send(document, admission("1"))
    document["source"]["preprocessor"] = "qie.pause(500); bytesOut = bytesIn"
    engine.deploy(document)
    with ThreadPoolExecutor() as people:
        assert sum(people.map(lambda _: resubmit(engine, document), "ab")) == 1
    reaches(engine, document)
    assert receiver.ids == ["1"]


@pytest.mark.parametrize("maker", ["scheduled", "preprocessor"])
def test_a_skipped_hand_over_from_outside_the_graph_can_be_resubmitted(engine, receiver, maker):
    target = channel(destination(mllp(receiver.port)))
    engine.save(target)
    text = admission("handed").decode()
    script = f"qie.sendToChannelQueue('{target['id']}', qie.parseHL7String({text!r}));"
    document = channel()
    if maker == "scheduled":
        document["scheduledScripts"] = [{"id": "s", "when": "beforeStart", "script": script}]
    else:
        document["source"]["preprocessor"] = f"{script} bytesOut = bytesIn"
    engine.deploy(document)
    send(document, admission("1"))
    reaches(engine, document, outbound=1)
    engine.control(document["id"], "skip", f"@{target['id']}")
    engine.deploy(target)
    assert resubmit(engine, document) == 1
    reaches(engine, document)
    receiver.gets("handed")


def test_resuming_a_hold_never_resends_a_message_after_a_later_one_of_its_patient(engine):
    gate = threading.Event()

    def answer(message, _):
        name = control_id_of(message)
        if name == "a2":
            gate.wait(30)
        elif name != "a1":
            eventually(lambda: "a2" in peer.ids)
        return ack(name, "AA" if gate.is_set() else "AE")

    with Receiver(answer) as peer:
        document = channel(destination(mllp(peer.port)), orderKey="PID-3.1", lanes=64)
        engine.deploy(document)
        engine.control(document["id"], "pause", "out")
        names = ["a1", "a2", "b1", "b2", "b3", "b4"]
        send(document, *(admission(name, patient=name[0]) for name in names))
        reaches(engine, document, outbound=6)
        engine.control(document["id"], "resume", "out")
        eventually(lambda: out(engine, document)["state"], "held")
        gate.set()
        reaches(engine, document, error=5)
        engine.control(document["id"], "resume", "out")
        reaches(engine, document, error=1)
        assert peer.ids[6:] == names[2:]


def test_a_deploy_breaks_off_a_message_that_waits_and_runs_it_again(engine, receiver):
    slow = "channelCache.increment('n'); qie.pause(100000)"
    document = channel(mapping(slow), destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, admission("1"))
    engine.deploy(mended(document, "message.setValue('MSH-10', channelCache.increment('n'))"))
    reaches(engine, document)
    assert receiver.ids == ["1"]


def test_a_queue_shows_its_fault_and_goes_on_alone_once_its_marks_can_be_stored(engine):
    """queue-stops-after-exception"""
    with Gate() as peer:
        document = channel(destination(mllp(peer.port)))
        engine.deploy(document)
        send(document, *map(admission, "123"))
        reaches(engine, document, outbound=3)
        peer.gets("1")
        with disk_full(engine):
            peer.opened.set()
            eventually(lambda: "disk" in out(engine, document).get("reason", ""))
            with pytest.raises(RefusedError, match="disk"):
                engine.control(document["id"], "skip", "out")
            time.sleep(0.3)
        reaches(engine, document)
        assert peer.ids == list("123")


def test_what_was_discarded_for_one_destination_stays_so_when_another_rejects_it(engine):
    def rejects_once():
        codes = ["AE"]
        return Receiver(lambda each, _: ack(control_id_of(each), codes.pop() if codes else "AA"))

    with rejects_once() as first, rejects_once() as second:
        nodes = [destination(mllp(first.port)), destination(mllp(second.port), "late")]
        document = channel(*nodes, first=["out", "late"])
        engine.deploy(document)
        engine.control(document["id"], "pause", "late")
        send(document, admission("1"))
        reaches(engine, document, outbound=1, error=1)
        engine.call("resolve_errors", channelId=document["id"], action="discard", all=True)
        engine.control(document["id"], "resume", "late")
        reaches(engine, document, error=1)
        resubmit(engine, document)
        reaches(engine, document)
        assert (first.ids, second.ids) == (["1"], ["1", "1"])
