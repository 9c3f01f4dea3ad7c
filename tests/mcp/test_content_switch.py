"""What leaves with the switch off and on, judged by the bytes on the wire."""

import base64
import json
from contextlib import closing, contextmanager

import apsw
import pytest

from tests.support.assistant import SWITCH, Assistant, add_by_hand, saved, setting, traces
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import Receiver, ack, send

MARKER = "Zzyzxwicz"
PATIENT = admission("1", family=MARKER)
NAME = "message.getValue('PID-5.1')"


@pytest.fixture
def switched_on(engine):
    with setting(engine, SWITCH, True):
        yield


@contextmanager
def audit_unwritable(engine):
    with closing(apsw.Connection(str(engine.data / "audit.db"))) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        yield


def assert_nothing_left(engine, assistant):
    assert assistant.wiretap.from_server
    assert not traces(MARKER, assistant.wiretap.from_server)
    assert not traces(MARKER, json.dumps(engine.audit()).encode())
    assert not traces(MARKER, engine.log.encode())


@pytest.mark.parametrize("shift", range(3))
def test_the_search_for_a_marker_finds_it_in_base64(shift):
    assert traces(MARKER, base64.b64encode(bytes(shift) + PATIENT))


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


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_status_of_a_troubled_live_channel_holds_no_content(engine, mode):
    script = f"qie.warn({NAME}); if (message.getValue('MSH-10') == '2') throw Error({NAME});"
    rejecting = Receiver(lambda message, _: ack(control_id_of(message), "AE", f"ERR|{MARKER}\r"))
    with rejecting, Assistant(engine, mode=mode) as assistant:
        document = channel(mapping(script), destination(mllp(rejecting.port)))
        engine.deploy(document)
        send(document, PATIENT, admission("2", family=MARKER), MARKER.encode())
        eventually(lambda: len(engine.errors(document["id"])), 3)
        [status] = assistant.call("get_status", channelId=document["id"])["channels"]
    assert {group["kind"] for group in status["errors"]} == {"parse", "script", "rejected"}
    assert_nothing_left(engine, assistant)


def test_no_refusal_echoes_an_argument_of_any_tool(engine, assistant):
    feed = saved(engine, channel())
    sound = {"channelId": feed, "id": feed, "sampleId": assistant.push(feed, "MSH|^~\\&|")}
    sound |= {"kind": "channel", "action": "start", "format": "hl7", "revision": "0"}
    sound |= {"description": "", "body": "", "expression": "", "message": "", "path": "PID"}
    for tool in assistant.tools():
        needed = {name: sound[name] for name in tool.input_schema.get("required", ())}
        assert assistant.refusal(tool.name, **needed, **{MARKER: MARKER}).startswith("invalid: ")
        for name in tool.input_schema["properties"]:
            for value in (MARKER, [{MARKER: MARKER}]):
                assistant.attempt(tool.name, **needed | {name: value})
    assert assistant.refusal(MARKER).startswith("not_found: ")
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
def test_nothing_is_read_or_changed_while_the_audit_log_cannot_be_written(engine, assistant):
    feed, unsaved = saved(engine, channel()), channel()
    sample = {"channelId": feed, "sampleId": add_by_hand(engine, feed, PATIENT)}
    with audit_unwritable(engine):
        refusals = [
            assistant.refusal("get_sample", **sample),
            assistant.refusal("test_step", **sample),
            assistant.refusal("save_object", object=unsaved),
        ]
        assert assistant.call("get_status", channelId=feed)["channels"]
    assert all(each.startswith("audit_unavailable: ") for each in refusals)
    assert_nothing_left(engine, assistant)
    assistant.call("save_object", object=unsaved)
    assert engine.call("verify_audit")["problems"] == []


@pytest.mark.usefixtures("switched_on")
def test_content_stays_in_when_its_own_entry_cannot_be_written(engine, assistant):
    feed = saved(engine, channel())
    sample = {"channelId": feed, "sampleId": add_by_hand(engine, feed, PATIENT)}
    with closing(apsw.Connection(str(engine.data / "audit.db"))) as database:
        database.execute(
            """CREATE TRIGGER failing BEFORE INSERT ON audit WHEN new.entry LIKE '%CONTENT_READ%'
            BEGIN SELECT raise(ABORT, 'failing'); END"""
        )
        try:
            refusal = assistant.refusal("get_sample", **sample)
        finally:
            database.execute("DROP TRIGGER failing")
    assert refusal.startswith("audit_unavailable: ")
    assert_nothing_left(engine, assistant)


def test_the_last_result_is_cut_by_the_switch_as_it_stands_then(engine, assistant):
    feed = saved(engine, channel())
    assistant.call("test_step", channelId=feed, sampleId=assistant.push(feed, PATIENT))
    with setting(engine, SWITCH, True):
        assert MARKER in assistant.call("get_test_result")["message"]
    assert "message" not in assistant.call("get_test_result")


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
