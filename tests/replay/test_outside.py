"""What a replay lets out, and what it lets an assistant do."""

import threading
from contextlib import closing
from itertools import count

import apsw
import pytest

from quayline.connections.base import Query
from quayline.runtime.replay.permission import Calls, NotComparedError, only_writes, require_allowed
from tests.support.assistant import SWITCH, Assistant, setting
from tests.support.browser import new_user
from tests.support.channels import channel, destination, mapping
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.objects import service
from tests.support.replays import counts, fed, report_of, with_script
from tests.support.web import Answer

MESSAGES = [admission("1"), admission("2", "Lund"), admission("3")]
NEW_FIELD = "message.setValue('PID-8', 'F')"


def looking_up(engine, web, method):
    """The service never gives the same answer twice. Lund needs no lookup."""
    numbers, connection = count(), service(web.url)
    web.on("/ward", lambda _: Answer(body=str(next(numbers))))
    engine.save(connection)
    script = f"""
        if (message.getValue('PID-5.1') != 'Lund') try {{
            const ask = () => qie.callRESTWebService('{connection["id"]}', 'ward', '{method}');
            message.setValue('PV1-3', ask() + '-' + ask());
        }} catch {{}}
    """
    document = fed(engine, channel(mapping(script), destination()), MESSAGES)
    web.seen.clear()
    return with_script(document, NEW_FIELD), connection["id"]


@pytest.mark.parametrize(
    ("method", "refused", "allowed", "reason"),
    [
        ("GET", "none", "reads", "a lookup in {}"),
        ("POST", "reads", "any", "a call to {} that may write"),
    ],
)
def test_a_call_needs_leave_and_is_then_made_once_for_both(
    engine, web, method, refused, allowed, reason
):
    changed, connection = looking_up(engine, web, method)
    report = report_of(engine, changed, calls=refused)
    assert web.seen == []
    assert report["summary"] == "PID-8 changed in 1 of 1; 2 could not be compared"
    assert report["notes"] == [
        f"2 could not be compared: {reason.format(connection)} needs calls set to {allowed}."
    ]
    assert counts(report_of(engine, changed, calls=allowed)) == {("field", "out", "PID-8"): 3}
    assert len(web.seen) == 4


def test_a_call_that_may_write_is_not_repeated_after_the_replays_process_dies(engine, web):
    changed, _ = looking_up(engine, web, "POST")
    engine.save(changed)
    let_go, others = threading.Event(), set(engine.processes("runner"))
    web.on("/ward", lambda _: let_go.wait(100) and Answer())
    started = engine.call("start_replay", channelId=changed["id"], calls="any")
    eventually(lambda: web.seen)
    for runner in set(engine.processes("runner")) - others:
        runner.kill()
    let_go.set()
    named = {"channelId": changed["id"], "replayId": started["replayId"]}
    report = eventually(lambda: engine.call("replay_channel", **named).get("report"))
    assert "going on would repeat calls that may write" in report["notes"][0]
    assert len(web.seen) == 1


def test_messages_that_are_pruned_meanwhile_are_counted_apart(engine, web):
    """A replay reads 4 MiB at a time and one lot ahead, so it has yet to read the fifth."""
    let_go, connection = threading.Event(), service(web.url)
    web.on("/", lambda _: let_go.wait(100) and Answer())
    engine.save(connection)
    large = [each + b"NTE|" + b"x" * 2_200_000 for each in (MESSAGES * 2)[:5]]
    document = fed(engine, channel(mapping(), destination()), large)
    engine.save(with_script(document, f"qie.callRESTWebService('{connection['id']}', '')"))
    started = engine.call("start_replay", channelId=document["id"], calls="reads")
    named = {"channelId": document["id"], "replayId": started["replayId"]}
    eventually(lambda: web.seen)
    engine.deploy(document | {"retention": {"days": 0}})
    eventually(lambda: engine.status(document["id"]).get("pruned"), 5)
    let_go.set()
    report = eventually(lambda: engine.call("replay_channel", **named).get("report"))
    # Pruning races with the lot that is read ahead.
    assert (report["summary"], *report["notes"]) in [
        (
            f"No difference in {5 - lost}; {lost} could not be compared",
            f"{lost} could not be compared: pruning came first.",
        )
        for lost in (1, 3)
    ]


def test_what_goes_to_channels_senders_and_file_names_is_compared_and_not_sent(engine, tmp_path):
    def handing_over(word):
        script = f"""
            const other = qie.parseHL7String(message.toString());
            other.setValue('PID-8', '{word}');
            qie.sendToChannelQueue('{receiving["id"]}', other);
            qie.addInboundMessage(other);
            qie.postMessageResponse('{word}', {ord(word) + 200}, 'text/{word}');
            messageCache.setValue('name', '{word}');
        """
        when = {"rules": [{"path": "PID-8", "equals": ""}]}
        return document | {
            "nodes": [mapping({"type": "script", "script": script, "when": when}), filed]
        }

    receiving = channel(source={"type": "channel"})
    engine.deploy(receiving)
    filed = destination({"type": "file", "path": f"{tmp_path}/n{{mc:name}}-{{MESSAGE_ID}}.hl7"})
    document = channel(mapping(), filed)
    fed(engine, handing_over("F"), MESSAGES[:1])
    eventually(lambda: engine.status(receiving["id"])["received"], 1)
    report = report_of(engine, handing_over("M"))
    assert counts(report) == {
        ("field", f"the channel {receiving['id']}", "PID-8"): 1,
        ("field", "its own source", "PID-8"): 1,
        ("field", "the sender's reply", "/"): 1,
        ("tag", "the sender's reply", "status"): 1,
        ("tag", "the sender's reply", "media type"): 1,
        ("tag", "out", "mc:name"): 1,
    }
    assert report["compared"] == 2
    assert [engine.status(it["id"])["received"] for it in (document, receiving)] == [2, 1]


def test_writes_are_compared_and_never_made(engine, tmp_path):
    with closing(apsw.Connection(str(tmp_path / "own.db"))) as database:
        database.execute("CREATE TABLE seen (name)")
    url = f"sqlite://{tmp_path}/own.db"
    engine.save({"kind": "connection", "id": "own", "type": "database", "url": url})

    def writing(path):
        script = f"""
            qie.doQuery('own', 'INSERT INTO seen VALUES (?)', [message.getValue('{path}')]);
            qie.writeFile('{tmp_path}/seen.txt', 'x', 'append');
        """
        return document | {"nodes": [mapping(script), destination()]}

    document = channel(mapping(), destination())
    with setting(engine, "scripts.folders", str(tmp_path)):
        fed(engine, writing("PID-5.1"), MESSAGES)
        report = report_of(engine, writing("PID-5.2"), calls="any")
    assert counts(report) == {("effect", "a database or a file", ""): 3}
    assert (tmp_path / "seen.txt").read_text() == "xxx"
    with closing(apsw.Connection(str(tmp_path / "own.db"))) as database:
        assert database.execute("SELECT count(*) FROM seen").get == 3


@pytest.mark.parametrize(
    "sql",
    [
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
        "/* SELECT */ update t SET a = 1 RETURNING a",
        "SELECT * INTO copy FROM t",
        "SELECT nextval('mrn')",
        "SELECT mrn.NEXTVAL FROM dual",
        "SELECT NEXT VALUE FOR mrn",
        "SELECT 1; DROP TABLE t",
        "SELECT 1 TRUNCATE TABLE t",
        "EXEC admit",
        "",
    ],
)
def test_sql_that_may_write_is_no_read(sql):
    with pytest.raises(NotComparedError, match="may write"):
        require_allowed(Calls.READS, "own", Query([sql]))


@pytest.mark.parametrize(
    "sql",
    [
        "-- update\nselect updated FROM t WHERE a = 'delete';",
        "WITH a AS (SELECT 1) SELECT * FROM a ORDER BY 1 OFFSET 0 ROWS FETCH NEXT 1 ROWS ONLY",
    ],
)
def test_a_select_is_a_read_that_still_needs_leave(sql):
    with pytest.raises(NotComparedError, match="a lookup in own"):
        require_allowed(Calls.NONE, "own", Query([sql]))


@pytest.mark.parametrize(
    ("sql", "is_held_back"),
    [
        ("UPDATE jobs SET output = 1, deleted = 0", True),
        ("INSERT INTO t (note) VALUES ('returning')", True),
        ("REPLACE INTO t VALUES (1)", True),
        ("truncate t", True),
        ("INSERT INTO t VALUES (1) RETURNING id", False),
        ("INSERT INTO t OUTPUT Inserted.id VALUES (1)", False),
        ("SELECT replace(a, 'x', 'y') FROM t", False),
    ],
)
def test_a_write_that_gives_no_rows_is_held_back_whatever_is_allowed(sql, is_held_back):
    assert only_writes(Query([sql])) == is_held_back


def test_an_assistant_needs_the_switch_and_for_calls_the_person(engine, web):
    changed, _ = looking_up(engine, web, "GET")
    engine.save(changed)
    named = {"channelId": changed["id"]}
    with Assistant(engine, person=False) as assistant:
        refusal = assistant.refusal("replay_channel", **named)
        assert refusal.startswith("content_off")
        assert f"{engine.url}/channels/{changed['id']}/replay" in refusal
        with setting(engine, SWITCH, True):
            refusal = assistant.refusal("replay_channel", calls="reads", **named)
            assert (refusal.partition(":")[0], web.seen) == ("confirmation_required", [])
            assistant.person = True
            result = assistant.call("replay_channel", calls="reads", **named)
            while result["status"] == "running":
                result = assistant.call("replay_channel", replayId=result["replayId"], **named)
            with Assistant(engine, engine.token(user=new_user(engine))) as other:
                refusal = other.refusal("replay_channel", replayId=result["replayId"], **named)
            assert refusal.startswith("not_found")
        assert result["report"]["summary"] == "PID-8 changed in 3 of 3"
        refusal = assistant.refusal("replay_channel", replayId=result["replayId"], **named)
        assert refusal.startswith("content_off")
    [read] = [it for it in engine.audit() if it["type"] == "CONTENT_READ" and it["via"] == "mcp"]
    assert (read["kind"], read["messageIds"], bool(read["patients"])) == ("replay", "1", True)
