"""The delivery promises, while the engine's processes stay up."""

import re
import resource
import sys

import pytest

from tests.support.assistant import setting
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import Receiver, Sender, ack, code_of, send
from tests.support.stores import sqlite_only


def destinations(engine, document):
    return {each["node"]: each for each in engine.status(document["id"])["destinations"]}


def rejecting(*ids):
    def answer(message, _):
        control_id = control_id_of(message)
        return ack(control_id, "AE" if control_id in ids else "AA", "ERR|||204^Unknown key\r")

    return answer


def test_a_destination_that_is_down_holds_up_no_other_and_then_catches_up_in_order(
    engine, receiver
):
    away = Receiver()
    document = channel(
        destination(mllp(away.port), "away"),
        destination(mllp(receiver.port), "up"),
        first=["away", "up"],
    )
    engine.deploy(document)
    ids = [str(n) for n in range(200)]
    assert set(send(document, *map(admission, ids))) == {"AA"}
    receiver.gets(*ids)
    waiting = destinations(engine, document)["away"]
    assert (waiting["state"], waiting["waiting"]) == ("retrying", 200)
    assert (waiting["reason"], "oldestSeconds" in waiting) == (
        "cannot connect: connection refused",
        True,
    )
    with away:
        engine.control(document["id"], "retry", "away")
        away.gets(*ids)
    eventually(
        lambda: engine.status(document["id"])["queues"], {"inbound": 0, "outbound": 0, "error": 0}
    )


def test_every_message_is_in_a_named_queue_with_its_history(engine):
    script = """
        const id = message.getValue('MSH-10');
        if (id == 'dropped') message.discard();
        if (id == 'thrown') null.x;
        message.setValue('MSH-5', 'WARD');"""
    with Receiver(rejecting("rejected")) as receiver:
        document = channel(mapping(script), destination(mllp(receiver.port)))
        engine.deploy(document)
        send(document, *map(admission, ["dropped", "thrown", "rejected", "fine"]))
        eventually(lambda: destinations(engine, document)["out"]["delivered"], 1)
        engine.control(document["id"], "pause", "out")
        send(document, admission("waiting"))
        eventually(lambda: destinations(engine, document)["out"]["waiting"], 1)

    def stored(query):
        return engine.stored(document["id"], query)

    queues = [name for (name,) in stored("SELECT queue FROM message_queues")]
    assert queues == ["discarded", "error", "error", "completed", "outbound"]
    assert stored("SELECT path, discarded_by FROM routes WHERE message_id IN (1, 4)") == [
        ("source map", "map"),
        ("source map out", None),
    ]
    assert stored(
        """SELECT messages.body, outputs.body, responses.body FROM messages
        JOIN outputs ON message_id = messages.id JOIN responses ON output_id = outputs.id
        WHERE accepted = 1"""
    ) == [(admission("fine"), receiver.messages[1], rejecting()(admission("fine"), None)[1:-2])]
    assert b"|WARD|" in receiver.messages[1]
    assert stored("SELECT facts ->> 'ack_code', facts ->> 'error_code' FROM errors")[1] == (
        "AE",
        "204",
    )


def test_four_rejections_in_a_row_go_to_the_error_queue_and_the_feed_goes_on(engine):
    with Receiver(rejecting(*"12346789")) as receiver:
        document = channel(destination(mllp(receiver.port)))
        engine.deploy(document)
        send(document, *map(admission, "1234567890"))
        receiver.gets(*"1234567890")
        eventually(lambda: engine.errors(document["id"]), {("rejected", "out"): 8})


@pytest.mark.parametrize(
    ("action", "then", "errors"), [("resume", "1234567", 0), ("skip", "67", 5)]
)
def test_five_rejections_in_a_row_hold_the_queue_even_over_a_restart(engine, action, then, errors):
    with Receiver(rejecting(*"1234567")) as receiver:
        document = channel(destination(mllp(receiver.port)))
        engine.deploy(document)
        send(document, *map(admission, "1234567"))
        eventually(lambda: destinations(engine, document)["out"]["state"], "held")
        eventually(lambda: re.search(f"{document['id']}.* is held", engine.log))
        eventually(lambda: destinations(engine, document)["out"]["waiting"], 2)
        engine.kill()
        receiver.answer = rejecting()
        engine.start()
        held = destinations(engine, document)["out"]
        assert (held["state"], held["waiting"], receiver.ids) == ("held", 2, list("12345"))
        engine.control(document["id"], action, "out")
        receiver.gets(*"12345", *then)
        eventually(lambda: engine.status(document["id"])["queues"]["error"], errors)


def test_skipping_moves_the_head_to_the_error_queue(engine):
    with Receiver(
        lambda message, _: ack("") if control_id_of(message) == "2" else None
    ) as receiver:
        document = channel(destination(mllp(receiver.port, timeoutSeconds=0.2)))
        engine.deploy(document)
        send(document, admission("1"), admission("2"))
        eventually(lambda: receiver.ids)
        engine.control(document["id"], "skip", "out")
        eventually(lambda: destinations(engine, document)["out"]["delivered"], 1)
        assert engine.errors(document["id"]) == {("skipped", "out"): 1}


@pytest.mark.parametrize(
    ("trouble", "kind"),
    [
        ("for (;;) {}", "timeout"),
        ("let n = 3n; for (;;) try { n = n * n } catch { n = 3n }", "timeout"),
        ("/(a+)+$/.test('a'.repeat(60) + 'b')", "timeout"),
    ],
)
def test_a_script_that_never_ends_costs_that_message_only(engine, receiver, trouble, kind):
    script = f"if (message.getValue('MSH-10') == 'bad') {{ {trouble} }}"
    document = channel(mapping("1", script), destination(mllp(receiver.port)))
    with setting(engine, "limits.scriptSeconds", 1):
        engine.deploy(document)
        send(document, *map(admission, ["1", "2", "bad", "3"]))
        receiver.gets("1", "2", "3")
    assert engine.errors(document["id"]) == {(kind, "map"): 1}
    function = "SELECT CAST(facts ->> 'function' AS INTEGER) FROM errors"
    assert engine.stored(document["id"], function) == [(1,)]


def test_a_looping_script_holds_up_no_other_channel(own_engine, receiver):
    looping, flowing = (
        channel(mapping("for (;;) {}"), destination()),
        channel(destination(mllp(receiver.port))),
    )
    for document in (looping, flowing):
        own_engine.deploy(document)
        send(document, admission("1"))
    receiver.gets("1")
    assert own_engine.status(looping["id"])["queues"] == {"inbound": 1, "outbound": 0, "error": 0}
    own_engine.kill()  # which also shows that a runner in a loop dies with the supervisor


def test_a_message_is_blamed_only_when_its_runner_dies_again_and_again(own_engine, receiver):
    script = "while (message.getValue('MSH-10') == 'killer');"
    document = channel(mapping(script), destination(mllp(receiver.port)))
    own_engine.deploy(document)
    send(document, *map(admission, ["1", "killer", "2"]))
    for _ in range(3):
        assert own_engine.errors(document["id"]) == {}
        [busy] = eventually(
            lambda: [each for each in own_engine.processes("runner") if each.cpu_times().user > 1.5]
        )
        busy.kill()
        busy.wait()
    receiver.gets("1", "2")
    assert own_engine.errors(document["id"]) == {("crash", "map"): 1}


@sqlite_only
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_when_the_disk_takes_no_more_the_engine_refuses_says_so_and_resumes_alone(
    own_engine, receiver
):
    document = channel(destination(mllp(receiver.port)))
    own_engine.deploy(document)
    [worker] = own_engine.processes("worker")
    worker.rlimit(resource.RLIMIT_FSIZE, (2_000_000, resource.RLIM_INFINITY))
    with Sender(document) as sender:
        replies = {str(n): sender.send(admission(n, "x" * 20_000)) for n in range(150)}
        accepted = [n for n, reply in replies.items() if code_of(reply) == "AA"]
        assert 0 < len(accepted) < 150
        assert (code_of(replies["149"]), b"disk" in replies["149"]) == ("AR", True)
        assert "disk" in own_engine.status(document["id"])["fault"]
        worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        assert code_of(sender.send(admission("after"))) == "AA"
    receiver.gets(*accepted, "after")
    assert "fault" not in own_engine.status(document["id"])
