"""Markers are planted wherever content can be. The bytes on the wire show which ones leave."""

import base64
import json
import re
from contextlib import suppress

import pytest
from mcp.shared.exceptions import MCPError

from tests.support import calls
from tests.support.assistant import SWITCH, Assistant, setting, traces
from tests.support.channels import channel, destination, mapping
from tests.support.clinic import MARKERS, Clinic, found_in
from tests.support.engine import eventually
from tests.support.hub import direct_and_through_a_hub  # noqa: F401 (a fixture)
from tests.support.tool_cases import ARGUMENT, CASES, audit_refusing, outcome_of, spoiled_calls

SHOWING = [case for case in CASES if case.reads]
NEVER_SHOWN = {"password", "scriptVariable", "testAnswer", "alertAnswer", "searched"}
NEVER_SHOWN |= {"oldText", "oldDeclaredValue", "oldScriptVariable"}


@pytest.fixture(scope="module")
def clinic(engine):
    with Clinic(engine, "default") as planted:
        yield planted


@pytest.fixture
def switched_on(engine):
    with setting(engine, SWITCH, True):
        yield


def exchange(case, clinic, assistant):
    """The call's outcome, and the markers that came back."""
    case.open_run(clinic, assistant)
    arguments = case.arguments(clinic)
    assistant.wiretap.from_server.clear()
    outcome = outcome_of(assistant.attempt(case.tool, **arguments))
    assert assistant.wiretap.from_server
    return outcome, found_in(assistant.wiretap.from_server)


def latest_call(engine):
    """Its entries in the audit log, if they begin with one in advance or with a read."""
    entries = engine.call("search_audit", via="hub" if engine.hub else "mcp")["entries"][::-1]
    *earlier, last = entries
    first = last.get("call") or 1 + max(each["number"] for each in earlier if "outcome" in each)
    return [each for each in entries if each["number"] >= first]


@pytest.mark.parametrize("shift", range(3))
def test_the_search_finds_a_marker_that_is_encoded(shift):
    plain = bytes(shift) + f"PID|{MARKERS['body']}|".encode()
    for data in (plain.upper(), base64.b64encode(plain), plain.hex().encode()):
        assert found_in(data) == {"body"}


def test_every_tool_has_a_case(assistant):
    assert {tool.name for tool in assistant.tools()} == {case.tool for case in CASES}


def test_some_case_shows_each_marker_that_may_be_shown():
    shown = {place for case in CASES for place in case.shows.split()}
    assert shown == MARKERS.keys() - NEVER_SHOWN


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_with_the_switch_off_no_sound_call_gives_a_marker(engine, clinic, mode):
    with Assistant(engine, mode=mode) as assistant:
        for case in CASES:
            assistant.questions.clear()
            expected = "content_off" if case.is_refused_while_off else "ok"
            assert exchange(case, clinic, assistant) == (expected, set()), str(case)
            assert len(assistant.questions) == case.is_confirmed, str(case)


def test_with_the_switch_off_no_wrong_call_gives_a_marker(clinic, assistant):
    assistant.person = False
    outcomes = {
        outcome_of(assistant.attempt(tool, **arguments))
        for tool, arguments in spoiled_calls(clinic, assistant)
    }
    assert {"invalid", "not_found", "content_off", "stale_revision"} <= outcomes
    assert "unavailable" not in outcomes
    assert not found_in(assistant.wiretap.from_server)


def test_with_the_switch_off_no_object_message_page_or_cursor_gives_a_marker(clinic, assistant):
    def pages(tool, **arguments):
        page = assistant.call(tool, limit=2, **arguments)
        yield page
        while cursor := page.get("nextCursor"):
            assert not found_in(base64.urlsafe_b64decode(cursor))
            yield (page := assistant.call(tool, limit=2, cursor=cursor, **arguments))

    for each in (each for page in pages("list_objects") for each in page["objects"]):
        assistant.call("get_object", kind=each["kind"], id=each["id"])
        list(pages("list_revisions", kind=each["kind"], id=each["id"]))
    for feed in (clinic.feed, clinic.files, clinic.orders):
        for tool in ("read_channel_log", "read_channel_cache"):
            list(pages(tool, channelId=feed))
        matches = [
            it for page in pages("search_messages", channelId=feed) for it in page["matches"]
        ]
        assert matches
        for match in matches:
            for tool in ("get_message_history", "get_message_error"):
                assistant.attempt(tool, channelId=feed, messageId=match["messageId"])
    assert not found_in(assistant.wiretap.from_server)


@pytest.mark.parametrize("switch", [False, True])
def test_no_resource_or_prompt_gives_a_marker(engine, clinic, assistant, switch):
    resources = [str(each.uri) for each in assistant.ask("list_resources").resources]
    templates = assistant.ask("list_resource_templates").resource_templates
    prompts = assistant.ask("list_prompts").prompts
    assert resources
    assert prompts
    assert [each.uri_template for each in templates] == ["qie://help/{name}"]
    with setting(engine, SWITCH, switch):
        for uri in [*resources, "qie://help/mcp_content-switch.md"]:
            assert assistant.ask("read_resource", uri).contents
        for name in (ARGUMENT, "../../engine.json", f"..%2Fmessages%2F{clinic.feed}.db"):
            with pytest.raises(MCPError):
                assistant.ask("read_resource", f"qie://help/{name}")
        for prompt in prompts:
            names = [each.name for each in prompt.arguments or ()]
            assert assistant.ask("get_prompt", prompt.name, dict.fromkeys(names, clinic.feed))
            for name in [*names, ARGUMENT]:
                with suppress(MCPError):
                    assistant.ask("get_prompt", prompt.name, {name: ARGUMENT})
    assert not found_in(assistant.wiretap.from_server)
    assert not traces(ARGUMENT, assistant.wiretap.from_server)


@pytest.mark.usefixtures("switched_on")
@pytest.mark.parametrize("case", CASES, ids=str)
def test_with_the_switch_on_a_call_gives_its_own_markers_and_is_audited(
    engine, clinic, connected, case
):
    connected.person = True
    assert exchange(case, clinic, connected) == ("ok", set(case.shows.split()))
    reads = {each["kind"] for each in latest_call(engine) if each["type"] == "CONTENT_READ"}
    assert reads == set(case.reads.split())


@pytest.mark.usefixtures("switched_on")
def test_no_marker_leaves_before_its_content_read_is_written(engine, clinic, assistant):
    for case in SHOWING:
        case.open_run(clinic, assistant)
        arguments = case.arguments(clinic)
        assistant.wiretap.from_server.clear()
        with audit_refusing(engine, "CONTENT_READ"):
            outcome = outcome_of(assistant.attempt(case.tool, **arguments))
        assert outcome == "audit_unavailable", str(case)
        assert not found_in(assistant.wiretap.from_server), str(case)


_TRYING_ALL = """
    if (qie.getMessageId() !== '1') return;
    const objects = {qie, message, messageCache, channelCache, StringUtils};
    const [names, probes, start] = JSON.parse(qie.getMetadata('PLAN'));
    for (let at = start; at < Math.min(start + 200, names.length * probes.length); at++) {
        const [object, method] = names[Math.floor(at / probes.length)].split('.');
        let found;
        try { found = objects[object][method](...probes[at % probes.length]); }
        catch (error) { found = [error.message, error.stack]; }
        qie.info(`@${at}`, found, String(found), watched);
    }
"""


def try_every_function(clinic, assistant, file, stubs, only=""):
    """A missing stub ends a run, so the next run goes on after the call that it refused."""
    listed = assistant.ask("read_resource", "qie://code-wizard/reference").contents[0].text
    entries = (each for each in json.loads(listed)["entries"] if each["kind"] == "function")
    names = [f"{each['object']}.{each['method']}" for each in entries]
    names = [each for each in names if re.search(only, each)]
    probes = [[], ["ward"], ["scriptVariables.watched"], [str(file)], ["own", "", clinic.table]]
    probes += [[each] for each in (clinic.text, clinic.table, clinic.password)]
    probes += [[f"{{{each}}}"] for each in (f"v:{clinic.text}", f"v-pass:{clinic.password}")]
    probes += [["{cc:ward}"], ["{sc:open}"], ["open"], [f"{{ws-pass:{clinic.service}}}"]]
    probes += [[clinic.service, "known"], [clinic.service, "known", "<a/>"]]
    probes += [[clinic.database, "SELECT * FROM people"]]
    start, call = 0, {"channelId": clinic.feed, "sampleId": clinic.samples["fine"]}
    while start < len(names) * len(probes):
        metadata = {"metadata": {"PLAN": json.dumps([names, probes, start])}}
        [run] = assistant.call("verify_channel", **call, stubs=stubs | metadata)["samples"]
        done = sum(each["text"].startswith("@") for each in run["log"])
        was_refused = any("stub" in each for each in run["mismatches"])
        assert done or was_refused, run
        start += done + was_refused


def test_no_function_reaches_a_marker_from_a_sealed_run(engine, clinic, assistant, tmp_path):
    (file := tmp_path / "patients.txt").write_text(MARKERS["fileBody"])
    sharing = {"id": "share", "when": "beforeStart"}
    sharing["script"] = "qie.setSharedCache('open', planted('sharedValue'));"
    engine.deploy(channel(scheduledScripts=[sharing]))
    feed, calls_before = clinic.documents[clinic.feed], len(clinic.web.seen_at("/known"))
    engine.save(feed | {"nodes": [mapping(_TRYING_ALL), destination()]})
    try:
        with setting(engine, "scripts.folders", str(tmp_path)):
            try_every_function(clinic, assistant, file, {"scriptVariables": {"watched": "own"}})
            assistant.call("verify_channel", channelId=clinic.feed)
            assert not found_in(assistant.wiretap.from_server)
            with setting(engine, SWITCH, True):
                try_every_function(
                    clinic, assistant, file, {}, "Variable|Cache|Template|Query|readFile"
                )
    finally:
        engine.save(feed)
    # Unsealed, the same calls find what is saved, and still nothing that is live.
    assert found_in(assistant.wiretap.from_server) == {
        "text",
        "table",
        "declaredValue",
        "scriptVariable",
    }
    assert len(clinic.web.seen_at("/known")) == calls_before


def test_after_all_that_no_metric_log_or_notice_holds_a_marker(engine, clinic, assistant):
    def notices():
        return b"".join(each.body for each in clinic.web.seen_at("/notices"))

    eventually(lambda: clinic.feed.encode() in notices())
    eventually(lambda: "'condition': 'alert'" in str(assistant.call("get_status")["alerts"]))
    token = {"Authorization": f"Bearer {engine.token('read', audience='api')}"}
    outlets = {
        "status": assistant.wiretap.from_server,
        "metrics": calls.get(f"{engine.url}/metrics", headers=token).content,
        "standard error": engine.log.encode(),
        "audit log": json.dumps(engine.audit()).encode(),
        "notices": notices(),
    }
    if engine.hub:
        eventually(lambda: clinic.files in str(engine.hub.listed(engine.id_at_hub)))
        kept = engine.hub.everything_kept() + json.dumps(engine.hub.call("list_engines")).encode()
        assert b'"tool": "get_message_content"' in kept
        assert not found_in(kept)
        assert not traces(ARGUMENT, kept)
    for name, data in outlets.items():
        assert clinic.feed.encode() in data, name
        assert not found_in(data), name
        assert not traces(ARGUMENT, data), name
