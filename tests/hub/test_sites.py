"""A Hub and two real engines: enrolment, each site's say, and calls that are relayed."""

import json
import signal
import ssl
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from operator import itemgetter
from threading import Event

import psutil
import pytest
from mcp.shared.exceptions import MCPError

from tests.support.assistant import SWITCH, Assistant, add_by_hand, saved, setting, traces
from tests.support.certificates import Authority
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import Engine, RefusedError, eventually, free_port, quayline
from tests.support.hl7 import admission
from tests.support.hub import Hub, started_together, stop_together
from tests.support.oauth import age
from tests.support.objects import service, text
from tests.support.peers import send
from tests.support.replays import fed, with_script
from tests.support.tool_cases import outcome_of
from tests.support.web import Answer, WebServer

PATIENT = "Zq41d9c0a7be52f386"


def has_loaded_the_link(engine):
    return any(
        "websockets" in each.path for each in psutil.Process(engine.process.pid).memory_maps()
    )


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    kinds = (Hub, partial(Engine, database=""), Engine)
    with started_together(*(kind(tmp_path_factory.mktemp("server")) for kind in kinds)) as started:
        hub, north, south = started
        hub.call("add_zone", name="southern")
        for engine in (north, south):
            engine.call("add_zone", name="lab")
        north.had_loaded_the_link = has_loaded_the_link(north)
        hub.enrol(north, id="north")
        hub.enrol(south, id="south", zone="southern")
        yield started


@pytest.fixture
def hub(servers):
    return servers[0]


@pytest.fixture
def north(servers):
    servers[1].call("set_hub_ceiling", access="full", allZones=True)
    return servers[1]


@pytest.fixture
def south(servers):
    servers[2].call("set_hub_ceiling", access="full", allZones=True)
    return servers[2]


@pytest.fixture(scope="module")
def assistant(servers):
    with Assistant(servers[0]) as connected:
        yield connected


def online(hub, engine_id):
    eventually(lambda: hub.listed(engine_id)["state"], "online", seconds=90)


def test_an_engine_loads_the_link_only_once_it_has_a_hub_and_opens_no_port_for_it(north):
    assert (north.had_loaded_the_link, has_loaded_the_link(north)) == (False, True)
    sockets = psutil.Process(north.process.pid).net_connections()
    assert [each.laddr.port for each in sockets if each.status == "LISTEN"] == [north.port]


def test_the_hub_offers_list_engines_and_each_tool_with_an_engine_id(north, assistant):
    with Assistant(north) as direct:
        own = {each.name: each for each in direct.tools()}
    offered = {each.name: each for each in assistant.tools()}
    assert offered.keys() == own.keys() | {"list_engines"}
    for name, tool in own.items():
        schema = offered[name].input_schema
        assert schema["required"] == ["engineId", *tool.input_schema.get("required", ())]
        assert offered[name].annotations == tool.annotations
    texts = (it.name + it.description + json.dumps(it.input_schema) for it in offered.values())
    assert sum(map(len, texts)) < 40_000


def test_a_mistyped_tool_is_matched_with_those_that_the_hub_relays(assistant):
    assert 'did you mean "get_status"?' in assistant.refusal("get_statsu", engineId="north")


def test_two_engines_each_keep_their_own_switch_and_ceiling(hub, north, south, assistant):
    for engine in (north, south):
        shown, hidden = channel() | {"id": "shown"}, channel(zone="lab") | {"id": "hidden"}
        engine.save(shown, hidden)
        sample = add_by_hand(engine, "shown", admission("1", PATIENT))
        engine.reading = {"channelId": "shown", "sampleId": sample}
    north.cli("hub-link", "limit", "--access", "read", "--zone", "default")

    def outcomes(engine_id, engine):
        calls = [
            ("get_sample", engine.reading),
            ("get_status", {"channelId": "hidden"}),
            ("save_object", {"object": text("a")}),
        ]
        return [outcome_of(assistant.attempt(it, engineId=engine_id, **args)) for it, args in calls]

    with setting(north, SWITCH, True):
        assistant.wiretap.from_server.clear()
        assert outcomes("south", south) == ["content_off", "ok", "ok"]
        assert not traces(PATIENT, assistant.wiretap.from_server)
        assert outcomes("north", north) == ["ok", "not_found", "forbidden"]
        assert traces(PATIENT, assistant.wiretap.from_server)
    assert not traces(PATIENT, hub.everything_kept())
    reads = [each for each in north.audit() if each["type"] == "CONTENT_READ"]
    assert [(it["via"], it["user"], it["client"]) for it in reads] == [
        ("hub", "hub:admin", "test-assistant")
    ]


def test_a_hub_user_reaches_their_zones_engines_with_their_own_right(hub, north, south):
    hub.call("add_user", name="anna")
    with Assistant(hub, hub.token("full", "anna")) as anna:
        for right, saving in [("view", "forbidden"), ("edit", "ok")]:
            hub.call("change_user", name="anna", grants={"southern": right})
            attempt = anna.attempt("save_object", engineId="south", object=text("a"))
            assert outcome_of(attempt) == saving
        assert [each["id"] for each in anna.call("list_engines")["engines"]] == ["south"]
        hidden, missing = (anna.refusal("get_status", engineId=it) for it in ("north", "nowhere"))
        assert hidden == missing
        assert hidden.startswith("not_found: ")
        assert anna.refusal("get_status").startswith("invalid: engineId")
        refusal = anna.refusal("read_engine_log", engineId="south")
        assert refusal.startswith("forbidden: ")
        assert "the site also limits what its Hub may do" in refusal
        hub.call("change_engine", id="north", zone="southern")
        assert anna.call("list_engines")["total"] == 2
        hub.call("change_engine", id="north", zone="default")


def test_no_assistant_can_change_the_ceiling_or_the_fleet(hub, north, assistant):
    names = ["set_hub_ceiling", "resume_hub_link", "leave_hub", "set_setting", "remove_engine"]
    with Assistant(north) as direct:
        for client, name in product([assistant, direct], names):
            assert client.refusal(name, engineId="north").startswith("not_found: ")
    with pytest.raises(RefusedError, match="only its site can change it"):
        hub.set(SWITCH, True)
    with pytest.raises(RefusedError, match="a Hub has no such operation; if the command is for an"):
        hub.call("save_object", object=channel())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--zone lab=", "unknown choice"),
        ("--zone lab=view --zone Lab", "named twice"),
        ("--no-zones --zone lab", "both no zones and some"),
    ],
)
def test_a_slip_in_a_ceiling_grants_nothing(north, options, said):
    assert said in north.cli("hub-link", "limit", *options.split(), succeeds=False)


def test_an_engines_own_mcp_settings_hold(north, assistant):
    with setting(north, "mcp.enabled", False):
        assert "MCP is turned off" in assistant.refusal("get_status", engineId="north")
    with setting(north, "mcp.maxRequestBytes", 1024):
        refusal = assistant.refusal("check_script_syntax", engineId="north", script=" " * 2000)
    assert "mcp.maxRequestBytes" in refusal


def test_a_confirmation_names_the_engine_and_only_a_yes_acts(hub, north, assistant):
    deleting = {"engineId": "north", "kind": "variable", "id": saved(north, text("a"))}
    with Assistant(hub, person=False, mode="legacy") as declining:
        assert "did not confirm" in declining.refusal("delete_object", **deleting)
    with Assistant(hub, person=None) as mute:
        assert north.url in mute.refusal("delete_object", **deleting)
    assistant.call("delete_object", **deleting)
    assert assistant.questions[-1].startswith('On the engine "north":\n')
    assert assistant.refusal("get_object", **deleting).startswith("not_found: ")


def test_each_token_has_its_own_test_run_until_the_site_cuts_the_hub_off(hub, north, assistant):
    feed = saved(north, channel(mapping("1;"), destination({"type": "discard"})))
    sample = add_by_hand(north, feed, admission("1"))
    start = {"engineId": "north", "channelId": feed, "sampleId": sample}
    with setting(north, SWITCH, True), Assistant(hub) as other:
        assistant.call("test_step", **start)
        assert other.refusal("get_test_result", engineId="north").startswith("not_found: ")
        other.call("test_step", **start)
        assert assistant.refusal("test_step", **start).startswith("test_running: ")

    assert "link: cut off" in north.cli("hub-link", "cut-off")
    assert outcome_of(assistant.attempt("get_status", engineId="north")) != "ok"
    eventually(lambda: hub.listed("north")["state"], "cut_off")
    assert "report" not in hub.listed("north")
    north.call("resume_hub_link")
    online(hub, "north")
    assert assistant.refusal("get_test_result", engineId="north").startswith("not_found: ")


def test_cutting_the_hub_off_ends_its_replay(hub, north, assistant, web):
    let_go, connection = Event(), service(web.url)
    web.on("/", lambda _: let_go.wait(100) and Answer())
    north.save(connection)
    document = fed(north, channel(mapping(), destination()), [admission("1")] * 2)
    north.save(with_script(document, f"qie.callRESTWebService('{connection['id']}', '')"))
    asking = {"engineId": "north", "channelId": document["id"], "calls": "reads"}
    with setting(north, SWITCH, True), ThreadPoolExecutor() as pool:
        others = set(north.processes("runner"))
        pool.submit(assistant.attempt, "replay_channel", **asking)
        eventually(lambda: web.seen)
        north.call("cut_off_hub")
        let_go.set()
        eventually(lambda: set(north.processes("runner")) <= others)
    assert len(web.seen) == 1
    north.call("resume_hub_link")
    online(hub, "north")


def test_the_fleet_shows_trouble_only_within_the_ceiling(hub, north, south):
    stuck = channel(destination(mllp(free_port())), zone="lab")
    south.deploy(stuck)
    send(stuck, admission("1", PATIENT), b"no message")
    eventually(lambda: south.status(stuck["id"])["queues"]["error"])
    south.call("set_hub_ceiling", access="manage")
    eventually(lambda: itemgetter("waiting", "errors")(hub.listed("south")["report"]), (1, 1))
    eventually(lambda: stuck["id"] in str(hub.listed("south")["report"]["troubles"]))
    assert hub.listed("south")["health"] == "trouble"
    assert stuck["id"] in hub.cli("fleet", "list")
    eventually(lambda: "in the error queue" in str(hub.listed("south")["report"]["troubles"]))
    assert all(stuck["id"] not in it["text"] for it in hub.listed("south")["report"]["troubles"])

    south.call("set_hub_ceiling", zones={"default": "view"})
    eventually(lambda: itemgetter("waiting", "errors")(hub.listed("south")["report"]), (0, 0))
    assert stuck["id"] not in str(hub.listed("south"))


def test_a_prompt_is_the_hubs_own_text_about_an_engine_that_the_user_reaches(north, assistant):
    feed = saved(north, channel())
    prompt = next(it for it in assistant.ask("list_prompts").prompts if len(it.arguments) == 2)
    result = assistant.ask("get_prompt", prompt.name, {"engineId": "north", "channelId": feed})
    scope = f'Work on the engine "north". Look only at the channel "{feed}".'
    assert result.messages[1].content.text == scope
    for wrong in ({"engineId": "no"}, {"channelId": feed}, {"engineId": "north", "channelId": "x"}):
        with pytest.raises(MCPError):
            assistant.ask("get_prompt", prompt.name, wrong)


def test_an_engine_enrols_only_with_a_fresh_code_and_a_hub_that_it_trusts(hub, south, assistant):
    def enrol(code, **changes):
        south.call("enrol_with_hub", **{"url": hub.url, "code": code, "ca": hub.ca} | changes)

    south.call("leave_hub")
    eventually(lambda: hub.listed("south")["state"], "left")
    hub.call("remove_engine", id="south")
    expired = hub.invite(id="late")["code"]
    age(hub, "fleet", "code_expires_at", 73 * 3600)
    code = hub.invite(id="south")["code"]
    for wrong, cause in [
        ({"ca": None}, "not trusted"),
        ({"ca": Authority().certificate}, "not trusted"),
        ({"url": hub.url.replace("127.0.0.1", "localhost")}, "not trusted"),
        ({"url": f"http://127.0.0.1:{hub.port}"}, "not an https address"),
        ({"url": f"https://127.0.0.1:{hub.port}"}, "not a Quayline Hub"),
        ({"zones": {"labs": "view"}}, 'did you mean "lab"'),
    ]:
        with pytest.raises(RefusedError, match=cause):
            enrol(code, **wrong)
    with pytest.raises(RefusedError, match="has expired"):
        enrol(expired)
    assert hub.listed("late")["state"] == "expired"

    typed = f" {code.upper().replace('-', ' ')}\n"
    printed = south.cli("hub-link", "enrol", f"{hub.url}/", typed, "--ca", hub.folder / "ca.pem")
    assert "access: read\nzones: none" in printed
    online(hub, "south")
    assert assistant.call("list_objects", engineId="south")["objects"] == []

    hub.call("remove_engine", id="south")
    eventually(lambda: "may have removed it" in south.call("get_hub_link").get("fault", ""))
    south.call("leave_hub")
    with pytest.raises(RefusedError, match="has been used"):
        enrol(code)
    hub.enrol(south, id="south")
    assert code.replace("-", "").encode() not in hub.everything_kept()


def test_an_engine_follows_no_redirect(hub, south):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(hub.folder / "hub.pem", hub.folder / "hub.key")
    south.call("leave_hub")
    with WebServer(context) as web:
        web.on("/link/enrol", Answer(307, headers={"Location": "/elsewhere"}))
        with pytest.raises(RefusedError, match="HTTP status 307"):
            south.call("enrol_with_hub", url=web.url, code="1234", ca=hub.ca)
        assert [each.target for each in web.seen] == ["/link/enrol"]
    hub.call("remove_engine", id="south")
    hub.enrol(south, id="south")


def test_a_change_that_loses_its_engine_is_not_repeated_and_both_come_back(hub, north, assistant):
    lost = text("a")
    north.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        sent = len(hub.audit())
        refusal = pool.submit(assistant.refusal, "save_object", engineId="north", object=lost)
        eventually(lambda: len(hub.audit()) > sent)
        north.kill()
        assert "it is unknown whether the engine made this change" in refusal.result()
    assert hub.audit()[-1]["outcome"] == "unknown"
    assert "was not sent" in assistant.refusal("get_status", engineId="north")
    assert hub.listed("north")["health"] == "offline"

    hub.stop()
    assert "north" in hub.cli("fleet", "list")
    north.launch()
    hub.start()
    north.await_start()
    online(hub, "north")
    online(hub, "south")
    with pytest.raises(RefusedError, match="not_found"):
        north.call("get_object", kind="variable", id=lost["id"])
    assert hub.call("verify_audit")["problems"] == []


def test_neither_takes_the_others_data_folder(hub, north):
    stop_together(hub, north)
    as_hub = ["hub", "--public-url", hub.url, "--port", 0, "--data", north.data]
    as_engine = ["serve", "--port", 0, "--data", hub.data]
    moving = ["move-to-postgresql", "--data", hub.data, "--database", "postgresql:///unused"]
    with ThreadPoolExecutor() as pool:
        runs = [*pool.map(lambda it: quayline(*it), [as_hub, as_engine]), quayline(*moving)]
    causes = ["an engine's data folder", "a Hub's data folder", "a Hub keeps its data in its"]
    for run, cause in zip(runs, causes, strict=True):
        assert (run.returncode, cause in run.stderr) == (1, True), run.stderr
