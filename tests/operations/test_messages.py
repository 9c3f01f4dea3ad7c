"""Search, resubmission, backfill and retention, through the command line's operations and MCP."""

import asyncio
import base64
import json
import time

import pytest

from quayline.runtime.runners import Runners
from quayline.runtime.search import Searches
from tests.support.assistant import SWITCH, Assistant, setting
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.peers import Receiver, ack, send
from tests.support.pipeline import plan_of

FAILS_FOR_BAD = """
    qie.info('seen ' + message.getValue('PID-5.1'));
    if (message.getValue('PID-5.1') === 'Bad') throw new TypeError('cannot map Bad');
    if (message.getValue('PID-5.1') === 'Unwanted') message.discard();
"""


def found(engine, document, **search):
    matches = engine.call("search_messages", channelId=document["id"], **search)["matches"]
    return [int(each["messageId"]) for each in matches]


def settled(engine, document):
    def waiting():
        queues = engine.status(document["id"])["queues"]
        return queues["inbound"] + queues["outbound"]

    eventually(waiting, 0)


def resolve(engine, document, action="resubmit", **chosen):
    chosen = chosen or {"all": True}
    return engine.call("resolve_errors", channelId=document["id"], action=action, **chosen)


def index(engine, document):
    """What the engine does by itself once a minute."""

    async def catch_up():
        runners = Runners()
        async with Searches(engine.store, runners).of(plan_of(document)) as search:
            await search.catch_up()
        await runners.close()

    asyncio.run(catch_up())


@pytest.fixture(scope="module")
def stocked(engine):
    document = channel(mapping(FAILS_FOR_BAD, "message.setValue('MSH-5', 'OUT')"), destination())
    engine.deploy(document)
    send(
        document,
        admission("c1", "Alder", patient="p1"),
        admission("c2", "Bad", patient="p2"),
        admission("c3", "Unwanted", patient="p1"),
        b"not HL7 at all",
        admission("c5", "Birch", "ORU^R01", patient="p3"),
    )
    settled(engine, document)
    return document


SEARCHES = [
    ({}, [5, 4, 3, 2, 1]),
    ({"queue": "completed"}, [5, 1]),
    ({"queue": "error"}, [4, 2]),
    ({"queue": "discarded"}, [3]),
    ({"queue": "outbound"}, []),
    ({"messageId": "3"}, [3]),
    ({"patient": "P1"}, [3, 1]),
    ({"patient": "p1", "queue": "completed"}, [1]),
    ({"patient": "Alder"}, []),
    ({"value": " alder"}, [1]),
    ({"value": "c5"}, [5]),
    ({"text": "AT ALL"}, [4]),
    ({"errorText": "cannot MAP"}, [2]),
    ({"errorKind": "parse"}, [4]),
    ({"nodeConditions": [{"path": "MSH-9.1", "equals": "ORU"}]}, [5]),
    ({"nodeConditions": [{"path": "PID-5.1", "equals": "alder"}]}, []),
    ({"nodeConditions": [{"path": "PID-5.1", "startsWith": "B"}]}, [5, 2]),
    ({"from": "2001-01-01", "to": "2001-01-02"}, []),
    ({"from": "2001-01-01"}, [5, 4, 3, 2, 1]),
]


def test_a_search_finds_the_same_before_and_after_indexing(engine, stocked):
    for _ in range(2):
        assert [found(engine, stocked, **search) for search, _ in SEARCHES] == [
            ids for _, ids in SEARCHES
        ]
        index(engine, stocked)


def test_pages_cover_every_match_once(engine, stocked):
    page, ids = {"nextCursor": None}, []
    while "nextCursor" in page:
        page = engine.call(
            "search_messages", channelId=stocked["id"], limit=2, cursor=page["nextCursor"]
        )
        ids += [each["messageId"] for each in page["matches"]]
    assert ids == list("54321")


def test_with_the_switch_off_an_assistant_gets_the_facts_of_a_failure(engine, stocked):
    of = {"channelId": stocked["id"]}
    with Assistant(engine) as assistant:
        matches = assistant.call("search_messages", queue="error", **of)["matches"]
        assert [each["messageId"] for each in matches] == ["4", "2"]
        error = assistant.call("get_message_error", messageId="2", **of)
        facts = {
            "kind": "script",
            "node": "map",
            "function": 0,
            "line": 3,
            "errorClass": "TypeError",
        }
        assert error.items() >= facts.items()
        history = assistant.call("get_message_history", messageId="1", **of)
        assert history["path"] == ["source", "map", "out"]
        assert history["outputs"][0]["state"] == "delivered"
        assert len(assistant.call("read_channel_log", **of)["entries"]) == 4


def test_with_the_switch_on_content_leaves_and_the_audit_log_knows_the_patient(engine, stocked):
    of = {"channelId": stocked["id"], "messageId": "5"}
    engine.set("mcp.returnMessageContent", True)
    try:
        with Assistant(engine) as assistant:
            assert "|OUT|" in assistant.call("get_message_content", **of)["body"]
            source = assistant.call("get_message_content", which="source", **of)["body"]
            assert source.encode() == admission("c5", "Birch", "ORU^R01", patient="p3")
            assert assistant.call("read_channel_log", **of)["entries"][0]["text"] == "seen Birch"
            error = assistant.call("get_message_error", **of | {"messageId": "2"})
            assert error["text"] == "TypeError: cannot map Bad"
    finally:
        engine.set("mcp.returnMessageContent", False)
    seen = json.loads(engine.cli("audit", "list", "--patient", "p3", "--json"))
    reads = [each["kind"] for each in seen if each["via"] == "mcp"]
    assert reads == ["message", "source", "channelLog"]
    assert "p3" not in json.dumps(engine.audit())


def test_the_audit_log_knows_the_patients_of_a_batch_and_of_a_message_before_its_edit(engine):
    document = channel(mapping(FAILS_FOR_BAD), destination())
    of = {"channelId": document["id"]}
    engine.deploy(document)
    send(document, admission("1", "Bad", patient="mistyped"))
    send(document, b"BHS|^~\\&\r" + admission("2", patient="one") + admission("3", patient="two"))
    settled(engine, document)
    edit = base64.b64encode(admission("1", patient="meant")).decode()
    engine.call("resubmit_edited", messageId="1", content=edit, **of)
    for message_id, patients in (("1", ["mistyped"]), ("2", ["one", "two"])):
        body = engine.call("get_message_content", messageId=message_id, which="source", **of)[
            "body"
        ]
        for patient in patients:
            assert f"|{patient}^" in body
            [entry] = engine.call("list_audit", patient=patient)["entries"]
            assert (entry["type"], entry["messageId"]) == ("CONTENT_READ", message_id)


@pytest.mark.parametrize("tool", ["read_channel_cache", "read_shared_cache"])
def test_pages_of_a_cache_skip_no_entry_while_scripts_write_to_it(engine, tool):
    script = """
        channelCache.setValue(message.getValue('MSH-10'), 1);
        qie.setSharedCache(message.getValue('MSH-10'), 1, 600, 'paged');
    """
    zone = engine.call("add_zone", name=tool) and tool
    declared = [{"key": key, "type": "number", "value": 0} for key in "abc"]
    document = channel(mapping(script), destination(), cache=declared, zone=zone)
    user = engine.call("add_user", name=tool, grants={zone: "view"})["name"]
    engine.deploy(document)
    send(document, *map(admission, "abcdefgh"))
    of = {"channelId": document["id"]} if tool == "read_channel_cache" else {}
    keys, page = [], {"nextCursor": None}
    with setting(engine, SWITCH, True), Assistant(engine, engine.token(user=user)) as assistant:
        while "nextCursor" in page:
            settled(engine, document)
            page = assistant.call(tool, limit=2, cursor=page["nextCursor"], **of)
            keys += [each["key"] for each in page["entries"]]
            send(document, *[admission("d")] * (keys[-1] in "de" and len(keys) < 7))
    assert list(dict.fromkeys(keys)) == list("abcdefgh")


def test_the_cache_tools_mask_keys_that_scripts_computed(engine):
    script = """
        channelCache.increment('total');
        channelCache.setValue(message.getValue('PID-5.1'), 'Ward 4');
        qie.setSharedCache(message.getValue('PID-5.1'), 'Ward 4', 600, 'beds');
    """
    declared = [{"key": "unused", "type": "string", "description": "Spare", "value": "Ward 4"}]
    document = channel(mapping(script), destination(), cache=declared)
    engine.deploy(document)
    send(document, admission("1", "Cedar"))
    settled(engine, document)
    with Assistant(engine) as assistant:
        listing = assistant.call("read_channel_cache", channelId=document["id"])
        assert listing == {
            "count": 3,
            "entries": [
                {"key": "unused", "type": "string", "description": "Spare"},
                {"key": "total", "type": "number"},
                {"key": "<withheld>", "type": "string"},
            ],
        }
        shared = assistant.call("read_shared_cache")["entries"][-1]
        assert shared == {
            "key": "<withheld>",
            "namespace": "beds",
            "scope": "zone",
            "zone": "default",
        }
        assert b"Cedar" not in assistant.wiretap.from_server
        engine.set("mcp.showComputedCacheKeys", True)
        assert assistant.call("read_shared_cache")["entries"][-1]["key"] == "Cedar"
        engine.set("mcp.showComputedCacheKeys", False)
        assert b"Ward 4" not in assistant.wiretap.from_server
    values = engine.call("read_channel_cache", channelId=document["id"])["entries"]
    assert [each["value"] for each in values] == ["Ward 4", 1, "Ward 4"]


def test_a_resubmission_uses_the_mended_channel_and_goes_only_where_it_has_not_been(engine):
    with Receiver() as plain, Receiver() as mapped:
        nodes = [destination(mllp(plain.port), "plain"), destination(mllp(mapped.port))]
        document = channel(mapping(FAILS_FOR_BAD), *nodes, first=["plain", "map"])
        engine.deploy(document)
        send(document, *(admission(each, "Bad", patient=each) for each in "123"))
        plain.gets(*"123")
        engine.control(document["id"], "pause", "out")
        send(document, admission("4"))
        engine.deploy(document | {"nodes": [mapping("message.setValue('ZZZ-1', 'ok')"), *nodes]})
        with Assistant(engine) as assistant:
            done = assistant.call(
                "resolve_errors", channelId=document["id"], action="resubmit", errorNode="map"
            )
        assert done["count"] == 3
        assert "Resubmit 3 in the error queue" in assistant.questions[0]
        eventually(lambda: engine.errors(document["id"]), {})
        engine.control(document["id"], "resume", "out")
        mapped.gets(*"1234")
        assert mapped.messages[0].endswith(b"ZZZ|ok\r")
        assert plain.ids == list("1234")


def test_a_resubmission_first_warns_that_a_later_message_of_the_patient_was_delivered(engine):
    answers = ["AE"]
    with Receiver(
        lambda each, _: ack(control_id_of(each), answers.pop() if answers else "AA")
    ) as peer:
        document = channel(destination(mllp(peer.port)))
        engine.deploy(document)
        send(document, admission("old"), admission("other", patient="8"), admission("new"))
        settled(engine, document)
        with pytest.raises(RefusedError, match=r"confirmation_required: .*delivered.*1 \(then 3\)"):
            resolve(engine, document)
        with Assistant(engine, person=False) as assistant:
            assistant.refusal(
                "resolve_errors", channelId=document["id"], action="resubmit", all=True
            )
        assert "later message of the same patient" in assistant.questions[0]
        assert peer.ids == ["old", "other", "new"]
        assert (
            engine.cli("messages", "resubmit", document["id"], "1", "--out-of-order")
            == "1 resubmitted\n"
        )
        peer.gets("old", "other", "new", "old")


def test_a_yes_covers_the_errors_that_were_counted_and_no_later_ones(engine):
    document = channel(mapping(FAILS_FOR_BAD), destination())
    engine.deploy(document)
    send(document, admission("1", "Bad"), admission("2"))
    settled(engine, document)

    def person(_):
        send(document, admission("3", "Bad"))
        settled(engine, document)
        return True

    with Assistant(engine, person=person) as assistant:
        done = assistant.call(
            "resolve_errors", channelId=document["id"], action="resubmit", all=True
        )
    assert done == {"count": 1, "overtaken": 1, "done": True}


def test_a_resubmitted_parent_does_not_spawn_its_children_again(engine, receiver):
    split = mapping({"type": "split", "path": "OBX"}, name="split")
    nodes = [split, mapping("throw 1", then=[]), destination(mllp(receiver.port))]
    document = channel(*nodes, first=["split", "map"])
    engine.deploy(document)
    send(document, admission("1") + b"OBX|2\r")
    receiver.gets("1", "1")
    engine.deploy(document | {"nodes": [split, mapping("", then=[]), nodes[2]]})
    resolve(engine, document, all=True, outOfOrder=True)
    eventually(lambda: engine.errors(document["id"]), {})
    assert engine.status(document["id"])["received"] == 3


def test_an_edit_is_delivered_and_found_while_the_bytes_as_received_are_kept(
    engine, receiver, tmp_path
):
    document = channel(destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, b"MHS|broken")
    index(engine, document)
    assert engine.cli("messages", "get", document["id"], "1") == "MHS|broken"
    (tmp_path / "mended.hl7").write_bytes(admission("mended"))
    engine.cli("messages", "resubmit", document["id"], "1", "--edited", tmp_path / "mended.hl7")
    receiver.gets("mended")
    assert engine.cli("messages", "get", document["id"], "1") == "MHS|broken"
    assert "Edited and resubmitted by admin" in engine.cli("log", "channel", document["id"])
    assert "to out: delivered" in engine.cli("messages", "show", document["id"], "1")
    assert "mended" in engine.cli("messages", "search", document["id"], "--where", "MSH-10=mended")


def test_a_resubmission_is_decoded_and_preprocessed_afresh(engine, receiver):
    document = channel(destination(mllp(receiver.port)))
    document["source"]["preprocessor"] = "throw new Error('not yet')"
    engine.deploy(document)
    assert send(document, b"junk" + admission("1")) == ["AR"]
    document["source"]["preprocessor"] = "bytesOut = bytesIn.slice(4)"
    engine.deploy(document)
    resolve(engine, document)
    receiver.gets("1")
    assert engine.errors(document["id"]) == {}


def test_discarding_takes_only_what_was_asked_for_and_keeps_the_message(engine):
    document = channel(mapping(FAILS_FOR_BAD), destination())
    engine.deploy(document)
    send(document, admission("1", "Bad"), b"junk", admission("3"))
    settled(engine, document)
    with pytest.raises(RefusedError, match="say which messages"):
        engine.call("resolve_errors", channelId=document["id"], action="discard")
    assert resolve(engine, document, "discard", all=True, dryRun=True)["count"] == 2
    assert resolve(engine, document, "discard", messageIds=["2", "3"])["count"] == 1
    assert found(engine, document, queue="discarded") == [2]
    assert engine.errors(document["id"]) == {("script", "map"): 1}


def test_a_backfill_feeds_only_the_new_subscriber_at_its_rate_and_outlives_a_kill(engine):
    with Receiver() as old, Receiver() as new:
        document = channel(destination(mllp(old.port)))
        engine.deploy(document)
        ids = list(map(str, range(20)))
        send(document, *map(admission, ids))
        old.gets(*ids)
        document["nodes"].append(destination(mllp(new.port), "new"))
        document["source"]["next"].append("new")
        engine.deploy(document)
        began = time.monotonic()
        job = {"destinations": ["new"], "perSecond": 10, "all": True}
        assert engine.call("start_backfill", channelId=document["id"], **job)["count"] == 20
        eventually(lambda: len(new.ids) > 3)
        assert len(new.ids) <= (time.monotonic() - began) * 10 + 2
        engine.kill()
        engine.start()
        eventually(lambda: list(dict.fromkeys(new.ids)), ids)
        assert len(new.ids) <= 21
        assert old.ids == ids


def test_pruning_spares_errors_and_waiting_messages_and_never_reuses_an_id(own_engine):
    engine, receiver = own_engine, Receiver()
    held = {"id": "held", "type": "condition", "rules": [{"path": "PID-5.1", "equals": "Waits"}]}
    nodes = [mapping(FAILS_FOR_BAD, then=["held"]), held | {"pass": ["far"], "fail": ["out"]}]
    document = channel(*nodes, destination(), destination(mllp(receiver.port), "far"))
    engine.deploy(document)
    names = ["Bad", "Waits", "Unwanted", *["Hornbeam"] * 450]
    send(document, *(admission(number, name) for number, name in enumerate(names)))
    eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 450)
    index(engine, document)
    engine.deploy(document | {"retention": {"days": 0}})
    eventually(lambda: found(engine, document), [2, 1])
    index(engine, document)
    engine.stop()
    assert [file for file in engine.data.rglob("*.db*") if b"ornbeam" in file.read_bytes()] == []
    engine.start()
    send(document, admission("later", "Bad"))
    assert found(engine, document) == [454, 2, 1]
    with receiver:
        receiver.gets("1")


def test_past_max_size_the_oldest_finished_messages_go(engine):
    document = channel()
    engine.deploy(document)
    send(document, *(admission(number) + b"NTE|" + b"x" * 200_000 for number in range(40)))
    settled(engine, document)
    engine.deploy(document | {"retention": {"maxSize": "8 MB"}})
    eventually(lambda: len(found(engine, document)) < 20)
    left = found(engine, document)
    assert len(left) >= 8
    assert left == list(range(40, 40 - len(left), -1))
