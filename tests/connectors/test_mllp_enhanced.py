"""HL7 v2's enhanced acknowledgement mode (section 2.9.3), in both directions."""

import socket
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.formats.hl7.acks import asked_by
from tests.support.channels import channel, destination, mllp
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import END, START, Receiver, Sender, ack, code_of


def asking(commit, application, control_id="7", kind="ADT^A01"):
    fields = f"|2.5.1|||{commit}|{application}\r".encode()
    return admission(control_id, kind=kind).replace(b"|2.5.1\r", fields)


def replies_to(document, *messages):
    with Sender(document) as sender:
        for message in messages:
            sender.post(message)
        sender.socket.shutdown(socket.SHUT_WR)
        return list(sender.replies)


def relay(engine, receiver, *messages, **settings):
    document = channel(destination(mllp(receiver.port, **settings)))
    engine.deploy(document)
    replies_to(document, *messages)
    return document


def responses(engine, document, count):
    def stored():
        return engine.stored(document["id"], "SELECT body FROM responses ORDER BY output_id")

    eventually(lambda: len(stored()), count)
    return [code_of(body) for (body,) in stored()]


@given(st.lists(st.sampled_from(["", "", " 8", "AL", "NE", "ACK", "ADT^A01"]), min_size=3))
def test_a_header_asks_the_same_whatever_its_field_separator(fields):
    header = "|".join(["MSH|^~\\&|||||", *fields]).encode() + b"\rPID|1||||||||||||AL|AL\r"
    assert asked_by(header, "latin-1") == asked_by(header.replace(b"|", b"#"), "latin-1")


@pytest.fixture(scope="module")
def listening(engine):
    engine.deploy(document := channel())
    return document


@pytest.mark.parametrize(
    ("commit", "application", "if_taken", "if_refused"),
    [
        ("", "", "AA", "AR"),
        ("AL", "AL", "CA AA", "CE"),
        ("AL", "NE", "CA", "CE"),
        ("AL", "ER", "CA", "CE"),
        ("NE", "AL", "AA", "AR"),
        ("NE", "ER", "", "AR"),
        ("NE", "SU", "AA", ""),
        ("NE", "NE", "", ""),
        ("ER", "AL", "AA", "CE"),
        ("ER", "NE", "", "CE"),
        ("SU", "ER", "CA", "AR"),
        ("SU", "SU", "CA AA", ""),
        ("al ", "", "CA", "CE"),
        ("NE", "", "AA", "AR"),
        ("", "NE", "CA", "CE"),
        ('""', "USA", "AA", "AR"),
    ],
)
def test_the_listener_sends_the_acks_that_the_header_asks_for(
    listening, commit, application, if_taken, if_refused
):
    message = asking(commit, application)
    for sent, expected in ((message, if_taken), (message + b"broken line\r", if_refused)):
        replies = replies_to(listening, sent)
        assert [code_of(reply) for reply in replies] == expected.split()
        assert all(f"MSA|{code_of(reply)}|7".encode() in reply for reply in replies)
        assert len(set(map(control_id_of, replies))) == len(replies)


def test_in_the_original_mode_the_listener_ignores_what_the_header_asks(engine):
    engine.deploy(document := channel(source=mllp(free_port(), ackMode="original")))
    replies = replies_to(document, asking("AL", "AL"), asking("NE", "NE"))
    assert list(map(code_of, replies)) == ["AA", "AA"]


def test_an_ack_gets_no_reply_but_the_commit_ack_that_it_asks_for(listening):
    """The field fault mllp-ack-of-ack."""
    acks = [asking(*asked, kind="ACK") for asked in (("", ""), ("NE", "AL"), ("AL", "AL"))]
    [commit] = replies_to(listening, *acks)
    assert code_of(commit) == "CA"
    assert replies_to(listening, commit) == []


def test_a_scripts_reply_is_the_application_ack_and_is_never_withheld(engine):
    document = channel()
    response = "MSH|^~\\&|||||||RSP^K11|9|P|2.5.1\rMSA|AE|7\r"
    script = f"qie.postMessageResponse({response!r})"
    document["source"] |= {"reply": "script", "replyScript": script}
    engine.deploy(document)
    assert list(map(code_of, replies_to(document, asking("AL", "AL")))) == ["CA", "AE"]
    assert replies_to(document, asking("AL", "NE")) == [response.encode()]


def test_the_application_ack_after_a_commit_ack_decides_its_own_messages_fate(engine):
    """The field fault mllp-enhanced-ack."""

    def answer(message, connection):
        number = control_id_of(message)
        connection.sendall(ack(number, "CA"))
        time.sleep(0.05)
        return ack("another", "AR") + ack(number, "AE" if number == "2" else "AA")

    with Receiver(answer) as receiver:
        document = relay(engine, receiver, *(asking("AL", "AL", n) for n in "123"))
        assert responses(engine, document, 3) == ["AA", "AE", "AA"]
        assert (receiver.ids, len(receiver.connections)) == (["1", "2", "3"], 1)
    assert engine.errors(document["id"]) == {("rejected", "out"): 1}


@pytest.mark.parametrize("code", ["CE", "CR"])
def test_a_negative_commit_ack_is_a_rejection(engine, code):
    with Receiver(lambda *_: ack("7", code)) as receiver:
        document = relay(engine, receiver, asking("AL", "AL"))
        eventually(lambda: engine.errors(document["id"]), {("rejected", "out"): 1})


def test_a_receiver_that_only_commits_is_waited_for_once(engine):
    with Receiver(lambda message, _: ack(control_id_of(message), "CA")) as receiver:
        messages = [asking("AL", "AL", str(n)) for n in range(100)]
        document = relay(engine, receiver, *messages, applicationAckSeconds=0.5)
        assert responses(engine, document, 100) == ["CA"] * 100


@pytest.mark.parametrize("late_id", ["7", ""])
def test_a_late_application_ack_never_counts_for_the_next_message(engine, late_id):
    def answer(message, _):
        return ack(late_id, "AE") * (len(receiver.messages) == 2) + ack("7", "CA")

    with Receiver(answer) as receiver:
        document = relay(engine, receiver, asking("AL", "ER"), asking("AL", "ER"))
        assert responses(engine, document, 2) == ["CA", "CA"]
    eventually(lambda: "committed message 1, and later answered AE" in engine.log)


@pytest.mark.parametrize(("commits", "expected"), [(True, [b"MSA|CA|A1"]), (False, [])])
def test_an_application_ack_is_committed_if_it_asks_unless_it_only_echoes_us(
    engine, commits, expected
):
    def answer(message, _):
        if b"|ACK|" in message:
            return None
        number = control_id_of(message)
        header = f"MSH|^~\\&|||||||ACK|A{number}|P|2.5.1|||AL|NE\r"
        return ack(number, "CA") * commits + START + f"{header}MSA|AA|{number}\r".encode() + END

    with Receiver(answer) as receiver:
        relay(engine, receiver, asking("AL", "AL", "1"), asking("AL", "AL", "2"))
        eventually(lambda: "2" in receiver.ids)
        between = receiver.messages[1 : receiver.ids.index("2")]
        assert [each.split(b"\r")[1] for each in between] == expected


def test_a_receiver_that_answers_everything_is_not_answered_for_ever(engine):
    def answer(message, _):
        header = "MSH|^~\\&|||||||ACK|A|P|2.5.1|||AL|NE\r"
        return START + f"{header}MSA|AA|{control_id_of(message)}\r".encode() + END

    with Receiver(answer) as receiver:
        document = relay(engine, receiver, asking("NE", "AL", "1"), admission("2"), admission("3"))
        assert responses(engine, document, 3) == ["AA"] * 3
        assert [b"MSA|CA|A" in each for each in receiver.messages] == [False, True, False, False]


def test_a_message_that_asks_for_no_ack_is_delivered_once_the_receiver_has_read_it(engine):
    with Receiver(lambda message, _: ack("2", "AR") if b"|2|" in message else None) as receiver:
        document = relay(engine, receiver, *(asking("NE", "ER", n) for n in "123"))
        assert responses(engine, document, 3) == ["", "AR", ""]
        assert receiver.ids == ["1", "2", "3"]


def test_a_receiver_that_answers_although_not_asked_is_then_held_to_it(engine):
    def answer(message, connection):
        if len(receiver.messages) == 3:
            connection.shutdown(socket.SHUT_RDWR)
        return ack(control_id_of(message))

    with Receiver(answer) as receiver:
        relay(engine, receiver, *(asking("NE", "NE", n) for n in "1234"))
        receiver.gets("1", "2", "3", "3", "4")


def test_in_the_original_mode_the_destination_always_awaits_an_ack(engine):
    with Receiver(lambda *_: None) as receiver:
        message = asking("NE", "NE")
        document = relay(engine, receiver, message, ackMode="original", timeoutSeconds=0.2)
        eventually(lambda: "no answer came" in str(engine.status(document["id"])["destinations"]))
