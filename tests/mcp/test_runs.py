"""Test runs: a node for each call."""

import threading

import pytest

from tests.support.assistant import SWITCH, Assistant, saved, setting
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.hl7 import admission
from tests.support.objects import service
from tests.support.peers import send
from tests.support.web import Answer

SAMPLE = admission("sample")


def started(engine, assistant, document):
    feed = saved(engine, document)
    sample = {"channelId": feed, "sampleId": assistant.push(feed, SAMPLE)}
    assistant.call("test_step", **sample)
    return sample


def family_is(name):
    rules = [{"path": "PID-5.1", "equals": name}]
    return {"id": "check", "type": "condition", "rules": rules, "pass": ["out"]}


@pytest.mark.parametrize(
    ("node", "body", "ending"),
    [
        (family_is("Okafor"), SAMPLE, ("out", "destination")),
        (family_is("Lind"), SAMPLE, ("check", "endOfPath")),
        (mapping("message.discard();"), SAMPLE, ("map", "discarded")),
        (mapping("misspelled();"), SAMPLE, ("map", "scriptError")),
        (mapping(), b"no message", ("source", "scriptError")),
    ],
)
def test_a_run_ends_with_its_reason_and_another_may_start(engine, assistant, node, body, ending):
    feed = saved(engine, channel(node, destination()))
    sample_id = assistant.push(feed, body)
    last = assistant.run(feed, sample_id)[-1]
    assert (last["node"], last["endReason"]) == ending
    assert "has ended" in assistant.refusal("test_step")
    assert assistant.run(feed, sample_id)[-1] == last


def test_an_error_names_its_function_line_and_class(engine, assistant):
    started(engine, assistant, channel(mapping("1;", "1;\n  misspelled();"), destination()))
    error = assistant.call("test_step")["error"]
    facts = {"kind": "script", "function": 1, "line": 2, "errorClass": "ReferenceError"}
    assert error.items() >= facts.items()


def test_a_split_needs_next_and_the_run_waits_for_it(engine, assistant):
    nodes = destination(name="left"), destination(name="right")
    started(engine, assistant, channel(*nodes, first=["left", "right"]))
    assert "left, right" in assistant.refusal("test_step")
    assert assistant.refusal("test_step", next="source").startswith("invalid: next")
    assert assistant.call("get_test_result")["nextNodes"] == ["left", "right"]
    assert assistant.call("test_step", next="right")["node"] == "right"


def test_each_step_runs_the_node_as_it_is_saved_then(engine, assistant):
    rename = mapping("message.setValue('PID-5.1', 'Lind');", then=["check"])
    document = channel(rename, family_is("Okafor"), destination())
    started(engine, assistant, document)
    assistant.call("test_step")
    engine.save(document | {"nodes": [rename, family_is("Lind"), destination()]})
    step = assistant.call("test_step")
    assert (step["nodeType"], step["conditionMet"]) == ("condition", True)


def test_a_node_that_was_removed_meanwhile_is_refused(engine, assistant):
    sample = started(engine, assistant, channel())
    engine.save(channel(destination(name="other"), id=sample["channelId"]))
    assert assistant.refusal("test_step").startswith("not_found: ")


def test_a_run_of_a_live_channel_queues_and_delivers_nothing(engine, assistant, receiver):
    document = channel(destination(mllp(receiver.port)))
    engine.deploy(document)
    started(engine, assistant, document)
    assert assistant.call("test_step")["endReason"] == "destination"
    send(document, admission("live"))
    receiver.gets("live")
    assert engine.status(document["id"])["received"] == 1


def test_a_token_has_one_run_which_outlasts_a_connection(engine):
    token = engine.token()
    with Assistant(engine, token) as first:
        sample = started(engine, first, channel())
    with Assistant(engine) as stranger:
        assert stranger.refusal("get_test_result").startswith("not_found: ")
        stranger.call("test_step", **sample)
    with Assistant(engine, token, mode="legacy") as again:
        assert again.refusal("test_step", **sample).startswith("test_running: ")
        assert again.call("clear_test_session") == {"cleared": True}
        assert again.call("clear_test_session") == {"cleared": False}
        assert again.call("test_step", **sample)["node"] == "source"


def test_a_slow_step_says_running_and_its_result_comes_later(engine, assistant, web):
    may_end = threading.Event()
    web.on("/", lambda _: may_end.wait(120) and Answer())
    slow = {"type": "webService", "connection": saved(engine, service(web.url))}
    started(engine, assistant, channel(mapping(slow), destination()))
    step = assistant.call("test_step")
    assert (step["status"], step["node"], step["ended"]) == ("running", "map", False)
    assert assistant.refusal("test_step").startswith("test_running: ")
    may_end.set()
    while step["status"] == "running":
        step = assistant.call("get_test_result")
    assert step["nextNodes"] == ["out"]


def test_a_step_that_loops_fails_at_the_scripts_time_limit(engine, assistant):
    with setting(engine, "limits.scriptSeconds", 1):
        started(engine, assistant, channel(mapping("for (;;);"), destination()))
        assert assistant.call("test_step")["error"]["kind"] == "timeout"


def test_a_long_message_comes_in_parts_and_only_with_the_switch_on(engine, assistant):
    grow = "message.setValue('OBX-5', 'x'.repeat(50000));"
    started(engine, assistant, channel(mapping(grow), destination()))
    assert assistant.call("test_step") == assistant.call("get_test_result", part=9)
    with setting(engine, SWITCH, True):
        parts = [assistant.call("get_test_result", part=part) for part in (1, 2)]
    assert parts[0]["parts"] == 2
    whole = SAMPLE.decode().replace("||72", "||" + "x" * 50_000)
    assert "".join(each["message"] for each in parts) == whole
