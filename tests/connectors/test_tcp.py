import socket
import threading

import iso8583
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from iso8583.specs import default_ascii

from quayline.connectors.sockets.framing import LengthPrefix, Markers, Oversized
from quayline.connectors.tcp import TcpSourceSettings
from quayline.errors import InvalidError, QuaylineError
from quayline.validation import validate
from tests.support.channels import channel, destination, mapping, port_of
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import PrefixingReceiver, Receiver, Sender, prefixed_frames_from

FRAMINGS = [
    Markers(b"", b"\n"),
    Markers(b"\x02", b"\x03"),
    Markers(b"<<", b">>>"),
    LengthPrefix("binary", 2),
    LengthPrefix("binary", 4, counts_itself=True),
    LengthPrefix("ascii", 4),
    LengthPrefix("bcd", 2),
]


def tcp(port=None, **settings):
    return {"type": "tcp", "port": port or free_port(), **settings}


def framing(**settings):
    return validate(TcpSourceSettings, tcp(1, **settings)).framing()


def call(document):
    return socket.create_connection(("127.0.0.1", port_of(document)), 30)


def say(document, data):
    """All that is answered."""
    with call(document) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(1000), b""))


def stored(engine, document):
    query = "SELECT body, queue = 'error' FROM messages JOIN message_queues ON message_id = id"
    return engine.stored(document["id"], query + " ORDER BY id")


def card_message(kind, trace):
    encoded = bytes(iso8583.encode({"t": kind, "11": trace}, default_ascii)[0])
    return len(encoded).to_bytes(4) + encoded


@given(
    st.sampled_from(FRAMINGS),
    st.lists(st.binary(min_size=1, max_size=30) | st.just(b"x" * 1500)),
    st.integers(1, 2000),
)
def test_frames_are_found_wherever_packets_end(framing, bodies, size):
    assume(not any(getattr(framing, "end", b"absent")[:1] in body for body in bodies))
    stream, framer = b"".join(map(framing.wrap, bodies)), framing.framer()
    chunks = (stream[at : at + size] for at in range(0, len(stream), size))
    frames = [each for chunk in chunks for each in framer.feed(chunk, 1024)]
    assert [None if isinstance(each, Oversized) else each for each in frames] == [
        body if len(body) <= 1024 else None for body in bodies
    ]
    assert framer.rest == b""


@pytest.mark.parametrize(
    ("settings", "prefix"),
    [
        ({"lengthPrefix": "binary"}, b"\x01\x2c"),
        ({"lengthPrefix": "binary", "lengthBytes": 4}, b"\0\0\x01\x2c"),
        ({"lengthPrefix": "binary", "lengthIncludesPrefix": True}, b"\x01\x2e"),
        ({"lengthPrefix": "ascii"}, b"0300"),
        ({"lengthPrefix": "bcd"}, b"\x03\x00"),
    ],
)
def test_each_form_of_prefix_for_300_bytes(settings, prefix):
    assert framing(**settings).wrap(b"x" * 300) == prefix + b"x" * 300


@pytest.mark.parametrize("spelling", ["1C0D", "1c 0d", "0x1C 0x0D", "0x1c,0x0d", "\\x1c\\x0d"])
def test_bytes_may_be_spelled_as_people_do(spelling):
    assert framing(endBytes=spelling).end == b"\x1c\r"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "one way to tell where a message ends"),
        ({"startBytes": "02"}, "one way to tell"),
        ({"endBytes": "03", "lengthPrefix": "ascii"}, "one way to tell"),
        ({"endBytes": "<ETX>"}, "two hexadecimal digits"),
        ({"endBytes": 3}, "two hexadecimal digits"),
    ],
)
def test_an_unclear_framing_is_refused_when_it_is_saved(settings, words):
    with pytest.raises(QuaylineError, match=words):
        framing(**settings)


@pytest.mark.parametrize(
    ("framing", "body"),
    [
        (Markers(b"", b"\n"), b"two\nlines"),
        (Markers(b"", b"\r\r"), b"ends in half the marker\r"),
        (LengthPrefix("binary", 1), b"x" * 256),
        (LengthPrefix("ascii", 2, counts_itself=True), b"x" * 98),
    ],
)
def test_a_message_that_could_not_be_found_again_is_never_sent(framing, body):
    with pytest.raises(InvalidError):
        framing.wrap(body)


def test_hl7_is_acknowledged_in_the_sources_own_framing(engine):
    engine.deploy(document := channel(source=tcp(startBytes="02", endBytes="03")))
    answer = say(document, b"\x02" + admission("7") + b"\x03")
    assert (answer[:4], answer[-10:]) == (b"\x02MSH", b"MSA|AA|7\r\x03")


def test_lines_get_no_answer_and_a_last_one_without_its_end_is_kept_as_an_error(engine):
    engine.deploy(document := channel(source=tcp(endBytes="0A"), format="text"))
    assert say(document, b"one\n\ntwo\nthr") == b""
    assert stored(engine, document) == [(b"one", 0), (b"two", 0), (b"thr", 1)]


def test_a_prefix_that_is_no_length_ends_the_connection_and_what_came_is_kept(engine):
    engine.deploy(document := channel(source=tcp(lengthPrefix="ascii"), format="text"))
    with call(document) as connection:
        connection.sendall(b"0003one0000hello")
        assert connection.recv(1) == b""
    assert stored(engine, document) == [(b"one", 0), (b"hello", 1)]


def test_a_card_request_gets_its_response_from_the_pipeline(engine):
    script = "message.setValue('mti', '0810'); qie.postMessageResponse(message);"
    source = tcp(lengthPrefix="binary", lengthBytes=4)
    document = channel(mapping(script), destination(), source=source, format="iso8583")
    document["source"]["reply"] = "pipeline"
    engine.deploy(document)
    with call(document) as connection:
        connection.sendall(card_message("0800", "000042"))
        assert next(prefixed_frames_from(connection)) == card_message("0810", "000042")[4:]


def test_only_the_response_with_a_card_requests_trace_number_counts(engine):
    answers = [("0800", "000042"), ("0210", "000041"), ("0210", "000042")]
    with PrefixingReceiver(lambda *_: b"".join(card_message(*each) for each in answers)) as host:
        prefixed = {"lengthPrefix": "binary", "lengthBytes": 4}
        sink = destination(tcp(host.port, **prefixed))
        engine.deploy(document := channel(sink, source=tcp(**prefixed), format="iso8583"))
        say(document, card_message("0200", "000042"))
        expected = [(card_message(*answers[-1])[4:],)]
        eventually(lambda: engine.stored(document["id"], "SELECT body FROM responses"), expected)


def test_without_a_reply_a_message_is_delivered_only_once_the_receiver_closes(engine):
    mended = threading.Event()

    class Printer(Receiver):
        def converse(self, connection):
            connection.sendall(b"READY\n")
            if not mended.is_set():
                self.connections.append(connection.dup())  # so that it stays open
            else:
                self.messages.append(b"".join(iter(lambda: connection.recv(1000), b"")))

    with Printer() as printer:
        sink = tcp(printer.port, endBytes="0A", awaitReply=False, timeoutSeconds=0.5)
        engine.deploy(document := channel(destination(sink), format="text"))
        with Sender(document) as sender:
            assert [sender.send(b"one"), sender.send(b"two\n")] == [b"\x06", b"\x06"]
        eventually(lambda: "nor closed" in str(engine.status(document["id"])["destinations"]))
        mended.set()
        # So short a time-out may cost a repeat on a busy machine.
        eventually(
            lambda: list(dict.fromkeys(filter(None, printer.messages))), [b"one\n", b"two\n"]
        )


def test_a_source_connects_to_a_sender_that_is_the_server_and_says_while_it_cannot(engine):
    source = tcp(mode="connect", endBytes="0A")
    engine.deploy(document := channel(source=source, format="text"))
    refused = "cannot connect: connection refused"
    eventually(lambda: engine.status(document["id"]).get("fault"), refused)
    with socket.create_server(("127.0.0.1", source["port"])) as server:
        for line in (b"one\n", b"two\n"):
            with server.accept()[0] as connection:
                connection.sendall(line)
        eventually(lambda: stored(engine, document), [(b"one", 0), (b"two", 0)])
        eventually(lambda: engine.status(document["id"]).get("fault"), None)
