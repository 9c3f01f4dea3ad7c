"""Expectations on an engine: who sees them, sealed runs, approval, and the deploy gate."""

import json
import sqlite3
from contextlib import closing

import pytest

from quayline.demo.examples import prepare_examples
from quayline.documents.yaml_files import write_document
from tests.support.assistant import SWITCH, Assistant, add_by_hand, saved, setting
from tests.support.channels import channel, destination, mapping
from tests.support.engine import RefusedError
from tests.support.hl7 import admission
from tests.support.objects import published, table, text

BODY = admission("1", "Okafor").decode()
WITHHELD = "<withheld>"


@pytest.fixture(scope="module")
def assistant(engine):
    with Assistant(engine) as connected:
        yield connected


def giving(value):
    return {"destinations": {"out": {"values": {"PID-4": value}}}}


def setting_to(code, expected=None, **keys):
    samples = [{"id": "one", "body": BODY, "expect": giving(expected)}] if expected else []
    nodes = mapping(f"message.setValue('PID-4', {code});"), destination()
    return channel(*nodes, samples=samples, **keys)


def revision(engine, object_id, kind="channel"):
    return engine.call("get_object", kind=kind, id=object_id)["revision"]


def push(assistant, feed, **keys):
    sample = {"description": "invented", "format": "hl7", "body": BODY} | keys
    pushed = assistant.call(
        "push_sample", channelId=feed, revision=assistant.revision(feed), **sample
    )
    return pushed["sampleId"]


def exported(engine, feed, **keys):
    only = {"kind": "channel", "id": feed}
    return engine.call("export_documents", only=only, **keys)["objects"][0]


def overrides(engine, feed):
    entries = (each for each in engine.audit() if each["type"] == "GATE_OVERRIDE")
    return [(it["tool"], it["sampleIds"]) for it in entries if it["channelId"] == feed]


def test_a_sealed_run_gives_all_of_the_assistant_s_own_sample_and_skips_the_rest(engine, assistant):
    feed = saved(engine, setting_to("(qie.info('here'), 'A')", "A"))
    own = push(assistant, feed, expect=giving("B"))
    result = assistant.call("verify_channel", channelId=feed)
    assert [result[key] for key in ("passed", "failed", "skipped", "sealed")] == [0, 1, 1, True]
    [mismatch] = result["samples"][1]["mismatches"]
    assert (mismatch["expected"], mismatch["actual"]) == ("B", "A")
    assert "Okafor" in result["samples"][1]["outputs"][0]["message"]
    assert result["samples"][1]["log"][0]["text"] == "here"

    tried = assistant.call("verify_channel", channelId=feed, sampleId=own, expect=giving("A"))
    assert tried["status"] == "passed"
    assert assistant.call("get_sample", channelId=feed, sampleId=own)["expect"] == giving("B")
    refusal = assistant.refusal(
        "verify_channel", channelId=feed, sampleId="one", expect=giving("A")
    )
    assert refusal.startswith("content_off")
    with setting(engine, SWITCH, True):
        assert assistant.call("verify_channel", channelId=feed)["passed"] == 1


def test_a_sealed_run_names_each_stub_that_it_needs(engine, assistant):
    hidden, shown = saved(engine, text("x")), saved(engine, text("y", holdsNoPatientData=True))
    reads = f"qie.getVariable('{hidden}'), qie.getVariable('{shown}'), watched"
    reads += ", channelCache.getValue('a'), qie.getSharedCache('b'), channelCache.getValue('own')"
    code = f"(channelCache.setValue('own', 1), [{reads}].join())"
    feed = saved(engine, setting_to(code, scriptVariables={"watched": "z"}))
    call = {
        "channelId": feed,
        "sampleId": push(assistant, feed, expect=giving("VALUE,y,VALUE,,,1")),
    }
    stubs = {}
    for section in ("scriptVariables", "variables", "channelCache", "sharedCache"):
        [mismatch] = assistant.call("verify_channel", **call, stubs=stubs)["samples"][0][
            "mismatches"
        ]
        stubs[section] = json.loads(mismatch["stub"])[section]
    assert assistant.call("verify_channel", **call, stubs=stubs)["status"] == "passed"


def test_a_long_output_comes_in_parts(engine, assistant):
    feed = saved(engine, setting_to("'x'.repeat(70000)"))
    sample = push(assistant, feed)
    [cut] = assistant.call("verify_channel", channelId=feed)["samples"]
    assert (cut["outputs"], cut["status"]) == ([], "untested")
    asked = (
        assistant.call("verify_channel", channelId=feed, sampleId=sample, part=n) for n in (1, 2)
    )
    assert "x" * 70000 in "".join(each["samples"][0]["outputs"][0]["message"] for each in asked)


def test_a_person_s_edit_closes_a_sample_to_assistants_and_to_export(engine, assistant):
    feed = saved(engine, setting_to("'A'"))
    ids = {"channelId": feed, "sampleId": push(assistant, feed, expect=giving("A"))}
    assert exported(engine, feed)["document"]["samples"][0]["expect"] == giving("A")
    checks = {"expect": giving("Secret"), "stubs": {"metadata": {"A": "Secret"}}}
    engine.call("set_expectations", **ids, revision=revision(engine, feed), **checks)
    assert assistant.refusal("get_sample", **ids).startswith("content_off")
    assert assistant.call("verify_channel", channelId=feed)["skipped"] == 1
    [listed] = assistant.call("get_object", kind="channel", id=feed)["object"]["samples"]
    assert listed["expect"] == listed["stubs"] == WITHHELD

    file = exported(engine, feed)
    assert "Secret" not in str(file)
    assert file["leftOut"] == [f"{key} of sample {ids['sampleId']}" for key in checks]
    assert engine.save(file["document"])["change"] == "unchanged"
    file["document"]["samples"][0]["expect"] = giving("B")
    engine.save(file["document"])
    assert "Secret" not in str(exported(engine, feed))
    [whole] = exported(engine, feed, includeContent=True)["document"]["samples"]
    assert (whole["expect"], whole["stubs"]) == (giving("B"), checks["stubs"])


def test_an_approval_keeps_what_the_test_run_was_told_and_is_exported_only_without_content(engine):
    with closing(sqlite3.connect(file := engine.folder / "wards.db")) as database:
        database.executescript("CREATE TABLE wards (name); INSERT INTO wards VALUES ('Secret')")
    engine.save(
        {"kind": "connection", "id": "wards", "type": "database", "url": f"sqlite:///{file}"}
    )
    lookup = "qie.doQuery('wards', 'SELECT name FROM wards')[0].name"
    variable = f"qie.getVariable('{saved(engine, text('Secret'))}')"
    for code, is_exported in [("qie.getUUID()", True), (variable, False), (lookup, False)]:
        ids = {"channelId": saved(engine, setting_to(code, "wrong")), "sampleId": "one"}
        current = ids | {"revision": revision(engine, ids["channelId"])}
        if code == lookup:
            with pytest.raises(RefusedError, match='"wards" has no stub'):
                engine.call("approve_output", **current)
            engine.call("test_step", **ids)
            engine.call("test_step")
        approved = engine.call("approve_output", **current)["expect"]
        assert ("Secret" in approved["destinations"]["out"]["output"]) != is_exported
        assert engine.call("verify_channel", **ids)["status"] == "passed"
        [sample] = exported(engine, ids["channelId"])["document"]["samples"]
        assert sample["expect"] == (approved if is_exported else WITHHELD)


def test_a_deploy_stops_until_a_person_overrides_it(engine, tmp_path):
    feed = (document := setting_to("'A'", "B"))["id"]
    (file := tmp_path / "feed.yaml").write_text(write_document(document))
    said = engine.cli("apply", file, "--deploy", succeeds=False)
    assert f"is saved, but not live: this change fails the samples of {feed} (one)" in said
    assert (engine.status(feed)["state"], overrides(engine, feed)) == ("undeployed", [])
    assert "out: PID-4 differs" in engine.cli(
        "channel", "verify", feed, "--stopped", succeeds=False
    )
    engine.cli("channel", "deploy", feed, "--override")
    assert engine.status(feed)["state"] == "started"
    assert overrides(engine, feed) == [("control_channel", "one")]


def test_an_assistant_is_asked_first_gets_only_a_link_and_cannot_override(engine, assistant):
    deploy = {"channelId": (feed := saved(engine, setting_to("'A'", "B"))), "action": "deploy"}
    with Assistant(engine, person=False) as declined:
        assert declined.refusal("control_channel", **deploy).startswith("confirmation_required")
    with pytest.raises(RefusedError, match="not_found"):
        engine.call("get_stopped_change", channelId=feed)
    assert assistant.refusal("control_channel", **deploy) == (
        "expectations_failed: the deploy gate stopped this change; "
        f"ask the person to look at {engine.url}/channels/{feed}/verify?stopped=1"
    )
    assert assistant.refusal("control_channel", **deploy, override=True).startswith("forbidden")
    assert engine.status(feed)["state"] == "undeployed"


def test_the_gate_does_not_tell_an_assistant_whether_its_guess_at_a_value_was_right(
    engine, assistant
):
    code = f"qie.getVariable('{saved(engine, text('right'))}')"
    for guess in ("right", "wrong"):
        push(assistant, feed := saved(engine, setting_to(code)), expect=giving(guess))
        refusal = assistant.refusal("control_channel", channelId=feed, action="deploy")
        assert refusal.startswith("expectations_failed")


def test_every_way_to_change_what_a_running_channel_uses_is_gated(engine, assistant):
    codes, suffix = table(["a", "b"], [["k", "old"]]), text("!")
    function = published("function wrapped(value) { return `(${value})`; }")
    engine.save(codes, suffix, function)
    old = revision(engine, codes["id"], "variable")
    engine.save(codes | {"rows": [["k", "A"]]})
    code = (
        f"wrapped(qie.doTableLookup('k', '', '{codes['id']}')) + qie.getVariable('{suffix['id']}')"
    )
    feed = engine.deploy(setting_to(code, "(A)!"))["channelId"]
    on_table = {
        "kind": "variable",
        "id": codes["id"],
        "revision": revision(engine, codes["id"], "variable"),
    }
    broken = function | {"script": "function wrapped(value) { return value; }"}
    saving = {"object": broken, "revision": revision(engine, function["id"], "function")}
    changes = [
        ("apply_documents", {"documents": [{"file": "a", "document": broken}]}),
        ("save_object", saving),
        ("restore_revision", on_table | {"restore": old}),
        ("import_table", {"id": codes["id"], "content": "YSxiCmssQgo="}),
        ("set_variable", {"id": suffix["id"], "value": "?"}),
    ]
    for operation, arguments in changes:
        with pytest.raises(RefusedError, match="expectations_failed"):
            engine.call(operation, **arguments)
        assert engine.call("get_stopped_change", channelId=feed)["failed"] == 1
    assert assistant.call("save_object", **saving, dryRun=True) == {
        "revision": saving["revision"],
        "saved": False,
    }
    assert assistant.refusal("save_object", **saving).startswith("expectations_failed")
    assert engine.call("verify_channel", channelId=feed)["status"] == "passed"

    engine.call("set_variable", id=suffix["id"], value="?", override=True)
    assert overrides(engine, feed) == [("set_variable", "one")]
    engine.save(codes | {"rows": [["k", "A"], ["new", "row"]]})  # it fails no worse for this
    with pytest.raises(RefusedError, match="expectations_failed"):
        engine.save(broken)


def test_stopping_a_channel_for_a_save_does_not_get_round_the_gate(engine, assistant):
    engine.save(function := published("function graded() { return 'A'; }"))
    feed = engine.deploy(setting_to("graded()", "A"))["channelId"]
    assistant.call("control_channel", channelId=feed, action="stop")
    saving = {
        "object": function | {"script": "function graded() { return 'B'; }"},
        "revision": revision(engine, function["id"], "function"),
    }
    assert assistant.refusal("save_object", **saving).startswith("expectations_failed")
    assert f"at the next start, for live messages, in: {feed}" in assistant.questions[-1]
    with pytest.raises(RefusedError, match="expectations_failed"):
        engine.call("save_object", **saving)


def test_one_apply_may_change_a_table_together_with_what_is_expected_of_it(engine):
    engine.save(codes := table(["a", "b"], [["k", "A"]]))
    engine.deploy(document := setting_to(f"qie.doTableLookup('k', '', '{codes['id']}')", "A"))
    add_by_hand(engine, document["id"], b"no message, and no expectation")
    document["samples"][0]["expect"] = giving("B")
    engine.save(codes | {"rows": [["k", "B"]]}, document)
    assert engine.control(document["id"], "deploy")["state"] == "started"


def test_an_export_of_the_examples_verifies_with_no_engine(engine, verify_texts, tmp_path):
    documents = prepare_examples(tmp_path).documents
    engine.save(*documents)
    files = {}
    for each in documents:
        only = {"kind": each["kind"], "id": each["id"]}
        [file] = engine.call("export_documents", only=only)["objects"]
        files[str(only)] = write_document(file["document"])
    assert {each["status"] for each in verify_texts(files)} == {"passed"}
