"""No crowd of callers takes all of a listener's connections or memory. See also bench/limits.py."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import uvloop
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from quayline.connections import door
from quayline.http_bodies import read_at_most
from quayline.limits import Limits
from quayline.server import http_server
from tests.support.engine import Engine, eventually
from tests.support.floods import MIB, Crowd, Gauge, push, reset
from tests.support.hub import Hub, StandIn
from tests.support.listeners import SOURCES, listener_on

LARGEST = 4 * MIB
# The rest differ from one of these only in how they spell a length, or have its TLS.
UNLIKE = ["mllp+tls", "tcp-binary", "astm", "http", "dicom", "rest"]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """In place of a minute's wait, an idle connection gives way at once. Memory is never taken."""
    folder = tmp_path_factory.mktemp("engine")
    (folder / "sitecustomize.py").write_text(
        "from quayline.connections import door\n"
        "door.SECONDS_TO_GIVE_WAY, door.SECONDS_TO_GIVE_UP_MEMORY = 0, 3600\n"
    )
    running = Engine(folder, database="").start(env={"PYTHONPATH": str(folder)})
    running.set("limits.messageBytes", LARGEST)
    yield running
    running.stop()
    assert "Traceback" not in running.log


@pytest.fixture
def few_places(engine):
    engine.set("limits.connectionsPerListener", 4)
    yield
    engine.set("limits.connectionsPerListener", 1000)


@pytest.mark.parametrize("name", SOURCES)
def test_idle_and_stalled_callers_give_way_to_a_sender(engine, few_places, name):
    listener = listener_on(engine, name)
    with Crowd() as crowd:
        # The start of a TLS handshake, or else of a message.
        for start in (b"", b"\x16\x03\x01" if listener.is_tls else listener.wire(1000)[:3]) * 6:
            crowd.append(listener.knock())
            crowd[-1].sendall(start)
        assert listener.serves()
        eventually(lambda: crowd.hung_up_on() >= len(crowd) - 3)
    assert engine.status(listener.channel_id)["received"] == 1


@pytest.mark.parametrize("name", ["mllp+tls", "tcp-binary", "http"])
def test_a_sender_that_never_reads_its_answers_is_held_up_and_gives_way(engine, few_places, name):
    listener = listener_on(engine, name)
    with Crowd([listener.connect()]) as deaf, Crowd() as later:
        listener.control_id = "1" * 40_000  # each ACK repeats it
        [unsent] = push(deaf, listener.wire(41_000) * 1000).values()
        assert unsent

        def is_pushed_out():
            later.append(listener.knock())
            return deaf.hung_up_on()

        eventually(is_pushed_out)
        assert listener.serves()


@pytest.mark.parametrize("name", UNLIKE)
def test_half_sent_large_messages_wait_their_turn_in_bounded_memory(engine, name):
    listener = listener_on(engine, name)
    wire = listener.wire(LARGEST - 1000)
    assert listener.serves()

    def finish(connection):
        connection.sendall(bytes(left[connection]) + wire[-100:])
        return listener.verdict(connection)

    with Crowd(listener.connect() for _ in range(32)) as crowd:
        with Gauge(engine) as gauge:
            left = push(crowd, wire[:-100])
            eventually(lambda: f"{listener.name} makes large messages wait" in engine.log)
            assert listener.serves()
            assert gauge.growth < len(crowd) * LARGEST * 0.95
        for connection in crowd[:-5]:
            reset(connection)
        with ThreadPoolExecutor(5) as pool:
            assert [*pool.map(finish, crowd[-5:])] == [listener.accepted] * 5


@pytest.mark.parametrize("name", [*UNLIKE, "mcp"])
def test_a_message_far_past_the_limit_is_refused_and_not_kept_in_memory(engine, name):
    listener = listener_on(engine, name)
    wire = listener.wire(26 * MIB)  # past what REST and MCP read, too
    assert listener.serves()
    with Gauge(engine) as gauge, listener.connect() as connection:
        with suppress(ConnectionError):
            connection.sendall(wire)
        assert listener.verdict(connection) == listener.refused
        assert listener.channel_id is None or gauge.growth < 5 * LARGEST
    assert listener.serves()


def crowd_the_http_port(server):
    listener = listener_on(server, "rest")
    with Crowd() as crowd:
        crowd += (listener.knock() for _ in range(1020))
        assert listener.serves()
        eventually(lambda: crowd.hung_up_on() >= 20)


def test_idle_connections_do_not_keep_anyone_from_the_http_port(engine):
    crowd_the_http_port(engine)


def test_stalled_handshakes_keep_nobody_from_a_hub_and_push_out_no_link(tmp_path):
    with Hub(tmp_path) as hub, StandIn(hub) as site:
        crowd_the_http_port(hub)
        site.report()
        eventually(lambda: "report" in hub.listed(site.id))


def test_dripping_buys_no_more_time_than_silence(monkeypatch):
    now = 0
    monkeypatch.setattr(door, "monotonic", lambda: now)
    dripping, steady = door.Pace(), door.Pace()
    for now in range(1, 600):  # noqa: B007
        dripping.heard(1)
        steady.heard(1024)
    assert (round(now - dripping.kept_up_at), now - steady.kept_up_at) == (60, 0)


def test_a_stalled_large_message_gives_its_memory_to_one_that_waits(monkeypatch):
    now = 0
    monkeypatch.setattr(door, "monotonic", lambda: now)
    entrance = door.Door("a listener", Limits)
    with Crowd() as ours, Crowd() as theirs:
        for _ in range(5):
            near, far = socket.socketpair()
            ours.append(near)
            theirs.append(far)
        guests = [door.Guest(entrance, each, "127.0.0.1") for each in ours]
        first, stored, stalled, steady, waiting = guests
        assert [each.may_hold(60 * MIB) for each in guests] == [True] * 4 + [False]
        assert first.may_hold(64 * MIB)
        now = 11
        first.heard(MIB)
        steady.heard(MIB)
        with stored:
            assert not waiting.may_hold(60 * MIB)
        assert [each for each in guests if each.is_dismissed] == [stalled]
        assert theirs[2].recv(1) == b""
        stalled.release()
        assert waiting.may_hold(60 * MIB)


def test_a_sender_that_is_made_to_wait_for_memory_keeps_its_place(monkeypatch):
    now = 0
    monkeypatch.setattr(door, "monotonic", lambda: now)

    async def scenario():
        nonlocal now
        entrance = door.Door("a listener", lambda: Limits(connections_per_listener=3))
        guests = asyncio.Queue()
        with socket.create_server(("127.0.0.1", 0)) as listening, Crowd() as crowd:

            async def caller():
                crowd.append(socket.create_connection(listening.getsockname()))
                crowd.append((guest := await guests.get()).socket)
                return guest

            accepting = asyncio.create_task(entrance.accept(listening, guests.put_nowait))
            steady, waiting = await caller(), await caller()
            assert [each.may_hold(200 * MIB) for each in (steady, waiting)] == [True, False]
            now = 1
            idle = await caller()
            now = 100
            steady.heard(MIB)
            await caller()
            assert [each.is_dismissed for each in (steady, waiting, idle)] == [False, False, True]
            accepting.cancel()
            await asyncio.wait([accepting])

    uvloop.run(asyncio.wait_for(scenario(), 60))


def test_a_caller_for_whom_no_thread_is_left_does_not_end_the_listening():
    def welcome(guest):
        raise RuntimeError("can't start new thread")

    async def scenario():
        with socket.create_server(("127.0.0.1", 0)) as listening:
            accepting = asyncio.create_task(door.Door("it", Limits).accept(listening, welcome))
            for _ in range(2):
                reader, writer = await asyncio.open_connection(*listening.getsockname())
                assert await reader.read() == b""
                writer.close()
            accepting.cancel()
            await asyncio.wait([accepting])

    uvloop.run(asyncio.wait_for(scenario(), 60))


def test_the_http_port_drops_callers_that_it_waits_for_but_none_that_wait_for_it(monkeypatch):
    now = 0
    monkeypatch.setattr(door, "monotonic", lambda: now)
    head = b" HTTP/1.1\r\nHost: a\r\n"

    async def scenario():
        nonlocal now
        arrived, go_on = asyncio.Queue(), asyncio.Event()

        async def events():
            yield b"first"
            arrived.put_nowait(None)
            await go_on.wait()
            yield b"last"

        async def app(scope, receive, send):
            if scope["method"] == "GET":
                return await StreamingResponse(events())(scope, receive, send)
            arrived.put_nowait(None)
            await read_at_most(Request(scope, receive), 100)
            return await Response()(scope, receive, send)

        listening = socket.create_server(("127.0.0.1", 0))
        server = http_server.HttpServer(app, {"lifespan": "off"}, Limits)
        serving = asyncio.create_task(server.serve([listening]))
        starts = [b"", b"GET /" + head, b"POST /" + head + b"Content-Length: 9\r\n\r\nx"]
        callers = []
        for start in [*starts, b"GET /" + head + b"\r\n"]:
            callers.append(await asyncio.open_connection(*listening.getsockname()))
            callers[-1][1].write(start)
        for _ in range(2):
            await arrived.get()
        now = http_server.SECONDS_ALLOWED + 1
        assert [await reader.read() for reader, _ in callers[:-1]] == [b""] * 3
        go_on.set()
        assert b"first" in await callers[-1][0].readuntil(b"last")
        for _, writer in callers:
            writer.close()
        server.should_exit = True
        await serving

    uvloop.run(asyncio.wait_for(scenario(), 60))
