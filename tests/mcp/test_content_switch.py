"""What leaves with the switch off and on, judged by the bytes on the wire."""

import base64
import json
import threading
import time
from itertools import accumulate

import pytest

from quayline.storage.engine_log import EngineLog
from tests.support.assistant import SWITCH, add_by_hand, saved, setting, traces
from tests.support.channels import channel, destination, mapping
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.objects import service
from tests.support.web import Answer

MARKER = "Zzyzxwicz"
PATIENT = admission("1", family=MARKER)
NAME = "message.getValue('PID-5.1')"


@pytest.fixture
def switched_on(engine):
    with setting(engine, SWITCH, True):
        yield


def assert_nothing_left(engine, assistant):
    assert assistant.wiretap.from_server
    assert not traces(MARKER, assistant.wiretap.from_server)
    assert not traces(MARKER, json.dumps(engine.audit()).encode())
    assert not traces(MARKER, engine.log.encode())


def test_a_console_sample_is_listed_but_neither_read_nor_run(engine, assistant):
    feed = saved(engine, channel())
    sample = {"channelId": feed, "sampleId": add_by_hand(engine, feed, PATIENT)}
    [listed] = assistant.call("list_samples", channelId=feed)["samples"]
    assert (listed["origin"], listed["readable"]) == ("console", False)
    assert assistant.refusal("get_sample", **sample).startswith("content_off: ")
    assert assistant.refusal("get_sample", **sample, part=2).startswith("content_off: ")
    assert assistant.refusal("test_step", **sample).startswith("content_off: ")
    assistant.call("get_object", kind="channel", id=feed)
    assert_nothing_left(engine, assistant)


@pytest.mark.parametrize(
    ("script", "error_class"),
    [
        (f"qie.info({NAME}); throw new TypeError({NAME});", "TypeError"),
        (f"const e = new Error(); e.name = e.stack = {NAME}; throw e;", None),
        (f"throw btoa({NAME});", None),
        (f"null[{NAME}];", "TypeError"),
        (f"message.getValue('PID-' + {NAME});", "Error"),
        (f"message.error({NAME});", None),
    ],
)
def test_a_failing_step_gives_facts_and_no_text(engine, assistant, script, error_class):
    feed = saved(engine, channel(mapping(script), destination()))
    last = assistant.run(feed, assistant.push(feed, PATIENT))[-1]
    assert (last["endReason"], last["error"]["node"]) == ("scriptError", "map")
    assert last["error"].get("errorClass") == error_class
    assert not {"message", "log", "text", "stack"} & {*last, *last["error"]}
    assert assistant.call("get_test_result") == last
    assert_nothing_left(engine, assistant)


def test_no_problem_with_a_document_or_a_body_quotes_it(engine, assistant):
    rules = [{"path": f"PID-{MARKER}", "matches": f"({MARKER}", "greaterThan": MARKER}]
    nodes = [
        {"id": "check", "type": "condition", "rules": rules, "pass": [MARKER]},
        {"id": MARKER, "type": MARKER},
        mapping(f"var a = 1 {MARKER};", f"'{MARKER}", f"let {MARKER}; let {MARKER};"),
        destination({"type": "mllp", "host": f"{MARKER}/", "port": MARKER}, encoding=MARKER),
        destination({"type": "file", "path": f"/x/{{{MARKER}:{MARKER}}}"}, name="filed"),
    ]
    for keys in ({"format": MARKER}, {"zone": MARKER}, {"formatOptions": {"encoding": MARKER}}):
        assistant.refusal("save_object", object=channel(*nodes, **keys))
    feed = saved(engine, channel(format="iso8583"))
    sample = {"channelId": feed, "revision": assistant.revision(feed), "description": ""}
    for name in ("dicom", "iso8583"):
        for body in (f"{MARKER}!", base64.b64encode(PATIENT).decode(), f'{{"{MARKER}": 1}}'):
            assistant.refusal("push_sample", **sample, format=name, body=body)
    assert_nothing_left(engine, assistant)


def test_an_assistant_gets_its_own_sample_back_and_that_is_audited(engine, assistant):
    feed = saved(engine, channel())
    sample = {"channelId": feed, "sampleId": assistant.push(feed, admission("1"))}
    assert assistant.call("get_sample", **sample)["body"] == admission("1").decode()
    read = engine.audit()[-2]
    assert read.items() >= {"type": "CONTENT_READ", "origin": "mcp", **sample}.items()


@pytest.mark.usefixtures("switched_on")
def test_with_the_switch_on_each_read_is_in_the_audit_log(engine, assistant):
    script = f"qie.info('Saw ' + {NAME}); message.setValue('PID-8', 'F');"
    failing = mapping(f"\nthrow new RangeError({NAME});", name="fails")
    feed = saved(engine, channel(mapping(script, then=["fails"]), failing, destination()))
    sample = {"channelId": feed, "sampleId": add_by_hand(engine, feed, PATIENT)}
    assert assistant.call("list_samples", channelId=feed)["samples"][0]["readable"]
    before = len(engine.audit())

    assert assistant.call("get_sample", **sample)["body"] == PATIENT.decode()
    source, mapped, failed = assistant.run(feed, sample["sampleId"])
    assert assistant.call("get_test_result") == failed

    assert source["message"] == PATIENT.decode()
    assert f"{MARKER}^Robin|||F" in mapped["message"]
    assert [line["text"] for line in mapped["log"]] == [f"Saw {MARKER}"]
    assert (failed["error"]["text"], failed["error"]["line"]) == (f"RangeError: {MARKER}", 2)
    assert traces(MARKER, assistant.wiretap.from_server)
    entries = engine.audit()[before:]
    assert [each["type"] for each in entries] == ["TOOL_CALL", "CONTENT_READ", "TOOL_OUTCOME"] * 5
    assert all(each.items() >= sample.items() for each in entries)
    assert [each["kind"] for each in entries[1::3]] == ["sample", *["testStep"] * 4]
    assert not traces(MARKER, json.dumps(entries).encode())


@pytest.mark.usefixtures("switched_on")
def test_the_audit_log_knows_who_saw_the_patients_in_a_persons_sample(engine, assistant):
    feed = saved(engine, channel())
    batch = admission("1", patient="first") + admission("2", patient="second")
    sample = {"channelId": feed, "sampleId": add_by_hand(engine, feed, batch)}
    assistant.call("get_sample", **sample)
    assistant.call("test_step", **sample)
    engine.call("export_documents", includeContent=True)
    entries = engine.call("list_audit", patient="second")["entries"]
    assert [each["tool"] for each in entries] == ["get_sample", "test_step", "export_documents"]
    first = engine.call("list_audit", patient="second", limit=2)
    rest = engine.call("list_audit", patient="second", limit=2, cursor=first["nextCursor"])
    assert (first["entries"], rest) == (entries[:2], {"entries": entries[2:]})


def test_the_last_result_is_cut_by_the_switch_as_it_stands_then(engine, assistant):
    feed = saved(engine, channel())
    assistant.call("test_step", channelId=feed, sampleId=assistant.push(feed, PATIENT))
    with setting(engine, SWITCH, True):
        assert MARKER in assistant.call("get_test_result")["message"]
    assert "message" not in assistant.call("get_test_result")


def test_a_read_that_the_switch_overtakes_is_still_announced_before_its_content(
    engine, assistant, web
):
    has_stepped = threading.Event()

    def turn_on(_):
        has_stepped.wait(120)
        time.sleep(0.3)  # into get_test_result's call
        engine.set(SWITCH, True)
        return Answer()

    web.on("/", turn_on)
    lookup = {"type": "webService", "connection": saved(engine, service(web.url))}
    feed = saved(engine, channel(mapping(lookup), destination()))
    assistant.call("test_step", channelId=feed, sampleId=assistant.push(feed, PATIENT))
    with setting(engine, SWITCH, False):
        assert assistant.call("test_step")["status"] == "running"
        has_stepped.set()
        assert MARKER in assistant.call("get_test_result")["message"]
        entries = [each for each in engine.audit() if each["tool"] == "get_test_result"]
    assert [each["type"] for each in entries[-3:]] == ["TOOL_CALL", "CONTENT_READ", "TOOL_OUTCOME"]


def test_a_cursor_into_the_engine_log_does_not_tell_the_length_of_a_line(engine, assistant):
    failing = {"id": "last", "when": "afterStop", "script": "throw 1;"}
    for _ in range(2):
        feed = engine.deploy(channel(scheduledScripts=[failing]))["channelId"]
        engine.control(feed, "stop")
    cursor = eventually(lambda: assistant.call("read_engine_log", limit=1).get("nextCursor"))
    starts = accumulate(
        map(len, EngineLog(engine.data).path(1).read_bytes().splitlines(keepends=True))
    )
    spellings = [it for at in starts for it in (f" {at} ".encode(), at.to_bytes(8))]
    assert not any(each in base64.urlsafe_b64decode(cursor) for each in spellings)


def test_a_run_of_a_console_sample_goes_no_further_once_the_switch_is_off(engine, assistant):
    feed = saved(engine, channel())
    with setting(engine, SWITCH, True):
        assistant.call("test_step", channelId=feed, sampleId=add_by_hand(engine, feed, PATIENT))
    assert assistant.refusal("test_step").startswith("content_off: ")
    assert assistant.refusal("get_test_result").startswith("content_off: ")
    assert assistant.call("clear_test_session")["cleared"]


def test_an_edit_makes_an_assistants_sample_a_console_one(engine, assistant):
    document = channel()
    feed = saved(engine, document)
    sample_id = assistant.push(feed, admission("1"))
    engine.save(document | {"samples": [{"id": sample_id, "body": PATIENT.decode()}]})
    refusal = assistant.refusal("get_sample", channelId=feed, sampleId=sample_id)
    assert refusal.startswith("content_off: ")


def test_every_call_is_audited_with_who_what_and_the_outcome(engine, assistant):
    feed = saved(engine, channel())
    assistant.call("get_object", kind="channel", id=feed)
    assistant.call("describe_hl7", path="PID")
    assistant.refusal("get_sample", channelId=feed, sampleId="none")
    assistant.refusal("no_such_tool")
    entries = engine.audit()[-4:]
    assert [(each["tool"], each["outcome"], each.get("channelId")) for each in entries] == [
        ("get_object", "ok", feed),
        ("describe_hl7", "ok", None),
        ("get_sample", "not_found", feed),
        ("(unknown)", "not_found", None),
    ]
    who = {"type": "TOOL_CALL", "user": "admin", "client": "test-assistant", "via": "mcp"}
    assert all(each.items() >= who.items() and each["time"] for each in entries)
