"""What a replay finds. Each expected count follows from how the messages were made."""

import base64
import copy
import json

import pytest

from tests.support.assistant import setting
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission
from tests.support.replays import counts, fed, replayed, report_of, with_script

NUMBER = "const n = Number(source.getValue('MSH-10'));"
RESTLESS = """
    message.setValue('MSH-7', qie.formatDate('yyyyMMddHHmmss.SSS'));
    message.setValue('ZZ1-1', [Date.now(), performance.now(), Math.random(), qie.getUUID()].join());
    message.setValue('ZZ1-2', channelCache.increment('count'));
    qie.setSharedCache('seen', Number(qie.getSharedCache('seen') ?? 0) + 1);
    message.setValue('ZZ1-3', qie.getSharedCache('seen'));
    message.setValue('ZZ1-4', qie.createHL7Message().getValue('MSH-7') + qie.getMessageId());
    qie.pause(1);
"""


def numbered(count):
    return [admission(str(number)) for number in range(1, count + 1)]


def routed(*scripts):
    """Messages whose PID-8 is X go to `other`."""
    rules = [{"path": "PID-8", "equals": "X"}]
    which = {"id": "which", "type": "condition", "rules": rules, "pass": ["other"], "fail": ["out"]}
    return channel(
        mapping(*scripts, then=["which"]), which, destination(), destination(name="other")
    )


def state_of(engine, document):
    named = {"channelId": document["id"]}
    status = engine.status(document["id"])
    return [
        [status[key] for key in ("received", "errors")],
        *(engine.call(each, **named) for each in ("read_channel_cache", "search_messages")),
        engine.call("read_channel_log", **named),
        engine.call("read_shared_cache"),
    ]


def test_an_unchanged_channel_shows_no_difference_and_is_left_as_it_was(engine, receiver):
    nodes = mapping(RESTLESS + "qie.info('seen');"), destination(mllp(receiver.port))
    document = fed(engine, channel(*nodes), numbered(30))
    receiver.gets(*map(str, range(1, 31)))
    eventually(
        lambda: engine.call("search_messages", channelId=document["id"], queue="outbound"),
        {"matches": []},
    )
    before = state_of(engine, document)
    report = report_of(engine, document | {"description": "Only the words change"})
    assert (report["summary"], report["groups"], report["notes"]) == ("No difference in 30", [], [])
    assert state_of(engine, document) == before
    assert len(receiver.ids) == 30


def test_after_a_known_change_the_counts_are_exact(engine):
    document = fed(engine, routed(RESTLESS), numbered(120))
    change = f"""{NUMBER}
        if (n % 5 == 1) message.setValue('PID-8', 'F');
        if (n % 10 == 2) message.setValue('PID-8', 'X');
        if (n % 50 == 3) throw new Error('no ward');
    """
    report = report_of(engine, with_script(document, change), last=100)
    assert counts(report) == {
        ("nowFails", "map", "script"): 2,
        ("route", "out", "other"): 10,
        ("field", "out", "PID-8"): 20,
    }
    assert report["summary"] == "PID-8 changed in 20 of 100; 2 now fail; 10 take another route"
    assert (report["compared"], report["different"], report["notCompared"]) == (100, 32, 0)
    fails, _, field = report["groups"]
    assert [(it["messageId"], it["after"]) for it in fails["examples"]] == [
        ("53", "Error: no ward"),
        ("103", "Error: no ward"),
    ]
    assert [(it["messageId"], it["after"]) for it in field["examples"]] == [
        (number, "F") for number in ("21", "26", "31")
    ]


def test_the_command_prints_the_report_and_can_fail_on_a_difference(engine):
    document = fed(engine, routed("1"), numbered(3))
    assert "No difference in 3\n" in engine.cli("replay", document["id"], "--check")
    engine.save(with_script(document, "message.setValue('PID-5.1', 'Ng\\x1b[2J')"))
    said = engine.cli("replay", document["id"], "--last", "2", "--check", succeeds=False)
    assert "PID-5.1 changed for out in 2 of 2" in said
    assert 'message 3, PID-5.1: "Okafor" -> "Ng' in said
    assert "\x1b" not in said
    assert "No message reached these nodes of the saved revision: other." in said


def test_a_report_names_only_the_places_that_are_gained_or_lost(engine):
    def going_to(*places):
        nodes = (destination(name=each) for each in places)
        return document | {"nodes": [mapping("1", then=places), *nodes]}

    document = channel(mapping(), destination())
    fed(engine, going_to("a", "b"), numbered(1))
    for places, text in [
        ("abc", "1 goes also to c"),
        ("a", "1 goes to a, not to b"),
        ("ac", "1 goes to a, c, not to b"),
    ]:
        assert [each["text"] for each in report_of(engine, going_to(*places))["groups"]] == [text]


def test_outputs_that_read_alike_show_the_bytes_that_differ(engine):
    document = fed(engine, channel(destination()), [admission("1", "Müller")])
    [group] = report_of(engine, document | {"nodes": [destination(encoding="latin-1")]})["groups"]
    [example] = group["examples"]
    assert (example["before"][:12], example["after"][:8]) == (r"\xc3\xbcller", r"\xfcller")


def test_a_message_counts_once_however_many_it_spawns(engine):
    split = mapping({"type": "split", "path": "OBX"}, name="split", then=["map"])
    messages = [each + b"OBX|2|NM|8310-5||37\r" for each in numbered(4)]
    document = fed(engine, channel(split, mapping("1"), destination()), messages)
    changed = with_script(document, f"{NUMBER} if (n > 1) message.setValue('OBX-11', 'F')", 1)
    changed = with_script(
        changed, f"{NUMBER} if (n == 4 && source.getValue('OBX-5') == 37) message.discard()", 1
    )
    report = report_of(engine, changed)
    assert counts(report) == {("field", "out", "OBX-11"): 2, ("count", "out", ""): 1}
    assert report["compared"] == 4


def test_a_preprocessor_sees_each_frame_as_it_came(engine):
    def preprocessed(old, new):
        changed = copy.deepcopy(document)
        script = f"bytesOut = qie.bytesToString(bytesIn).replaceAll('{old}', '{new}')"
        changed["source"]["preprocessor"] = script
        return changed

    document = channel(mapping("1"), destination())
    batch = b"BHS|^~\\&\r" + admission("1") + admission("2", "Lund") + admission("3") + b"BTS|3\r"
    fed(engine, preprocessed("Okafor", "Ito"), [batch, admission("4"), admission("5", "Lund")])
    report = report_of(engine, preprocessed("Okafor", "Ng"))
    assert (counts(report), report["compared"]) == ({("field", "out", "PID-5.1"): 3}, 5)
    [group] = report["groups"]
    assert [(it["messageId"], it["before"]) for it in group["examples"]] == [
        (number, "Ito") for number in ("2", "4", "6")
    ]
    assert counts(report_of(engine, document, last=2)) == {("field", "out", "PID-5.1"): 1}


def test_a_corrected_message_is_replayed_as_corrected(engine):
    script = "if (message.getValue('PID-5.1') == 'Wrong') throw new Error('wrong')"
    document = fed(engine, routed(script), [admission("1", "Wrong"), admission("2", "Wrong")])
    content = base64.b64encode(admission("1", "Right")).decode()
    engine.call("resubmit_edited", channelId=document["id"], messageId="1", content=content)
    mended = copy.deepcopy(document)
    mended["nodes"][0]["functions"] = []
    report = report_of(engine, mended)
    assert counts(report) == {("noLongerFails", "map", "script"): 1}
    assert report["groups"][0]["examples"][0]["messageId"] == "2"


def test_it_says_when_caches_keep_messages_from_being_tried(engine):
    once = """
        const key = message.getValue('MSH-10');
        if (channelCache.getValue(key)) message.discard(); else channelCache.setValue(key, 1);
    """
    document = fed(engine, channel(mapping(once), destination()), numbered(3))
    changed = with_script(document, "message.setValue('PID-8', 'F')")
    changed["source"]["connector"]["port"] += 1
    changed["source"]["reply"], changed["orderKey"] = "none", "PID-3.1"
    changed["nodes"][1] |= {"retry": {"onReject": "holdKey"}, "responseScript": "1"}
    notes = " ".join(report_of(engine, changed)["notes"])
    assert "3 reach no destination in either revision" in notes
    assert "Even the deployed revision took 3 through other nodes" in notes
    assert "The connector of source changed, and a replay does not run it" in notes
    for name in ("reply of source", "orderKey", "retry of out", "responseScript of out"):
        assert f"The setting {name} changed, and a replay does not run it" in notes


def test_a_changed_start_script_runs_first(engine):
    def started(value):
        script = f"channelCache.setValue('site', '{value}')"
        return document | {
            "scheduledScripts": [{"id": "a", "when": "beforeStart", "script": script}]
        }

    document = routed("message.setValue('MSH-4', channelCache.getValue('site'))")
    fed(engine, started("EAST"), numbered(2))
    assert counts(report_of(engine, started("WEST"))) == {("field", "out", "MSH-4"): 2}
    assert "WEST" not in json.dumps(engine.call("read_channel_cache", channelId=document["id"]))


def test_a_script_that_loops_fails_only_its_own_message(engine):
    document = fed(engine, routed("1"), numbered(5))
    changed = with_script(document, f"{NUMBER} while (n == 3); message.setValue('PID-8', 'F')")
    with setting(engine, "limits.scriptSeconds", 3):
        report = report_of(engine, changed)
    assert counts(report) == {("nowFails", "map", "timeout"): 1, ("field", "out", "PID-8"): 4}


def test_a_replay_that_is_stuck_can_be_cancelled(engine):
    document = fed(engine, routed("1"), numbered(2))
    engine.save(with_script(document, "for (;;);"))
    started = engine.call("start_replay", channelId=document["id"])
    named = {"channelId": document["id"], "replayId": started["replayId"]}
    assert engine.call("get_replay_progress", **named)["status"] == "running"
    result = engine.call("replay_channel", cancel=True, **named)
    assert result["status"] == "cancelled"
    assert result["report"]["summary"].startswith("None compared; cancelled")


def test_groups_and_examples_have_a_bound(engine):
    document = fed(engine, routed("1"), numbered(4))
    change = "for (let i = 1; i <= 150; i++) message.setValue('PID-' + (i + 10), 'x')"
    result = replayed(engine, with_script(document, change))
    groups = result["report"]["groups"]
    assert (len(groups), groups[-1]["kind"], groups[-1]["count"]) == (101, "other", 4)
    assert {len(each["examples"]) for each in groups} == {3}
    named = {"channelId": document["id"], "replayId": result["replayId"]}
    shown = engine.call("get_replay_example", group=0, example=1, **named)
    assert shown["before"]["text"] == admission("2").decode()
    assert shown["after"]["text"].count("|x") == 150


def test_a_channel_that_was_never_deployed_says_so(engine):
    with pytest.raises(RefusedError, match="not_found: the channel has no messages yet"):
        replayed(engine, channel())
