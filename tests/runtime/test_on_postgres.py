"""One engine on PostgreSQL: what it refuses to start on, and how it outlasts an outage."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from tests.support import calls
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.databases import Postgres
from tests.support.engine import Engine, RefusedError, eventually, hastened, quayline
from tests.support.hl7 import admission
from tests.support.objects import service
from tests.support.peers import Sender, code_of, send
from tests.support.web import Answer
from tests.support.wire import Wire

IDLE = {"inbound": 0, "outbound": 0, "error": 0}
COUNTING = "channelCache.increment('seen'); qie.getSharedCache('anything');"
WATCHFUL = hastened("quayline.operations.watching", _SECONDS_BETWEEN_LOOKS=0.5)


@pytest.fixture(scope="module")
def server():
    """Its commits stay in memory unless the engine asks for more."""
    with Postgres(synchronous_commit="off", wal_writer_delay="10s") as running:
        yield running


@pytest.fixture(scope="module")
def wire(server):
    with closing(Wire(server.port)) as between:
        yield between


@pytest.fixture(scope="module")
def engine(server, wire, tmp_path_factory):
    url = server.new_database().replace(f":{server.port}/", f":{wire.port}/")
    running = Engine(tmp_path_factory.mktemp("engine"), WATCHFUL, database="")
    running.start(options=["--database", url])
    running.database = url
    yield running
    running.__exit__()


def status(engine, channel_id):
    with suppress(RefusedError):
        return engine.status(channel_id)
    return {"received": 0, "queues": None}


def refusal(folder, url, **variables):
    done = quayline("serve", "--data", folder, "--port", 0, "--database", url, env=variables)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def test_crashes_of_the_server_lose_no_acknowledged_message(engine, server, receiver):
    def insist(name):
        eventually(lambda: send(document, admission(name)), ["AA"], seconds=90)

    def feed(sender):
        while not is_done:
            insist(name := f"{sender}{len(acknowledged)}")
            acknowledged.append(name)

    engine.deploy(document := channel(mapping(COUNTING), destination(mllp(receiver.port))))
    acknowledged, is_done = [], False
    with ThreadPoolExecutor() as threads:
        feeds = threads.map(feed, "abcd")
        try:
            for crashes in (True, True, False):
                goal = len(acknowledged) + 100
                eventually(lambda goal=goal: len(acknowledged) > goal, seconds=90)
                if crashes:
                    server.kill()
                    server.start()
        finally:
            is_done = True
        list(feeds)
    eventually(lambda: status(engine, document["id"])["queues"], IDLE)
    for sender in "abcd":
        firsts = [name for name in dict.fromkeys(receiver.ids) if name[0] == sender]
        assert firsts == [name for name in acknowledged if name[0] == sender]
    counted = engine.status(document["id"])
    received, delivered = counted["received"], counted["destinations"][0]["delivered"]
    stored = """SELECT (SELECT count(*) FROM messages), (SELECT count(*) FROM responses), value
        FROM cache"""
    assert engine.stored(document["id"], stored) == [(received, delivered, str(received))]
    assert received == delivered


@pytest.mark.parametrize(("mishap", "told"), [("cut", "is away"), ("freeze", "does not answer")])
def test_while_the_database_is_away_nothing_is_acknowledged_and_then_work_resumes(
    engine, wire, receiver, mishap, told
):
    document = channel(mapping(COUNTING), destination(mllp(receiver.port)))
    engine.deploy(document)
    token = {"Authorization": f"Bearer {engine.token(audience='api')}"}
    assert send(document, admission("before")) == ["AA"]
    eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 1)
    getattr(wire, mishap)()
    try:
        with Sender(document) as sender:
            sender.post(admission("refused"))
            answer = calls.post(f"{engine.url}/api/get_status", headers=token)
            reply = next(sender.replies)
        assert (code_of(reply), f"database {told}".encode() in reply) == ("AR", True)
        assert (answer.status_code, f"database {told}" in answer.json()["message"]) == (503, True)
        with pytest.raises(RefusedError, match="database"):
            engine.control(document["id"], "stop")
    finally:
        wire.mend()
        engine.store.close()  # the test has its own connections through the wire
    eventually(lambda: send(document, admission("after")), ["AA"])
    eventually(lambda: status(engine, document["id"])["queues"], IDLE)
    assert list(dict.fromkeys(receiver.ids)) == ["before", "after"]
    received = engine.status(document["id"])["received"]
    assert engine.stored(document["id"], "SELECT value FROM cache") == [(str(received),)]
    assert "Traceback" not in engine.log


def test_an_outage_of_the_database_raises_an_alert(engine, wire, web):
    engine.deploy(document := channel())
    web.on("/", Answer(200, ""))
    hook = engine.save(service(web.url))["id"]
    alert = {"kind": "alert", "id": "away", "channels": [document["id"]]}
    engine.save(alert | {"when": {"faultMinutes": 0.001}, "webhook": {"connection": hook}})
    send(document, b"not a message")  # whose alert shows that the watch knows of the channel
    eventually(lambda: web.seen)
    wire.cut()
    try:
        eventually(lambda: any(b"database is away" in each.body for each in web.seen))
    finally:
        wire.mend()
    eventually(lambda: send(document, admission("1")), ["AA"])


def test_the_password_is_in_no_child_file_or_answer_and_the_folder_holds_no_message(engine):
    engine.deploy(document := channel(mapping("1"), destination()))
    send(document, admission("1"))
    children = psutil.Process(engine.process.pid).children(recursive=True)
    files = [each for each in engine.data.rglob("*") if each.is_file()]
    shown = [engine.log, engine.call("get_status"), [each.read_bytes() for each in files]]
    shown += [(each.cmdline(), each.environ()) for each in children]
    assert len(children) > 1
    assert "s3cret" not in str(shown)
    assert not [each for each in files if ".db" in each.name]


def test_a_node_with_a_wrong_or_no_key_or_an_older_release_says_why_it_does_not_start(
    engine, tmp_path
):
    other = base64.urlsafe_b64encode(bytes(32)).decode()
    assert "copy its secret.key" in refusal(tmp_path, engine.database)
    told = refusal(tmp_path, engine.database, QUAYLINE_KEY=other)
    assert "not the key that the database was made with" in told
    with engine.store.connect() as database:
        database.execute("INSERT INTO quayline.parts VALUES ('newer', 'messages', 99)")
        try:
            assert "a newer release" in refusal(tmp_path, engine.database)
        finally:
            database.execute("DELETE FROM quayline.parts WHERE name = 'newer'")


def test_a_wrong_password_or_name_is_told(server, tmp_path):
    url = server.new_database()
    told = refusal(tmp_path, url.replace("s3cret", "s3cret-not"))
    assert ("refuses the user or password" in told, "s3cret" in told) == (True, False)
    assert "no such database" in refusal(tmp_path, f"{url}x")


def test_an_engine_on_sqlite_never_loads_the_driver(tmp_path):
    with Engine(tmp_path, database="") as plain:
        plain.deploy(document := channel())
        send(document, admission("1"))
        plain.call("search_messages", channelId=document["id"])
        family = [psutil.Process(plain.process.pid), *plain.processes("worker")]
        loaded = json.dumps([each.path for one in family for each in one.memory_maps()])
    assert ("apsw" in loaded, "psycopg" in loaded) == (True, False)
