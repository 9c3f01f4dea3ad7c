import asyncio
import socket
import time
from contextlib import closing, suppress

import hl7.client
import hl7.mllp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.connectors.mllp import MLLP
from quayline.connectors.sockets.framing import Oversized
from tests.support.channels import channel, destination, mllp, port_of
from tests.support.engine import eventually, free_port
from tests.support.hl7 import ENVELOPE, admission, control_id_of, segments_of
from tests.support.peers import END, START, Receiver, Sender, ack, code_of, send
from tests.support.shared import corpus


def relay(engine, receiver, **settings):
    document = channel(destination(mllp(receiver.port, **settings)))
    engine.deploy(document)
    return document


@given(
    st.lists(st.binary(max_size=40).filter(lambda body: END not in body + END[:1])),
    st.integers(1, 50),
)
def test_frames_are_found_wherever_packets_end(bodies, size):
    stream = b"".join(b"\n" + START + body + END for body in bodies)
    framer = MLLP.framer()
    frames = [
        each
        for at in range(0, len(stream), size)
        for each in framer.feed(stream[at : at + size], 30)
    ]
    assert [None if isinstance(each, Oversized) else each for each in frames] == [
        body if len(body) <= 30 else None for body in bodies
    ]


@pytest.fixture(scope="module")
def passing_through(engine):
    with Receiver(lambda *_: ack("")) as receiver:
        yield relay(engine, receiver), receiver


@pytest.mark.parametrize("path", corpus("hl7"))
def test_public_files_pass_through_with_only_framing_and_line_endings_changed(
    passing_through, path
):
    document, receiver = passing_through
    receiver.messages.clear()
    data = path.read_bytes().replace(END, b"")
    expected = b"".join(line + b"\r" for line in segments_of(data) if line[:3] not in ENVELOPE)
    with Sender(document) as sender:
        sender.post(data)
        eventually(lambda: b"".join(receiver.messages), expected)
    assert all(message.count(b"\rMSH") == 0 for message in receiver.messages)


def test_python_hl7s_client_gets_its_ack(engine, receiver):
    with hl7.client.MLLPClient("127.0.0.1", port_of(relay(engine, receiver))) as client:
        reply = hl7.parse(client.send_message(admission("C7")).strip(b"\x0b\x1c\r").decode())
    assert str(reply.segment("MSA")) == "MSA|AA|C7"


def test_a_message_that_does_not_parse_is_stored_rejected_and_in_the_error_queue(engine, receiver):
    document = relay(engine, receiver)
    assert send(document, b"not hl7", admission("1") + b"broken line\r", admission("2")) == [
        "AR",
        "AR",
        "AA",
    ]
    receiver.gets("2")
    assert engine.errors(document["id"]) == {("parse", "source"): 2}
    query = "SELECT body, queue FROM messages JOIN message_queues ON message_id = id WHERE id = 1"
    assert engine.stored(document["id"], query) == [(b"not hl7", "error")]


def test_a_batch_is_split_and_answered_by_a_batch_with_each_members_fate(engine, receiver):
    document = relay(engine, receiver)
    batch = b"BHS|^~\\&|||||||||B7\r" + admission("1") + b"MSH|^~\r" + admission("3") + b"BTS|3\r"
    with Sender(document) as sender:
        reply = segments_of(sender.send(batch))
    assert [line[:8] for line in reply if line.startswith(b"MSA")] == [
        b"MSA|AA|1",
        b"MSA|AR||",
        b"MSA|AA|3",
    ]
    assert (reply[0][:3], reply[0][-3:], reply[-1]) == (b"BHS", b"|B7", b"BTS|3")
    receiver.gets("1", "3")
    assert engine.stored(document["id"], "SELECT parent_id FROM messages") == [
        (None,),
        (1,),
        (1,),
        (1,),
    ]


def test_a_sender_that_does_not_wait_gets_every_ack_in_order(engine, receiver):
    ids = [str(n) for n in range(300)]
    with Sender(relay(engine, receiver)) as sender:
        sender.socket.sendall(b"".join(START + admission(each) + END for each in ids))
        sender.socket.shutdown(socket.SHUT_WR)
        assert [segments_of(reply)[1].decode() for reply in sender.replies] == [
            f"MSA|AA|{n}" for n in ids
        ]
    receiver.gets(*ids)


def test_an_ack_is_not_answered_and_no_answer_is_awaited_for_it(engine):
    def answer(message, _):
        return None if b"ACK" in message else ack(control_id_of(message))

    with Receiver(answer) as receiver, Sender(relay(engine, receiver)) as sender:
        sender.post(admission("1", kind="ACK"))
        assert b"MSA|AA|2" in sender.send(admission("2"))
        receiver.gets("1", "2")


def test_with_reply_none_the_sender_hears_nothing(engine, receiver):
    document = channel(destination(mllp(receiver.port)))
    document["source"]["reply"] = "none"
    engine.deploy(document)
    with Sender(document) as sender:
        sender.post(admission("1"))
        sender.socket.shutdown(socket.SHUT_WR)
        assert list(sender.replies) == []
    receiver.gets("1")


def test_an_ack_that_arrives_byte_by_byte_counts(engine):
    """The field fault mllp-split-frame."""

    def trickle(message, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in ack(control_id_of(message)):
            connection.sendall(bytes([byte]))
            time.sleep(0.001)

    with Receiver(trickle) as receiver:
        send(relay(engine, receiver), admission("1"), admission("2"))
        receiver.gets("1", "2")


@pytest.mark.parametrize(
    ("reply", "settings", "reason"),
    [
        (ack("another"), {}, "did not name this message"),
        (ack(""), {"ack": "strict"}, "did not name this message"),
        (START + b"hello" + END, {}, "was not an ACK"),
        (None, {}, "no answer came in time"),
    ],
)
def test_without_its_own_ack_a_message_is_sent_again_on_a_new_connection(
    engine, reply, settings, reason
):
    with Receiver(lambda *_: reply) as receiver:
        document = relay(engine, receiver, timeoutSeconds=0.3, **settings)
        send(document, admission("1"), admission("2"))
        eventually(lambda: len(receiver.connections) >= 2 and receiver.ids)
        eventually(lambda: engine.status(document["id"])["queues"]["inbound"], 0)
        [waiting] = engine.status(document["id"])["destinations"]
        assert (waiting["state"], waiting["waiting"], set(receiver.ids)) == ("retrying", 2, {"1"})
        eventually(lambda: reason in engine.status(document["id"])["destinations"][0]["reason"])
        receiver.answer = lambda message, _: ack("late") + ack(control_id_of(message))
        eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 2)
        assert engine.errors(document["id"]) == {}


def test_limits_of_size_and_connections_are_refused_clearly_and_harm_nothing_else(
    own_engine, receiver
):
    document = relay(own_engine, receiver)
    own_engine.set("limits.messageBytes", 10_000)
    own_engine.set("limits.connectionsPerListener", 1)
    with Sender(document) as sender:
        sender.socket.sendall(START + admission("big") + b"NTE|" + b"x" * 20_000)
        early = next(sender.replies)  # it comes before the frame has ended
        assert (code_of(early), b"|big|" in early, b"limits.messageBytes" in early) == (
            "AR",
            True,
            True,
        )
        sender.socket.sendall(b"x" * 1_000_000 + END)
        with Sender(document) as one_too_many:
            assert list(one_too_many.replies) == []
        assert code_of(sender.send(admission("small"))) == "AA"
    receiver.gets("small")
    assert own_engine.status(document["id"])["refused"] == 1
    eventually(lambda: "limits.connectionsPerListener" in own_engine.log)


def test_a_message_too_large_to_parse_beside_the_sockets_is_still_delivered(engine, receiver):
    message = admission("1") + b"NTE|1||" + b"x" * 5_000_000 + b"\r"
    assert send(relay(engine, receiver), message, b"x" * 3_000_000) == ["AA", "AR"]
    eventually(lambda: receiver.messages == [message])


def test_python_hl7s_server_takes_messages_and_its_rejection_counts(engine):
    taken = []

    async def converse(reader, writer):
        with closing(writer), suppress(asyncio.IncompleteReadError):
            while True:
                taken.append(message := await reader.readmessage())
                writer.writemessage(message.create_ack("AE" if len(taken) == 2 else "AA"))

    async def serve():
        port = free_port()
        async with await hl7.mllp.start_hl7_server(converse, "127.0.0.1", port):
            engine.deploy(document := channel(destination(mllp(port, ack="strict"))))
            send(document, *map(admission, "123"))
            await asyncio.to_thread(eventually, lambda: len(taken), 3)
        return document

    assert engine.errors(asyncio.run(serve())["id"]) == {("rejected", "out"): 1}
    assert [str(each).encode() for each in taken] == list(map(admission, "123"))
