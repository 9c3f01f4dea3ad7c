"""Retry policies, holds, and lanes."""

import threading
import time
from collections import Counter

import pytest

from tests.support.channels import channel, destination, mllp
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import Receiver, ack, send


def answering(codes):
    """A receiver that gives each control id its listed answers in turn, and then AA."""

    def answer(message, _):
        listed = codes.get(control_id_of(message))
        return ack(control_id_of(message), *(listed.pop(0) if listed else ["AA"]))

    return Receiver(answer)


def deployed(engine, receiver, retry=None, **keys):
    document = channel(destination(mllp(receiver.port), retry=retry or {}), **keys)
    engine.deploy(document)
    return document


def out(engine, document):
    return engine.status(document["id"])["destinations"][0]


@pytest.mark.parametrize(
    ("retry", "answer"),
    [
        ({"ackCodes": ["AR"]}, ["AR"]),
        ({"texts": ["record LOCKED"]}, ["AE", "NTE|1||Record locked\r"]),
        ({"statuses": [206]}, ["AE", "ERR|||206^Application record locked\r"]),
    ],
)
def test_a_rejection_that_the_policy_names_is_retried_in_order(engine, retry, answer):
    with answering({"1": [answer, answer], "2": [["AE"]]}) as receiver:
        document = deployed(engine, receiver, retry)
        send(document, *map(admission, "123"))
        receiver.gets("1", "1", "1", "2", "3")
    assert engine.errors(document["id"]) == {("rejected", "out"): 1}
    kept = "SELECT accepted, attempts FROM responses WHERE output_id = 1 ORDER BY time"
    eventually(lambda: engine.stored(document["id"], kept), [(0, 1), (0, 2), (1, 3)])


def test_after_max_attempts_a_message_is_an_error_but_an_outage_still_holds_the_queue(engine):
    receiver = Receiver()
    document = deployed(engine, receiver, {"maxAttempts": 2})
    send(document, *map(admission, range(8)))
    eventually(lambda: out(engine, document)["state"], "held", seconds=60)
    assert engine.errors(document["id"]) == {("undelivered", "out"): 5}
    with receiver:
        engine.control(document["id"], "resume", "out")
        receiver.gets(*map(str, range(8)))


@pytest.mark.parametrize(("action", "arrivals"), [("resume", "1223"), ("skip", "123")])
def test_on_reject_hold_stops_at_the_first_rejection(engine, action, arrivals):
    with answering({"2": [["AE"]]}) as receiver:
        document = deployed(engine, receiver, {"onReject": "hold"})
        send(document, *map(admission, "123"))
        eventually(lambda: out(engine, document)["state"], "held")
        assert receiver.ids == ["1", "2"]
        engine.control(document["id"], action, "out")
        receiver.gets(*arrivals)


@pytest.mark.parametrize(
    ("action", "then"),
    [("resume", ["a1", "a2"]), ("skip", ["a2"]), ("resubmit", ["a1", "a2"]), ("discard", ["a2"])],
)
def test_hold_key_holds_back_one_patient_until_a_person_decides(engine, action, then):
    with answering({"a1": [["AE"]]}) as receiver:
        document = deployed(engine, receiver, {"onReject": "holdKey"}, orderKey="PID-3.1")
        send(document, *(admission(name, patient=name[0]) for name in ("a1", "b1", "a2", "b2")))
        eventually(lambda: sorted(receiver.ids), ["a1", "b1", "b2"])
        eventually(lambda: [out(engine, document)[key] for key in ("waiting", "heldKeys")], [1, 1])
        if action in ("resume", "skip"):
            engine.control(document["id"], action, "out")
        else:
            engine.call("resolve_errors", channelId=document["id"], action=action, all=True)
        eventually(lambda: receiver.ids[3:], then)


def test_hold_key_needs_an_order_key(engine):
    with pytest.raises(RefusedError, match=r"onReject: the channel has no orderKey"):
        engine.save(channel(destination(retry={"onReject": "holdKey"})))


def test_lanes_send_side_by_side_and_keep_each_patients_order_through_a_kill(engine):
    busy, most_at_once, lock, all_at_work = Counter(), [], threading.Lock(), threading.Event()

    def answer(message, _):
        patient = control_id_of(message).partition("-")[0]
        with lock:
            busy[patient] += 1
            most_at_once.append((busy.total(), max(busy.values())))
            if busy.total() == 4:
                all_at_work.set()
        all_at_work.wait(20)
        time.sleep(0.01)
        with lock:
            busy[patient] -= 1
        return ack(control_id_of(message))

    ids = [f"{number * 7 % 23}-{number}" for number in range(600)]
    with Receiver(answer) as receiver:
        document = deployed(engine, receiver, orderKey="PID-3.1", lanes=4)
        engine.control(document["id"], "pause", "out")
        send(document, *(admission(each, patient=each.partition("-")[0]) for each in ids))
        engine.control(document["id"], "resume", "out")
        eventually(lambda: len(receiver.ids) > 100)
        engine.kill()
        engine.start()
        eventually(lambda: set(receiver.ids) == set(ids), seconds=60)
    assert len(receiver.ids) - len(ids) <= 4
    assert max(total for total, _ in most_at_once) == 4
    assert max(same for _, same in most_at_once) == 1
    for patient in range(23):
        numbers = [
            int(each.split("-")[1]) for each in receiver.ids if each.split("-")[0] == str(patient)
        ]
        assert numbers == sorted(numbers)


def test_messages_queued_before_there_was_an_order_key_are_not_overtaken(engine, receiver):
    document = deployed(engine, receiver)
    engine.control(document["id"], "pause", "out")
    send(document, *(admission(number, patient=number) for number in range(30)))
    eventually(lambda: out(engine, document)["waiting"], 30)
    engine.deploy(document | {"orderKey": "PID-3.1"})
    send(document, *(admission(30 + number, patient=number) for number in range(30)))
    engine.control(document["id"], "resume", "out")
    eventually(lambda: len(receiver.ids), 60)
    assert receiver.ids[:30] == list(map(str, range(30)))
