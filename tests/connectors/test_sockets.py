"""What mllp, tcp and astm share: TLS, connection tests, and the care of a listener's sockets."""

import asyncio
import socket
import ssl
import weakref
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
import uvloop

from quayline.connections import door
from quayline.connections.base import AwayError
from quayline.connectors import CONNECTORS
from quayline.connectors.base import Receipt
from quayline.connectors.sockets import receiving
from quayline.connectors.sockets.connection import Connection
from quayline.formats import FORMATS
from quayline.limits import Limits
from quayline.validation import validate
from tests.support.certificates import Authority
from tests.support.channels import channel, destination, mllp, port_of
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission
from tests.support.instruments import ACK, ENQ, NAK, frame, results
from tests.support.peers import END, START, code_of, frames_from, send

AUTHORITY, STRANGER = Authority(), Authority("Another authority")
SERVER, CLIENT = AUTHORITY.issue(), AUTHORITY.issue("client.example.org", days=9)
TRUSTING = {"ca": AUTHORITY.certificate}


def failure_of_test(**settings):
    declared = validate(CONNECTORS["mllp"].destination, {"type": "mllp", **settings})
    try:
        uvloop.run(declared.test(None, write=False))
    except AwayError as error:
        return error.stage, error.cause
    return None


def secured(engine, tls, *nodes):
    engine.deploy(document := channel(*nodes, source=mllp(free_port(), tls=tls)))
    return document


@pytest.fixture(scope="module")
def mutual(engine):
    return secured(engine, SERVER.settings | TRUSTING)


def test_the_standard_librarys_client_gets_its_ack_over_tls(engine):
    document = secured(engine, SERVER.settings)
    context = ssl.create_default_context(cadata=AUTHORITY.certificate)
    plain = socket.create_connection(("127.0.0.1", port_of(document)), 30)
    with context.wrap_socket(plain, server_hostname="127.0.0.1") as connection:
        connection.sendall(START + admission("1") + END)
        assert code_of(next(frames_from(connection))) == "AA"


def test_messages_wait_for_the_right_client_certificate_and_then_all_pass(engine, receiver):
    far = secured(engine, SERVER.settings | TRUSTING, destination(mllp(receiver.port)))
    near = channel(destination(mllp(port_of(far), tls=TRUSTING)))
    engine.deploy(near)
    # The second asks for no ACK, so only the closing of the connection can confirm it.
    unasking = admission("2", kind="ACK")
    large = admission("3") + b"NTE|1||" + b"x" * 3_000_000 + b"\r"
    with socket.create_connection(("127.0.0.1", port_of(near))) as sender:
        sender.sendall(b"".join(START + each + END for each in (unasking, large)))
        assert code_of(next(frames_from(sender))) == "AA"
    eventually(lambda: "certificate" in str(engine.status(near["id"])["destinations"][0]))
    refusal = "refused a client at 127.0.0.1: the TLS handshake failed (peer did not"
    eventually(lambda: refusal in engine.log)
    near["nodes"][0]["connector"]["tls"] = TRUSTING | CLIENT.settings
    engine.deploy(near)
    assert send(near, admission("4")) == ["AA"]
    receiver.gets("2", "3", "4")


def test_a_client_without_tls_is_refused_and_nothing_is_stored(engine, mutual):
    with socket.create_connection(("127.0.0.1", port_of(mutual)), 30) as connection:
        connection.sendall(START + admission("1") + END)
        assert b"MSA" not in connection.recv(1000)
    assert engine.status(mutual["id"])["received"] == 0


@pytest.mark.parametrize(
    ("tls", "stage", "words"),
    [
        ({}, "tls", "certificate is not trusted"),
        ({"ca": STRANGER.certificate}, "tls", "certificate is not trusted"),
        (TRUSTING, "tls", "another client certificate"),
        (TRUSTING | STRANGER.issue().settings, "tls", "another client certificate"),
        (TRUSTING | CLIENT.settings | {"key": SERVER.key}, "settings", "key does not match"),
        (TRUSTING | {"certificate": CLIENT.certificate}, "settings", "no tls.key is saved"),
    ],
)
def test_a_connection_test_names_what_is_wrong_with_tls(mutual, tls, stage, words):
    found, cause = failure_of_test(port=port_of(mutual), tls=tls)
    assert (found, words in cause) == (stage, True), cause


@pytest.mark.parametrize(
    ("identity", "cause"),
    [
        (AUTHORITY.issue(days=-1), "the server's certificate has expired"),
        (AUTHORITY.issue("other.example.org"), "the server's certificate is for another host"),
    ],
    ids=["expired", "another host"],
)
def test_a_servers_unfit_certificate_is_refused_unless_verify_is_off(engine, identity, cause):
    port = port_of(secured(engine, identity.settings))
    assert failure_of_test(port=port, tls=TRUSTING) == ("tls", cause)
    assert failure_of_test(port=port, tls={"verify": False}) is None


def test_a_connection_test_tells_a_refusal_from_silence_and_sends_nothing(mutual, receiver):
    assert failure_of_test(port=port_of(mutual), tls=TRUSTING | CLIENT.settings) is None
    assert (failure_of_test(port=receiver.port), receiver.messages) == (None, [])
    assert failure_of_test(port=free_port()) == ("connect", "cannot connect: connection refused")
    silent = failure_of_test(port=receiver.port, tls={}, timeoutSeconds=2)
    assert silent == ("tls", "timed out setting up TLS")


def test_a_connection_test_names_an_unknown_host(monkeypatch):
    async def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "")

    monkeypatch.setattr(asyncio.BaseEventLoop, "getaddrinfo", unknown)
    declared = validate(CONNECTORS["mllp"].destination, mllp(1, host="lab.invalid"))
    with pytest.raises(AwayError, match="the host name was not found") as raised:
        asyncio.run(declared.test(None, write=False))
    assert raised.value.stage == "resolve"


def test_certificates_tell_when_they_expire():
    source = validate(CONNECTORS["mllp"].source, mllp(1, tls=SERVER.settings))
    sink = validate(CONNECTORS["mllp"].destination, mllp(1, tls=TRUSTING | CLIENT.settings))
    assert (source.expiry_dates(), min(sink.expiry_dates())) == ([SERVER.expires], CLIENT.expires)


class SlowDisk:
    """An inbox whose syncs end, well or badly, when the test says."""

    channel_id = "slow"

    def __init__(self, name, **limits):
        self.format = FORMATS[name](None, Limits(**limits))
        self.asked, self.outcomes = asyncio.Queue(), asyncio.Queue()

    async def receive(self, frames, _):
        self.asked.put_nowait(frames)
        is_synced = await self.outcomes.get()
        return [Receipt(is_synced, None, None if is_synced else 503) for _ in frames]


@asynccontextmanager
async def listening(inbox, **settings):
    declared = validate(CONNECTORS[settings["type"]].source, settings | {"port": free_port()})
    source, writers = declared.open(inbox), []

    async def call():
        reader, writer = await asyncio.open_connection("127.0.0.1", declared.port)
        writers.append(writer)
        return reader, writer

    await source.start()
    try:
        async with asyncio.timeout(30):
            yield SimpleNamespace(call=call, source=source)
    finally:
        for writer in writers:
            writer.close()
        await source.stop()


def test_dead_connections_are_probed_and_never_keep_a_sender_out(monkeypatch):
    """The field fault mllp-half-open."""
    monkeypatch.setattr(door, "SECONDS_TO_GIVE_WAY", 0)

    async def scenario():
        disk = SlowDisk("text", connections_per_listener=1)
        async with listening(disk, type="mllp") as feed:
            readers = []
            for _ in range(3):
                reader, writer = await feed.call()
                writer.write(START + b"hello" + END)
                disk.outcomes.put_nowait(True)
                assert await reader.readuntil(END) == START + ACK + END
                readers.append(reader)
                await asyncio.sleep(0.01)
            assert [await each.read() for each in readers[:2]] == [b"", b""]
            [kept] = (each.transport.get_extra_info("socket") for each in feed.source._peers)
            assert kept.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            assert kept.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 15

    uvloop.run(scenario())


def test_a_stop_first_answers_what_is_being_stored():
    async def scenario():
        async with listening(disk := SlowDisk("text"), type="mllp") as feed:
            reader, writer = await feed.call()
            writer.write(START + b"hello" + END)
            await disk.asked.get()
            stopping = asyncio.create_task(feed.source.stop())
            await asyncio.sleep(0.05)
            disk.outcomes.put_nowait(True)
            assert await reader.read() == START + ACK + END
            await stopping

    uvloop.run(scenario())


def test_a_sender_that_cannot_be_told_of_a_full_disk_is_made_to_wait(monkeypatch):
    monkeypatch.setattr(receiving, "_SECONDS_BETWEEN_TRIES", 0.01)

    async def scenario():
        async with listening(disk := SlowDisk("text"), type="tcp", endBytes="0A") as feed:
            _, writer = await feed.call()
            writer.write(b"first\n")
            asked = [await disk.asked.get()]
            writer.write(b"second\n")
            for is_synced in (False, True, True):
                disk.outcomes.put_nowait(is_synced)
            asked += [await disk.asked.get(), await disk.asked.get()]
            assert asked == [[b"first"], [b"first"], [b"second"]]

    uvloop.run(scenario())


def test_astms_last_frame_is_acknowledged_only_once_the_message_is_synced():
    async def scenario():
        async with listening(disk := SlowDisk("astm"), type="astm") as feed:
            reader, writer = await feed.call()
            writer.write(ENQ)
            assert await reader.read(1) == ACK
            for is_synced, expected in ((False, NAK), (True, ACK)):
                writer.write(frame(1, results(1)))
                answer = asyncio.create_task(reader.read(1))
                assert await disk.asked.get() == [results(1)]
                await asyncio.sleep(0.05)
                assert not answer.done()
                disk.outcomes.put_nowait(is_synced)
                assert await answer == expected

    uvloop.run(scenario())


def test_a_lost_connection_is_freed_without_the_garbage_collector():
    async def lose_one():
        connection = Connection()
        connection.connection_lost(None)
        left = weakref.ref(connection)
        del connection
        return left()

    assert uvloop.run(lose_one()) is None
