"""Test runs with scripts at the source, lookups, caches and spawned messages."""

import select

import pytest

from tests.support.assistant import SWITCH, saved, setting, traces
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.objects import service
from tests.support.peers import send
from tests.support.web import HANG, Answer

SAMPLE = admission("sample") + b"OBX|2\rOBX|3\r"
MARKER = "Zqmarker77"


@pytest.fixture
def switch_on(engine):
    with setting(engine, SWITCH, True):
        yield


def start(engine, assistant, document, body=SAMPLE):
    feed = saved(engine, document)
    return assistant.call("test_step", channelId=feed, sampleId=assistant.push(feed, body))


def texts(step):
    return [line["text"] for line in step["log"]]


def splitting(**keys):
    second = {"id": "second", "type": "condition", "rules": [{"path": "OBX-1", "equals": "2"}]}
    split = mapping({"type": "split", "path": "OBX", **keys}, then=["second"])
    return channel(split, second | {"pass": ["out"]}, destination())


@pytest.mark.usefixtures("switch_on")
def test_the_first_step_runs_before_start_scripts_then_the_preprocessor(engine, assistant):
    before = "qie.info('before'); channelCache.setValue('skip', 4);"
    document = channel(scheduledScripts=[{"id": "load", "when": "beforeStart", "script": before}])
    mend = "qie.info('mend'); bytesOut = bytesIn.slice(channelCache.getValue('skip'));"
    document["source"]["preprocessor"] = mend
    step = start(engine, assistant, document, b"junk" + SAMPLE)
    assert (texts(step), step["message"]) == (["before", "mend"], SAMPLE.decode())
    assert "delivers nothing" in step["note"]


def test_a_preprocessor_can_end_a_run_by_discarding(engine, assistant):
    document = channel()
    document["source"]["preprocessor"] = "message.discard();"
    assert start(engine, assistant, document, b"heartbeat")["endReason"] == "discarded"


@pytest.mark.usefixtures("switch_on")
def test_a_run_goes_on_with_the_first_spawned_message(engine, assistant):
    start(engine, assistant, splitting())
    step = assistant.call("test_step")
    assert (step["spawnedCount"], step["ended"], "error" in step) == (3, False, False)
    assert [each["messageId"] for each in step["spawned"]] == step["spawnedIds"]
    assert [each["message"].count("OBX") for each in step["spawned"]] == [1, 1, 1]
    assert assistant.call("test_step")["message"] == step["spawned"][0]["message"]


@pytest.mark.parametrize(("picked", "met"), [(1, True), (2, False)])
def test_continue_with_picks_a_spawned_message(engine, assistant, picked, met):
    start(engine, assistant, splitting())
    step = assistant.call("test_step")
    assert step.keys().isdisjoint({"message", "spawned", "log"})
    for absent in ("original", "99"):
        assert "continueWith" in assistant.refusal("test_step", continueWith=absent)
    assert (
        assistant.call("test_step", continueWith=step["spawnedIds"][picked])["conditionMet"] is met
    )


@pytest.mark.usefixtures("switch_on")
def test_continue_with_picks_an_original_that_was_kept(engine, assistant):
    start(engine, assistant, splitting(keepOriginal=True))
    assistant.call("test_step")
    assert assistant.call("test_step", continueWith="original")["message"] == SAMPLE.decode()


@pytest.mark.usefixtures("switch_on")
def test_caches_are_read_live_and_written_to_an_overlay(engine, assistant, receiver):
    engine.deploy(other := channel(source={"type": "channel"}))
    count = f"""
        const shared = (qie.getSharedCache('overlaid') ?? 0) + 1;
        qie.setSharedCache('overlaid', shared);
        const seen = [channelCache.increment('n'), shared, messageCache.getValue('m')].join();
        messageCache.setValue('m', 'kept');
        message.setValue('MSH-10', seen);
        qie.info(seen);
        if (qie.inTestWindow()) qie.sendToChannelQueue('{other["id"]}', message);"""
    nodes = mapping(count, then=["again"]), mapping(count, name="again")
    engine.deploy(document := channel(*nodes, destination(mllp(receiver.port))))
    send(document, admission("live"))
    receiver.gets("2,2,kept")
    start(engine, assistant, document)
    assert [texts(assistant.call("test_step")) for _ in nodes] == [["3,3,"], ["4,4,kept"]]
    send(document, admission("live"))
    receiver.gets("2,2,kept", "4,4,kept")
    assert engine.status(other["id"])["received"] == 0


def test_lookups_really_run_and_what_they_bring_stays_in_while_the_switch_is_off(
    engine, assistant, web
):
    web.on("/", Answer(body=MARKER), Answer(422, MARKER))
    engine.save(api := service(web.url))
    fetch = {"type": "webService", "connection": api["id"], "cacheKey": "said"}
    spread = """
        const said = messageCache.getValue('said');
        message.setValue('PID-5', said);
        qie.info(said);
        qie.spawnNewMessage(message);
        qie.postMessageResponse(said);"""
    nodes = mapping(fetch, spread, then=["again"]), mapping(fetch, name="again"), destination()
    start(engine, assistant, channel(*nodes))
    assistant.call("test_step")
    error = assistant.call("test_step")["error"]
    assert (error["kind"], error["httpStatus"], len(web.seen)) == ("lookup", 422, 2)
    assert traces(MARKER, assistant.wiretap.from_server) == []
    with setting(engine, SWITCH, True):
        assert MARKER in assistant.call("get_test_result")["error"]["text"]


def test_an_outage_ends_a_run_and_says_so(engine, assistant, web):
    web.on("/", Answer(503))
    engine.save(api := service(web.url))
    call = mapping({"type": "webService", "connection": api["id"]})
    start(engine, assistant, channel(call, destination()))
    step = assistant.call("test_step")
    assert (step["endReason"], step["error"]["kind"]) == ("scriptError", "outage")
    assert step["error"]["function"] == 0


def test_clearing_a_run_hangs_up_on_the_service_that_it_is_stuck_in(engine, assistant, web):
    web.on("/", HANG)
    engine.save(api := service(web.url, timeoutSeconds=600))
    call = mapping({"type": "webService", "connection": api["id"]})
    start(engine, assistant, channel(call, destination()))
    assert assistant.call("test_step")["status"] == "running"

    def has_hung_up():
        return bool(select.select(web.connections, [], [], 0)[0])

    assert not has_hung_up()
    assert assistant.call("clear_test_session") == {"cleared": True}
    eventually(has_hung_up)
