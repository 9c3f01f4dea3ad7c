"""The four sample tools, and every row of the table of formats."""

import base64
import json

import pydicom
import pytest

from tests.formats.cases import astm, csv, dicom, edifact, hl7, iso8583, text, x12, xml
from tests.formats.cases import json as json_case
from tests.support.assistant import SWITCH, Assistant, add_by_hand, saved, setting
from tests.support.channels import channel, destination
from tests.support.hl7 import admission

TEXTS = {"hl7": hl7, "xml": xml, "json": json_case, "csv": csv, "x12": x12}
TEXTS |= {"edifact": edifact, "astm": astm, "text": text}


def encoded(data):
    return base64.b64encode(data).decode()


def round_trip(assistant, feed, body, name):
    sample = {"channelId": feed, "sampleId": assistant.push(feed, body, name)}
    got = assistant.call("get_sample", **sample)
    return got["body"], got["encoding"]


def push_refusal(assistant, feed, body, name, **more):
    sample = {"description": "", "format": name, "body": body, "revision": assistant.revision(feed)}
    return assistant.refusal("push_sample", channelId=feed, **sample | more)


def checking(format_name, path, value, **keys):
    rules = [{"path": path, "equals": value}]
    check = {"id": "check", "type": "condition", "rules": rules, "pass": ["out"]}
    return channel(check, destination(), format=format_name, **keys)


def passes(assistant, feed):
    sample = assistant.call("list_samples", channelId=feed)["samples"][-1]
    return assistant.run(feed, sample["id"])[1]["conditionMet"]


@pytest.mark.parametrize("name", TEXTS)
def test_text_comes_back_as_it_was_pushed_and_runs(engine, assistant, name):
    case = TEXTS[name].CASE
    path, values = next(pair for pair in case.values.items() if pair[1])
    feed, body = saved(engine, checking(name, path, values[0])), case.message.decode()
    assert round_trip(assistant, feed, body, name) == (body, "text")
    assert passes(assistant, feed)


def test_text_runs_in_the_channels_character_set(engine, assistant):
    options = {"encoding": "iso-8859-1"}
    feed = saved(engine, checking("hl7", "PID-5.1", "Müller", formatOptions=options))
    body = admission("1", family="Müller").decode().replace("\r", "\n")
    assert round_trip(assistant, feed, body, "hl7") == (body, "text")
    assert passes(assistant, feed)


def test_binary_comes_back_as_the_same_bytes(engine, assistant):
    feed, body = saved(engine, channel(format="binary")), encoded(bytes(range(256)))
    assert round_trip(assistant, feed, body, "binary") == (body, "base64")
    assert assistant.call("list_samples", channelId=feed)["samples"][0]["size"] == 256
    assert "not Base64" in push_refusal(assistant, feed, "no Base64!", "binary")


def test_iso_8583_is_checked_against_its_own_channels_fields_only(engine, assistant):
    standard = encoded(iso8583.CASE.message)
    wider = encoded(iso8583.CASE.message.replace(b"DESK1   ", b"DESK1     "))
    options = {"fields": [{"number": 41, "type": "ans", "length": 10}]}
    plain = saved(engine, channel(format="iso8583"))
    defined = saved(engine, checking("iso8583", "41", "DESK1", formatOptions=options))
    for feed, fitting in ((plain, standard), (defined, wider), (saved(engine, channel()), wider)):
        assert round_trip(assistant, feed, fitting, "iso8583") == (fitting, "base64")
    assert push_refusal(assistant, plain, wider, "iso8583").startswith("invalid: body")
    assert push_refusal(assistant, defined, standard, "iso8583").startswith("invalid: body")
    assert passes(assistant, defined)


def test_dicom_comes_back_as_json_that_pydicom_reads_and_runs(engine, assistant):
    feed = saved(engine, checking("dicom", "/PatientName", "Lindström^Zoë"))
    body, encoding = round_trip(assistant, feed, encoded(dicom.study()), "dicom")
    assert encoding == "dicom_json"
    assert json.loads(body)["00100020"] == {"vr": "LO", "Value": ["7"]}
    assert pydicom.Dataset.from_json(body).PatientName == "Lindström^Zoë"
    assert passes(assistant, feed)
    assert round_trip(assistant, feed, body, "dicom") == (body, "dicom_json")
    assert push_refusal(assistant, feed, encoded(b"no image"), "dicom").startswith("invalid: body")


def test_fixed_length_is_added_only_by_a_person_and_is_read_as_text(engine, assistant):
    options = {"fields": [{"name": "mrn", "length": 6}]}
    feed = saved(engine, channel(format="fixed", formatOptions=options))
    assert "console" in push_refusal(assistant, feed, "000007\n", "fixed")
    sample_id = add_by_hand(engine, feed, b"000007\n")
    with setting(engine, SWITCH, True):
        got = assistant.call("get_sample", channelId=feed, sampleId=sample_id)
    assert (got["body"], got["encoding"]) == ("000007\n", "text")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_push_over_the_size_limit_is_refused_and_points_to_the_console(engine, mode):
    feed = saved(engine, channel())
    with Assistant(engine, mode=mode) as assistant:
        refusal = push_refusal(assistant, feed, "x" * 4 * 1024 * 1024, "text")
        assert refusal.startswith("invalid: the request is larger than mcp.maxRequestBytes")
        assert f"console at {engine.url}" in refusal
        assert engine.audit()[-1].items() >= {"tool": "push_sample", "outcome": "invalid"}.items()
        assert assistant.call("list_samples", channelId=feed)["samples"] == []


def test_the_parts_of_a_long_sample_join_to_the_whole(engine, assistant):
    feed, body = saved(engine, channel(format="text")), "é😀\r\n " * 17_000
    sample = {"channelId": feed, "sampleId": assistant.push(feed, body, "text")}
    parts = [assistant.call("get_sample", **sample, part=part) for part in (1, 2, 3)]
    assert [(each["part"], each["parts"]) for each in parts] == [(1, 3), (2, 3), (3, 3)]
    assert "".join(each["body"] for each in parts) == body
    for part in (0, 4):
        assert assistant.refusal("get_sample", **sample, part=part).startswith("invalid: part")


def test_a_push_goes_last_and_is_a_save_of_the_channel(engine, assistant):
    feed = saved(engine, channel())
    first, old = add_by_hand(engine, feed, b"first"), assistant.revision(feed)
    second = assistant.push(feed, "zwölf")
    page = assistant.call("list_samples", channelId=feed, limit=1)
    rest = assistant.call("list_samples", channelId=feed, cursor=page["nextCursor"])
    assert page["samples"][0]["id"] == first
    about = {"description": "invented", "format": "hl7", "size": 6}
    standing = {"origin": "mcp", "readable": True, "hasExpect": False}
    assert rest["samples"] == [{"id": second, **about, **standing}]
    assert push_refusal(assistant, feed, "x", "hl7", revision=old).startswith("stale_revision: ")
    assert push_refusal(assistant, feed, "x", "hl7", origin="console").startswith("invalid: ")


def test_a_delete_needs_the_current_revision_and_a_yes(engine, assistant):
    feed = saved(engine, channel())
    old = assistant.revision(feed)
    sample = {"channelId": feed, "sampleId": add_by_hand(engine, feed, b"x")}
    assert assistant.refusal("delete_sample", **sample, revision=old).startswith("stale_revision")
    revision = assistant.revision(feed)
    assistant.person = False
    assert assistant.refusal("delete_sample", **sample, revision=revision).startswith("confirm")
    assistant.person = True
    deleted = assistant.call("delete_sample", **sample, revision=revision)
    assert "Nothing can bring it back" in assistant.questions[-1]
    assert revision != deleted["revision"] == assistant.revision(feed)
    assert assistant.call("list_samples", channelId=feed)["samples"] == []
