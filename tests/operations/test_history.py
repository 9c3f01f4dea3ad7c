"""Revisions, restoring and deleting."""

import socket

import pytest

from tests.support.assistant import Assistant
from tests.support.channels import channel, destination, mapping, mllp, port_of
from tests.support.engine import RefusedError, eventually, free_port
from tests.support.hl7 import admission
from tests.support.objects import table
from tests.support.peers import send


def text(name, value, **keys):
    return {"kind": "variable", "id": name, "type": "text", "value": value, **keys}


def test_a_restore_is_a_new_revision_that_keeps_todays_samples_and_shows_no_value(engine):
    document = channel(mapping("qie.info('first')"), destination(), scriptVariables={"a": "Rowan"})
    first = engine.save(document)["revision"]
    engine.save(document | {"nodes": [mapping("qie.info('second')"), destination()]})
    naming = {"kind": "channel", "id": document["id"]}
    with Assistant(engine) as assistant:
        sample = assistant.push(document["id"], admission("1"))
        current = assistant.revision(document["id"])
        assert assistant.refusal(
            "restore_revision", restore=first, revision=first, **naming
        ).startswith("stale_revision")
        assistant.call("restore_revision", restore=first, revision=current, **naming)
        page = assistant.call("list_revisions", limit=3, **naming)
        assert [each["via"] for each in page["revisions"]] == ["mcp", "mcp", "cli"]
        changed = [line for line in page["revisions"][0]["diff"].splitlines() if line[0] in "+-"]
        assert [line.split("script: ")[1] for line in changed] == [
            "qie.info('second')",
            "qie.info('first')",
        ]
        [oldest] = assistant.call("list_revisions", cursor=page["nextCursor"], **naming)[
            "revisions"
        ]
        assert oldest["revision"] == first
        assert [
            each["id"] for each in assistant.call("get_object", **naming)["object"]["samples"]
        ] == [sample]
        assert b"Rowan" not in assistant.wiretap.from_server
    assert "through mcp" in engine.cli("object", "history", "channel", document["id"])


def test_neither_history_nor_a_restore_uncovers_a_variable_that_is_content(engine):
    first = engine.save(text("watched", "Larch", holdsNoPatientData=True))["revision"]
    current = engine.save(text("watched", "Juniper"))["revision"]
    naming = {"kind": "variable", "id": "watched"}
    with Assistant(engine) as assistant:
        assistant.call("list_revisions", **naming)
        assistant.call("restore_revision", restore=first, revision=current, **naming)
        assert assistant.call("get_object", **naming)["object"]["value"] == "<withheld>"
        assistant.call("list_revisions", **naming)
        assert b"Larch" not in assistant.wiretap.from_server
        assert b"Juniper" not in assistant.wiretap.from_server
    assert engine.call("get_object", **naming)["object"]["value"] == "Larch"


@pytest.mark.parametrize(
    ("used", "script"),
    [
        (text("ward", "4W"), "qie.getVariable('ward')"),
        ({"kind": "function", "id": "tidy", "script": "function tidyUp() {}"}, "1;\ntidyUp()"),
        (channel(id="target"), "qie.sendToChannelQueue('target', message)"),
    ],
)
def test_an_object_cannot_be_deleted_while_a_saved_or_deployed_channel_uses_it(
    engine, used, script
):
    user, naming = channel(mapping(script), destination()), {"kind": used["kind"], "id": used["id"]}
    engine.save(used)
    engine.deploy(user)
    engine.save(user | {"nodes": [mapping(""), destination()]})
    with pytest.raises(RefusedError, match=f"in use by: channel {user['id']};"):
        engine.call("delete_object", **naming)
    engine.control(user["id"], "deploy")
    assert engine.call("delete_object", **naming)["deleted"]
    with pytest.raises(RefusedError, match="not_found"):
        engine.call("get_object", **naming)


def test_a_function_is_not_in_use_where_only_a_key_or_a_description_has_its_name(engine):
    engine.save({"kind": "function", "id": "unused", "script": "function connector() {}"})
    engine.save(channel(description="A connector"))
    assert engine.call("delete_object", kind="function", id="unused")["deleted"]


def test_a_long_table_is_given_to_a_person_and_spared_an_assistant(engine):
    rows = [[str(number), "é"] for number in range(2001)]
    document = table(["code", "name"], rows, holdsNoPatientData=True, description="Codes")
    naming = {"kind": "variable", "id": document["id"]}
    engine.save(document)
    assert engine.call("get_object", **naming)["object"]["rows"] == rows
    with Assistant(engine) as assistant:
        fetched = assistant.call("get_object", **naming)
        assert fetched["object"] == document | {"zone": "default", "rows": "<withheld>"}
        assert "too long" in fetched["note"]
        assistant.call("save_object", object=fetched["object"], revision=fetched["revision"])
    assert engine.call("get_object", **naming)["object"]["rows"] == rows


def test_a_channel_goes_only_when_nothing_waits_and_the_person_says_yes(engine):
    document = channel(destination(mllp(free_port())))
    naming = {"kind": "channel", "id": document["id"]}
    engine.deploy(document)
    send(document, admission("1"))
    with pytest.raises(RefusedError, match="has 1 waiting and 0 in the error queue"):
        engine.call("delete_object", **naming)
    eventually(lambda: engine.status(document["id"])["queues"]["outbound"])
    engine.control(document["id"], "skip", "out")
    with pytest.raises(RefusedError, match="has 0 waiting and 1 in the error queue"):
        engine.call("delete_object", **naming)
    engine.call("resolve_errors", channelId=document["id"], action="discard", all=True)
    with Assistant(engine, person=False) as assistant:
        assert assistant.refusal("delete_object", **naming).startswith("confirmation_required")
        assistant.person = True
        assert assistant.call("delete_object", **naming) == {"deleted": True, "storedMessages": 1}
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port_of(document)))
    assert engine.deploy(document)["deployedRevision"].startswith("1-")
    assert engine.status(document["id"])["received"] == 0
