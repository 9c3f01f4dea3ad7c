"""Runs each example of the Code Wizard: on a real engine, if it has to do with the world."""

import sqlite3
from contextlib import closing

import pytest

from quayline.scripting.api import FUNCTIONS
from tests.scripting.scripts import MESSAGE, result_of, result_on, tried
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.peers import Sender, ack, send
from tests.support.pipeline import logged, scripted
from tests.support.web import Answer, WebServer

EXAMPLES = {each.full_name: each for each in FUNCTIONS}
WORLDLY = ("data", "outside", "running")
WARD = (
    '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">'
    "<s:Body><ward>4W</ward></s:Body></s:Envelope>"
)
PROVED = []


def giving_a_result(*, worldly):
    return [
        name
        for name, each in EXAMPLES.items()
        if not each.effect
        and worldly == (each.run.__module__.endswith(WORLDLY) or each.object == "channelCache")
    ]


def proves(*names):
    """Gives a test the examples that return nothing, for it to check what they are said to do."""
    PROVED.extend(names)
    return pytest.mark.parametrize("function", [EXAMPLES[name] for name in names], ids=names)


@pytest.fixture(scope="module")
def feeds(engine, tmp_path_factory):
    """Sets up all that the examples name. Gives the folder that stands in for /srv/feeds."""
    folder = tmp_path_factory.mktemp("feeds")
    (folder / "motd.txt").write_text("Welcome\n")
    engine.set("scripts.folders", str(folder))
    with closing(sqlite3.connect(folder / "index.db")) as index:
        index.executescript(
            "CREATE TABLE patients (mrn, ward);INSERT INTO patients VALUES ('6', '2E'), ('7', '4W')"
        )

    def bed_board(seen):
        is_right = b"<mrn>7</mrn>" in seen.body and seen.headers["soapaction"] == '"urn:findWard"'
        return Answer(body=WARD) if is_right else Answer(400)

    with WebServer() as web:
        web.on("/fhir/Patient/7", Answer(body={"gender": "female"}))
        web.on("/beds", bed_board)
        connections = {
            "patient-index": ("database", f"sqlite:///{folder}/index.db"),
            "fhir": ("webService", f"{web.url}/fhir"),
            "bed-board": ("webService", f"{web.url}/beds"),
        }
        codes = {"columns": ["hl7", "fhir"], "rows": [["M", "male"], ["F", "female"]]}
        engine.save(
            {"kind": "variable", "id": "facility", "type": "text", "value": "NORTH"},
            {"kind": "variable", "id": "sex-codes", "type": "table", **codes},
            *(
                {"kind": "connection", "id": name, "type": kind, "url": url}
                for name, (kind, url) in connections.items()
            ),
        )
        yield folder


def test_each_example_calls_its_function_and_has_a_result_or_a_proved_effect():
    assert all(f".{each.name}(" in each.example for each in FUNCTIONS)
    assert all("return " in each.example for each in FUNCTIONS if not each.effect)
    assert sorted(PROVED) == sorted(name for name, each in EXAMPLES.items() if each.effect)


@pytest.mark.parametrize("name", giving_a_result(worldly=False))
def test_an_example_gives_its_stated_result(name):
    assert result_of(EXAMPLES[name].example) == EXAMPLES[name].result


@pytest.mark.parametrize("name", giving_a_result(worldly=True))
def test_an_example_gives_its_stated_result_on_an_engine(engine, feeds, name):
    script = EXAMPLES[name].example.replace("/srv/feeds", str(feeds))
    assert result_on(engine, script, id="results") == EXAMPLES[name].result


@proves("qie.debug", "qie.info", "qie.warn", "qie.error")
def test_a_log_example_logs_its_line(function):
    outcome = scripted(function.example).run(MESSAGE)
    assert f'"{logged(outcome)[0]}"' in function.effect
    assert outcome.log[0].level == function.name


@proves("message.discard")
def test_the_discarded_message_goes_no_further(function):
    outcome = scripted(function.example).run(MESSAGE)
    assert (outcome.outputs, outcome.failures, outcome.discarded_by) == ([], [], "map")


@proves("message.error")
def test_the_failed_message_has_its_text(function):
    outcome = scripted(function.example).run(MESSAGE)
    assert not outcome.outputs
    assert f'"{outcome.failures[0].text}"' in function.effect


@proves("qie.spawnNewMessage")
def test_each_spawned_message_has_one_result(engine, function):
    spawned = [each["message"] for each in tried(engine, function.example)["spawned"]]
    results = [[line for line in each.splitlines() if line.startswith("OBX")] for each in spawned]
    assert results == [["OBX|1|NM|8867-4||72"], ["OBX|2|NM|8310-5||36.8"]]


@proves("qie.addInboundMessage")
def test_the_added_message_follows_the_first(engine, receiver, function):
    feed = channel(mapping(function.example), destination(mllp(receiver.port)))
    engine.deploy(feed)
    send(feed, MESSAGE)
    eventually(lambda: receiver.messages, [MESSAGE, MESSAGE.replace(b"ORU^R01", b"ADT^A08")])


@proves("qie.sendToChannelQueue")
def test_the_other_channel_receives_the_message(engine, receiver, function):
    engine.deploy(channel(destination(mllp(receiver.port)), id="archive"))
    engine.deploy(feed := channel(mapping(function.example), destination()))
    send(feed, MESSAGE)
    eventually(lambda: receiver.messages, [MESSAGE])


@proves("qie.postMessageResponse")
def test_the_sender_gets_the_posted_response(engine, function):
    feed = channel(mapping(function.example), destination())
    feed["source"]["reply"] = "pipeline"
    engine.deploy(feed)
    with Sender(feed) as sender:
        header, answer = sender.send(MESSAGE).splitlines()
    assert answer == b"MSA|AA|1"
    assert b"ENGINE" not in header  # as the engine's own ACK would have


@proves("qie.throwSendError")
def test_the_message_is_sent_again_while_the_lab_is_busy(engine, receiver, function):
    answers = iter([ack("1|Busy"), ack("1")])
    receiver.answer = lambda *_: next(answers)
    engine.deploy(
        feed := channel(destination(mllp(receiver.port), responseScript=function.example))
    )
    send(feed, MESSAGE)
    receiver.gets("1", "1")
    assert engine.errors(feed["id"]) == {}
