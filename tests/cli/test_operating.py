"""`status`, `channel`, `send`, accounts and settings, on a running engine."""

import json
import re

import pytest

from tests.support.assistant import Assistant, saved
from tests.support.channels import channel, destination, mllp, port_of
from tests.support.engine import eventually, free_port, quayline
from tests.support.hl7 import admission
from tests.support.peers import Receiver, ack, send


def test_status_shows_queues_and_says_what_is_wrong(engine):
    document = channel(destination(mllp(free_port())))
    feed = engine.deploy(document)["channelId"]
    send(document, admission("1"), b"no message")
    eventually(lambda: engine.status(feed)["destinations"][0]["state"], "retrying")
    engine.save(document | {"description": "changed"})
    printed = engine.cli("status", feed)
    assert re.search(rf"^{feed} +started +2 +[\d.]+ +0 +1 +1$", printed, re.MULTILINE)
    for note in ("out is retrying with 1 waiting", "not deployed", "1 in the error queue"):
        assert note in printed
    assert feed in [each["id"] for each in json.loads(engine.cli("status", "--json"))]


def test_channel_commands_print_the_new_state(engine):
    feed = saved(engine, channel())
    states = {"deploy": "started", "pause": "paused", "resume": "started", "stop": "stopped"}
    for action, state in states.items():
        assert engine.cli("channel", action, feed).startswith(f"channel {feed}: {state}, revision")
    assert engine.cli("channel", "pause", feed, "--node", "out").endswith("out: paused\n")


def test_a_refusal_exits_with_1_and_a_wrong_command_line_with_2(engine):
    refused = quayline("channel", "start", "nothing", env={"QUAYLINE_DATA": str(engine.data)})
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("error: there is no such channel ('nothing')")
    misused = quayline("channel", "skip", "any")
    assert misused.returncode == 2
    assert "--node" in misused.stderr


def test_send_splits_a_file_as_windows_saves_it(receiver, tmp_path):
    windows = b"\xef\xbb\xbf" + (admission("1") + admission("2")).replace(b"\r", b"\r\n")
    (file := tmp_path / "two.hl7").write_bytes(windows)
    done = quayline("send", file, "--port", receiver.port)
    assert (done.returncode, done.stdout) == (0, "2 accepted, 0 rejected\n")
    assert receiver.messages == [admission("1"), admission("2")]


def test_send_takes_what_generate_prints(receiver):
    invented = quayline("generate", "ADT", "--count", 2, text=False).stdout
    done = quayline("send", "-", "--port", receiver.port, input=invented, text=False)
    assert done.stdout == b"2 accepted, 0 rejected\n"
    assert b"".join(receiver.messages) == invented


def test_the_list_of_commands_cuts_no_description_short():
    assert "..." not in quayline("--help", env={"COLUMNS": "80"}).stdout.partition("Commands:")[2]


def test_send_names_what_was_rejected(tmp_path):
    (file := tmp_path / "one.hl7").write_bytes(admission("1"))
    with Receiver(lambda *_: ack("1", "AE")) as rejecting:
        done = quayline("send", file, "--port", rejecting.port, "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["rejections"] == [f"{file}, message 1: MSA|AE|1"]


def test_send_sends_nothing_if_a_file_is_missing_and_says_when_nobody_listens(receiver, tmp_path):
    (file := tmp_path / "one.hl7").write_bytes(admission("1"))
    missing = quayline("send", file, tmp_path / "two.hl7", "--port", receiver.port)
    assert "two.hl7: there is no such file" in missing.stderr
    assert receiver.messages == []
    unheard = quayline("send", file, "--port", port_of(channel()))
    assert unheard.returncode == 1
    assert "connection refused" in unheard.stderr


def test_a_user_is_added_given_a_token_and_removed(engine):
    engine.cli("zone", "add", "lab")
    added = engine.cli("user", "add", "kim", "--grant", "lab=edit", "--grant", "default=View")
    assert added == "user kim: lab=edit, default=view\n"
    printed = engine.cli("token", "create", "--user", "kim", "--access", "full")
    assert re.fullmatch(r"\S+\n", printed)
    token = printed.strip()
    with Assistant(engine, token) as assistant:
        assistant.call("save_object", object=channel(zone="lab"))
        assert assistant.refusal("save_object", object=channel()).startswith("forbidden: ")
    stored = b"".join(file.read_bytes() for file in engine.data.glob("*.db*"))
    assert token.encode() not in stored
    assert "kim" in [each["user"] for each in json.loads(engine.cli("token", "list", "--json"))]
    engine.cli("user", "remove", "kim")
    assert "kim" not in [each["user"] for each in engine.call("list_tokens")["tokens"]]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("user add lee --grant default", "--grant default=edit"),
        ("user add lee --grant defualt=edit", 'did you mean "default"?'),
        ("user remove admin", "cannot be removed"),
        ("settings set mcp.enable true", 'did you mean "mcp.enabled"?'),
        ("settings set mcp.maxPageSize 0", "greater than or equal to 1"),
    ],
)
def test_a_mistake_gets_its_remedy(engine, words, advice):
    assert advice in engine.cli(*words.split(), succeeds=False)


def test_turning_the_switch_on_warns_and_is_audited(engine):
    done = quayline("settings", "set", "mcp.returnMessageContent", "on", "--data", engine.data)
    entry = engine.audit()[-1]
    engine.set("mcp.returnMessageContent", False)
    assert done.stdout == "mcp.returnMessageContent: true\n"
    assert "Patient data can now leave" in done.stderr
    assert (entry["via"], entry["setting"]) == ("cli", "mcp.returnMessageContent=true")


def test_with_url_a_command_has_the_rights_of_its_token(engine):
    feed = saved(engine, channel())
    engine.call("add_user", name="viewer", grants={"default": "view"})
    env = {"QUAYLINE_TOKEN": engine.token("full", "viewer", "api")}
    assert feed in quayline("--url", engine.url, "status", env=env).stdout
    deploying = quayline("channel", "deploy", feed, "--url", engine.url, env=env)
    assert "needs the right to edit" in deploying.stderr
    assert "only an administrator" in quayline("--url", engine.url, "user", "list", env=env).stderr
    env = {"QUAYLINE_TOKEN": engine.token()}
    assert "not for the API" in quayline("--url", engine.url, "status", env=env).stderr


def test_a_url_that_cannot_be_used_says_why(engine):
    env = {"QUAYLINE_TOKEN": "any"}
    assert "QUAYLINE_TOKEN" in quayline("--url", engine.url, "status").stderr
    without_scheme = engine.url.removeprefix("http://")
    assert "write it like" in quayline("--url", without_scheme, "status", env=env).stderr
    # Not loopback by name, yet it could reach nothing but this test's own engine.
    plain = engine.url.replace("127.0.0.1", "0.0.0.0")
    assert "in the clear" in quayline("--url", plain, "status", env=env).stderr
