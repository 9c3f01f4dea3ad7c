"""A Hub's own people, and engines of another version or that misbehave."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

from quayline.hub_link import frames
from tests.support.assistant import Assistant, traces
from tests.support.browser import PASSWORD, Browser, user_with_password
from tests.support.engine import RefusedError, eventually, quayline
from tests.support.hub import Hub, StandIn
from tests.support.oauth import OAuthClient, knock
from tests.support.tool_cases import audit_refusing

MARKER = "Zq7be5241d9c0af386"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("hub")) as running:
        yield running
        running.kill()  # a gentle stop would wait for the browsers' idle connections


@pytest.fixture(scope="module")
def assistant(hub):
    with Assistant(hub) as connected:
        yield connected


@pytest.fixture
def site(hub):
    with StandIn(hub) as linked:
        yield linked


def answered(assistant, site, answer, tool="get_status", **arguments):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(assistant.attempt, tool, engineId=site.id, **arguments)
        site.send("answer", answer, site.receive()["id"])
    return result.result()


def close_code(link):
    with pytest.raises(ConnectionClosed) as closed:
        link.recv(60)
    return closed.value.rcvd and closed.value.rcvd.code


def test_a_person_signs_in_and_connects_a_client_as_on_an_engine(hub):
    name, client = user_with_password(hub), OAuthClient(hub)
    browser = Browser(hub.url).open(client.request()).press("Sign in", name=name, password=PASSWORD)
    assert "Each engine has its own content switch" in browser.text
    tokens = client.exchange(browser.press("Allow", access="read").sent_to.params["code"]).json()
    assert knock(hub, tokens) == 200
    hub.call("remove_user", name=name)
    assert knock(hub, tokens) == 401


def test_a_result_of_another_version_reaches_the_client_as_it_is(assistant, site):
    newer = {"channels": [{"id": "a", "mood": "<b>fine</b>"}], "weather": 1}
    assert answered(assistant, site, {"result": newer, "more": 1}).structured_content == newer
    site.send("novelty", {"a": 1})
    site.report(version="9.0.0", channels=3, novelty=True)
    eventually(lambda: site.hub.listed(site.id).get("report", {}).get("channels"), 3)


@pytest.mark.parametrize(
    "answer", [None, {}, {"result": [MARKER]}, {"code": f"{MARKER} x"}, {"code": MARKER, "text": 1}]
)
def test_an_unfit_answer_is_a_refusal_and_is_not_kept(hub, assistant, site, answer):
    result = answered(assistant, site, answer)
    assert result.content[0].text.startswith("unavailable: ")
    assert not traces(MARKER, hub.everything_kept())


def test_an_unreadable_answer_to_a_change_leaves_its_outcome_unknown(assistant, site):
    result = answered(assistant, site, {}, "control_channel", channelId="a", action="stop")
    assert "it is unknown whether" in result.content[0].text


def test_a_change_is_not_sent_while_the_hub_cannot_audit_it(hub, assistant, site):
    with audit_refusing(hub):
        refusal = assistant.refusal("save_object", engineId=site.id, object={})
    assert refusal.startswith("audit_unavailable: ")
    with ThreadPoolExecutor() as pool:
        pool.submit(assistant.attempt, "get_status", engineId=site.id)
        request = site.receive()
        site.send("answer", {}, request["id"])
    assert request["body"]["tool"] == "get_status"


def test_an_engine_cannot_answer_for_another(hub, assistant, site):
    with StandIn(hub) as other, ThreadPoolExecutor() as pool:
        result = pool.submit(assistant.call, "get_status", engineId=site.id)
        number = site.receive()["id"]
        other.send("answer", {"result": {"from": "other"}}, number)
        other.report()
        eventually(lambda: "report" in hub.listed(other.id))
        site.send("answer", {"result": {"from": "site"}}, number)
        assert result.result() == {"from": "site"}


@pytest.mark.parametrize(
    "sent",
    [[b"\x80\x04K\x01."], [b"[" * 100_000], [b'{"type": "beat"}'] * 1000],
    ids=["a pickle", "too deep", "a flood"],
)
def test_an_engine_that_breaks_the_rules_is_barred_and_the_others_go_on(hub, assistant, site, sent):
    with StandIn(hub) as rogue:
        with suppress(ConnectionClosed):
            for each in sent:
                rogue.link.send(each)
        eventually(lambda: hub.listed(rogue.id)["state"], "misbehaved")
    with hub.dial(rogue.secret) as again:
        assert close_code(again) == frames.Parting.MISBEHAVED
    assert not answered(assistant, site, {"result": {}}).is_error


def test_a_frame_past_the_limit_ends_the_link(hub, site):
    with suppress(ConnectionClosed):
        site.link.send(b" " * (frames.LARGEST_FRAME + 1))
    eventually(lambda: hub.listed(site.id)["health"], "offline")


@pytest.mark.parametrize("said", [{"version": "1\n<b>"}, {"errors": -1}, {"waiting": 10**30}])
def test_a_report_out_of_bounds_is_trouble_and_is_not_shown(hub, site, said):
    site.report(**said)
    eventually(lambda: hub.listed(site.id)["health"], "trouble")
    assert "report" not in hub.listed(site.id)


def test_only_the_first_holder_of_a_known_secret_and_protocol_gets_a_link(hub, site):
    code = hub.invite()["code"].replace("-", "")
    for arguments, expected in [
        ((site.secret,), frames.Parting.TAKEN),
        ((site.secret, "/link", "quayline.link.2"), frames.Parting.OTHER_PROTOCOL),
        ((site.secret, "/link/enrol"), frames.Parting.UNKNOWN),
        ((code,), frames.Parting.UNKNOWN),
        (("none",), frames.Parting.UNKNOWN),
    ]:
        with hub.dial(*arguments) as link:
            assert close_code(link) == expected
    with pytest.raises(RefusedError, match="has enrolled under this id"):
        hub.invite(id=site.id)


def test_a_restored_hub_is_told_how_a_hub_starts(hub, tmp_path):
    hub.cli("backup", tmp_path / "backup")
    restored = quayline("restore", tmp_path / "backup", "--data", tmp_path / "data")
    assert '"quayline hub"' in restored.stdout, restored.stderr
    assert "channel" not in restored.stdout


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=40)
@given(JSON)
def test_any_result_crosses_the_link_unchanged(value):
    data = frames.encode(frames.ANSWER, frames.Answer(result={"a_b": value}), 7)
    assert json.loads(data)["body"]["result"] == {"a_b": value}
    assert frames.read(frames.Answer, frames.decode(data).body).result == {"a_b": value}
