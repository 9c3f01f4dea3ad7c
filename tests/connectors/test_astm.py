import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.connectors.astm.assembly import Assembly
from quayline.connectors.astm.frames import framed
from quayline.connectors.astm.link import Link, Received, Sent, TooLarge, Unfinished
from quayline.errors import InvalidError
from tests.support.channels import channel, destination, mapping, port_of
from tests.support.engine import eventually, free_port
from tests.support.instruments import (
    ACK,
    ENQ,
    EOT,
    ETB,
    NAK,
    STX,
    downloads,
    frame,
    frames,
    results,
    upload,
)
from tests.support.peers import Sender
from tests.support.shared import corpus

HEADER, PATIENT, LAST = b"H|\\^&\r", b"P|1\r", b"L|1|N\r"
WHOLE = HEADER + PATIENT + LAST
F1, F2, F3 = frames(WHOLE)


class Bench:
    """A link on a clock that the test turns, fed in packets of one size."""

    def __init__(self, size, *, has_records=True, receives=True, limit=1024):
        self.link = Link(Assembly(has_records=has_records) if receives else None, limit)
        self.now, self.events, self.can_store = 0, [], True
        self._size = size

    def hear(self, *pieces, after=0):
        """What the link says in return."""
        self.now += after
        self._run()
        data = b"".join(pieces)
        for at in range(0, len(data), self._size):
            self.link.feed(data[at : at + self._size])
            self._run()
        return self.link.take_output()

    def send(self, *texts):
        self.link.send(framed(texts, 240))
        return self.hear()

    def _run(self):
        while event := self.link.next_event(self.now):
            self.events.append(event)
            if isinstance(event, Received):
                self.link.answer(is_stored=self.can_store, now=self.now)


@pytest.fixture(params=[1_000_000, 1], ids=["whole", "byte by byte"])
def size(request):
    return request.param


@pytest.fixture
def bench(size):
    return Bench(size)


def test_frames_are_numbered_summed_and_continued_as_the_standard_says():
    # 0x31 + 0x54 + 0x65 + 0x73 + 0x74 + 0x03 = 0x1D4
    assert framed([b"Test"], 240) == [b"\x021Test\x03D4\r\n"]
    long = framed([b"x" * 240 * 8 + b"y"], 240)
    assert bytes(each[1] for each in long) == b"123456701"
    assert [(len(each), each[-5:-4]) for each in long] == [(247, ETB)] * 8 + [(8, b"\x03")]


@pytest.mark.parametrize("reserved", b"\x01\x02\x03\x04\x05\x06\n\x10\x11\x12\x13\x14\x15\x16\x17")
def test_a_reserved_character_is_never_sent(reserved):
    with pytest.raises(InvalidError, match="reserves"):
        framed([bytes([65, reserved])], 240)


@pytest.mark.parametrize(
    ("heard", "said"),
    [
        ([F1, F2, F3], ACK * 3),
        ([frame(1, WHOLE)], ACK),
        ([frame(1, WHOLE[:8], ETB), frame(2, WHOLE[8:-4], ETB), frame(3, WHOLE[-4:])], ACK * 3),
        ([frame(1, HEADER[:-1]), frame(2, PATIENT[:-1]), frame(3, LAST[:-1])], ACK * 3),
        ([F1[:-1], b"noise", F2[:-2], F3[:-4] + F3[-4:].lower()], ACK * 3),
        ([F1, F2.replace(b"P", b"Q"), F2, F3], ACK + NAK + ACK * 2),
        ([F1, F2, F2, F3, F3], ACK * 5),
        ([F1, F3, F2, F3], ACK + NAK + ACK * 2),
        ([F1, frame(1, PATIENT), F2, F3], ACK + NAK + ACK * 2),
        ([F1, F2[:4], F2, F3], ACK * 3),
        ([F1, STX + b"\x0303\r\n", F2, F3], ACK + NAK + ACK * 2),
        ([F1, EOT, ENQ, frame(1, PATIENT), EOT, ENQ, frame(1, LAST)], ACK * 5),
    ],
    ids=[
        "a frame for each record",
        "all records in one frame",
        "frames that part records",
        "records that only ETX ends",
        "careless endings and noise",
        "a wrong checksum",
        "frames sent again after a lost ACK",
        "a frame out of turn",
        "other text under the last number",
        "a frame given up half-way",
        "a frame without a number",
        "a transfer for each record",
    ],
)
def test_a_message_is_received_once_and_whole(bench, heard, said):
    assert bench.hear(ENQ, *heard, EOT) == ACK + said
    assert (bench.events, bench.link.deadline) == ([Received(WHOLE)], None)


@given(st.lists(st.integers(0, 12), min_size=1, max_size=4), st.integers(1, 300), st.integers(1, 9))
def test_messages_are_whole_wherever_frames_and_packets_end(counts, frame_size, packet_size):
    text, bench = b"".join(map(results, counts, counts)), Bench(packet_size, limit=9999)
    sent = framed([text], frame_size)
    assert bench.hear(ENQ, *sent, EOT) == ACK * (len(sent) + 1)
    assert all(type(each) is Received and each.text.endswith(LAST) for each in bench.events)
    assert b"".join(each.text for each in bench.events) == text


@given(st.lists(st.sampled_from([ENQ, EOT, ACK, NAK, STX, ETB, F1, F2, F3, b"x", F2[:5]])))
def test_after_any_muddle_a_clean_transfer_gets_through(muddle):
    bench = Bench(3)
    bench.hear(*muddle, EOT * 3)
    assert bench.hear(ENQ, F1, F2, F3, EOT) == ACK * 4
    assert bench.events[-1] == Received(WHOLE)


def test_frames_outside_a_transfer_are_ignored(bench):
    assert (bench.hear(F1, F2, F3, ACK, EOT), bench.events) == (b"", [])


def test_an_instrument_may_count_afresh_for_each_message(bench):
    assert bench.hear(ENQ, F1, F2, F3, F1, F2, F3, EOT) == ACK * 7
    assert bench.events == [Received(WHOLE)] * 2


def test_a_message_that_cannot_be_stored_has_its_last_frame_refused_until_it_can(bench):
    bench.can_store = False
    assert bench.hear(ENQ, F1, F2, F3) == ACK * 3 + NAK
    bench.can_store = True
    assert bench.hear(F3, EOT) == ACK
    assert bench.events == [Received(WHOLE)] * 2


def test_acknowledged_frames_of_a_message_that_never_ends_are_kept(bench):
    bench.hear(ENQ, F1, F2, EOT, ENQ, F1)
    assert bench.events == [Unfinished(HEADER + PATIENT)]
    assert (bench.hear(after=29), len(bench.events)) == (b"", 1)
    assert (bench.hear(F2, after=1), bench.events[1:]) == (b"", [Unfinished(HEADER)])
    bench.hear(ENQ, frame(1, b"H|", ETB), EOT)
    assert bench.events[2:] == [Unfinished(b"H|")]
    bench.hear(ENQ, F1)
    assert bench.link.close() == [Unfinished(HEADER)]


@pytest.mark.parametrize(
    "heard", [frames(results(1, 60)), [frame(1, b"x" * 5000)]], ids=["many frames", "one frame"]
)
def test_a_message_over_the_limit_is_refused_and_the_next_is_taken(bench, heard):
    assert bench.hear(ENQ, *heard, EOT).endswith(NAK)
    assert bench.hear(ENQ, F1, F2, F3, EOT) == ACK * 4
    assert bench.events == [TooLarge(), Received(WHOLE)]


def test_in_other_formats_etx_ends_a_message(size):
    bench = Bench(size, has_records=False)
    bench.hear(ENQ, frame(1, b"one\rL|", ETB), frame(2, b"\rend"), frame(3, b"two"), EOT)
    assert bench.events == [Received(b"one\rL|\rend"), Received(b"two")]


def test_a_message_is_sent_frame_by_frame_and_a_refused_frame_again(bench):
    assert bench.send(HEADER, PATIENT, LAST) == ENQ
    said = [bench.hear(each) for each in (ACK, ACK, NAK, b"\r\n", EOT)]
    assert (said, bench.events) == ([F1, F2, F2, b"", F3], [])
    assert (bench.hear(ACK), bench.events) == (EOT, [Sent()])


def test_a_frame_is_tried_six_times(bench):
    bench.send(HEADER, PATIENT)
    assert bench.hear(ACK, NAK * 5, ACK, NAK * 6) == F1 * 6 + F2 * 6 + EOT
    assert bench.events == [Sent("the receiver refused a frame six times")]


@pytest.mark.parametrize("answers", [b"", ACK])
def test_a_sender_gives_up_after_15_seconds_of_silence(bench, answers):
    bench.send(HEADER)
    bench.hear(answers)
    assert (bench.link.deadline, bench.hear(after=14), bench.hear(after=1)) == (15, b"", EOT)
    assert bench.events == [Sent("no answer came in time", is_silent=True)]


def test_a_busy_receiver_is_left_alone_for_10_seconds(bench):
    bench.send(HEADER)
    assert (bench.hear(NAK), bench.events) == (b"", [Sent("the receiver is busy")])
    assert (bench.send(HEADER), bench.hear(after=9), bench.hear(after=1)) == (b"", b"", ENQ)


def test_in_contention_the_instrument_goes_first(bench):
    assert (bench.send(HEADER), bench.hear(ENQ)) == (ENQ, b"")
    assert bench.hear(ENQ, F1, F2, F3, after=1) == ACK * 4
    assert (bench.hear(EOT), bench.hear(ACK, ACK)) == (ENQ, F1 + EOT)
    assert bench.events == [Received(WHOLE), Sent()]


def test_an_instrument_that_wins_and_stays_silent_is_waited_for_20_seconds(bench):
    bench.send(HEADER)
    assert (bench.hear(ENQ), bench.hear(after=19), bench.hear(after=1)) == (b"", b"", ENQ)


def test_a_link_that_only_sends_never_acknowledges_what_it_would_lose(size):
    assert Bench(size, receives=False).hear(ENQ, F1, F2, F3, EOT) == NAK


def astm(*nodes):
    return channel(*nodes, source={"type": "astm", "port": free_port()}, format="astm")


def call(document):
    return socket.create_connection(("127.0.0.1", port_of(document)), 30)


@pytest.mark.parametrize("path", corpus("astm"))
def test_public_files_cross_a_link_between_two_channels_record_for_record(engine, path):
    far = astm()
    sink = destination({"type": "astm", "port": port_of(far), "frameBytes": 50})
    for document in (far, near := channel(sink, format="astm")):
        engine.deploy(document)
    with Sender(near) as sender:
        sender.send(path.read_bytes())

    def records():
        return b"".join(body for (body,) in engine.stored(far["id"], "SELECT body FROM messages"))

    eventually(records, b"".join(r + b"\r" for r in path.read_bytes().splitlines() if r.strip()))


def test_what_does_not_parse_or_end_is_acknowledged_once_and_in_the_error_queue(engine):
    engine.deploy(document := astm())
    with call(document) as connection:
        assert upload(connection, PATIENT + LAST)
        assert upload(connection, HEADER + PATIENT)
    eventually(lambda: engine.errors(document["id"]), {("parse", "source"): 2})
    bodies = engine.stored(document["id"], "SELECT body FROM messages")
    assert bodies == [(PATIENT + LAST,), (HEADER + PATIENT,)]


def test_a_host_query_is_answered_over_the_same_link(engine):
    script = "message.setValue('P-3', 'FOUND'); qie.postMessageResponse(message);"
    document = astm(mapping(script), destination())
    document["source"]["reply"] = "pipeline"
    engine.deploy(document)
    with call(document) as connection:
        assert upload(connection, WHOLE)
        assert next(downloads(connection)) == HEADER + b"P|1|FOUND\r" + LAST


def test_orders_wait_for_the_instrument_and_go_over_the_sources_link(engine):
    laboratory = astm(destination({"type": "astm", "mode": "source"}))
    orders = channel(destination({"type": "channel", "channelId": laboratory["id"]}), format="astm")
    engine.deploy(laboratory)
    engine.deploy(orders)
    with Sender(orders) as sender:
        sender.send(results(1))
        sender.send(results(2))
    eventually(lambda: "no instrument" in str(engine.status(laboratory["id"])["destinations"]))
    with call(laboratory) as connection:
        arriving = downloads(connection)
        assert [next(arriving), next(arriving)] == [results(1), results(2)]
