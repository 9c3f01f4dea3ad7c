"""test_connection, through a real MCP client and against real servers."""

import json
import os

import pytest

from tests.support.assistant import SWITCH, Assistant, saved, setting, traces
from tests.support.certificates import Authority
from tests.support.channels import channel, destination, mllp
from tests.support.engine import free_port
from tests.support.folders import at, names_in
from tests.support.web import Answer

MARKER = "Okafor1970"


@pytest.fixture(scope="module")
def assistant(engine):
    engine.save(
        {"kind": "variable", "id": "secret", "type": "password", "value": "hunter2"},
        {"kind": "variable", "id": "private", "type": "text", "value": MARKER},
        {
            "kind": "variable",
            "id": "open",
            "type": "text",
            "value": "o",
            "holdsNoPatientData": True,
        },
    )
    with Assistant(engine, engine.token("manage")) as client:
        yield client


@pytest.fixture
def target(engine):
    """Saves a channel round a connector, and gives the arguments that test it."""

    def arguments(connector, part="destination", **keys):
        if part == "destination":
            feed = saved(engine, channel(destination(connector), **keys))
            return {"target": "channel_destination", "channelId": feed, "nodeId": "out"}
        feed = saved(engine, channel(source=connector, **keys))
        return {"target": f"channel_{part}", "channelId": feed}

    return arguments


def local(path, **settings):
    return {"type": "file", "path": str(path), **settings}


@pytest.mark.parametrize("part", ["source", "destination"])
def test_a_folder_passes_and_keeps_nothing_of_the_test(assistant, target, file_server, part):
    folder = file_server.new_folder()
    file_server.put(folder / f"{MARKER}.hl7", b"a")
    os.utime(folder, (0, 0))
    arguments = target(at(file_server, folder), part)
    passed = {"ok": True, "resolvedPath": file_server.path_of(folder)}
    assert assistant.call("test_connection", **arguments) == passed
    assert folder.stat().st_mtime == 0
    assert assistant.call("test_connection", **arguments, writeTestFile=True) == passed
    assert folder.stat().st_mtime > 0
    assert names_in(folder) == [f"{MARKER}.hl7"]


def test_each_failure_has_its_own_stage_cause_and_remedy(assistant, target, remote_server):
    mistakes = [
        ("connect", {"port": free_port()}),
        ("settings", {"password": None}),
        ("signIn", {"password": "wrong"}),
        ("folder", {"path": remote_server.path_of(remote_server.files / "missing")}),
        *{
            "ftp": [("tls", {"tls": {"ca": Authority().certificate}}), ("tls", {"tls": None})],
            "sftp": [
                ("hostKey", {"hostKey": None}),
                ("hostKey", {"hostKey": "SHA256:" + "A" * 43}),
            ],
            "share": [("folder", {"path": "/vault"})],
        }[remote_server.scheme],
    ]
    good = at(remote_server, remote_server.new_folder())
    results = [assistant.call("test_connection", **target(good | each)) for _, each in mistakes]
    assert [(each["ok"], each["stage"]) for each in results] == [(False, s) for s, _ in mistakes]
    assert len({each["cause"] for each in results}) == len(mistakes)
    assert all(each["remedy"] for each in results)
    assert all(good["hostKey"] in each["remedy"] for each in results if each["stage"] == "hostKey")


def test_a_server_that_hangs_times_out(assistant, target, remote_server):
    arguments = target(at(remote_server, remote_server.files, timeoutSeconds=0.3))
    with remote_server.frozen():
        assert assistant.call("test_connection", **arguments)["cause"] == "timed out connecting"


def test_a_folder_that_cannot_be_written_fails_only_the_write(assistant, target, openssh):
    folder = openssh.new_folder()
    folder.chmod(0o500)
    arguments = target(at(openssh, folder))
    assert assistant.call("test_connection", **arguments)["ok"]
    assert assistant.call("test_connection", **arguments, writeTestFile=True)["stage"] == "write"


def test_a_shares_archive_is_tested_with_its_own_account(assistant, target, samba):
    for password, stage in ((samba.password, None), ("wrong", "signIn")):
        archive = {"path": "/vault", "username": "archivist", "password": password}
        arguments = target(at(samba, samba.files, archive=archive), "source_archive")
        result = assistant.call("test_connection", **arguments, writeTestFile=True)
        assert (result.get("stage"), result["resolvedPath"]) == (stage, "/vault")


@pytest.mark.parametrize("name", ["ftp_server", "openssh"])
def test_ftp_and_sftp_archives_are_for_people_to_test(engine, assistant, target, request, name):
    server = request.getfixturevalue(name)
    folder = server.new_folder()
    arguments = target(at(server, folder / "*.hl7"), "source_archive")
    assert "console" in assistant.refusal("test_connection", **arguments)
    passed = {"ok": True, "resolvedPath": server.path_of(folder / "archive")}
    assert engine.call("test_connection", **arguments) == passed


def test_tags_are_filled_in_and_a_messages_are_empty(assistant, target, tmp_path):
    arguments = target(local(tmp_path / "{v:open}{CHANNEL_ID}" / "a{s[required]:PID-3}{mc:x}.hl7"))
    passed = {"ok": True, "resolvedPath": f"{tmp_path}/o{arguments['channelId']}/a.hl7"}
    assert assistant.call("test_connection", **arguments) == passed


@pytest.mark.parametrize(
    ("part", "tag", "words"),
    [
        ("destination", "{v-pass:secret}", "password tag"),
        ("source", "{V-PASS[raw,default=x]:secret}", "password tag"),
        ("source_archive", "{v-pass[required]:secret}", "password tag"),
        ("source", "{mc:x}", "message cache"),
        ("source_archive", "{mc[default=x]:x}", "message cache"),
    ],
)
def test_some_paths_are_refused_whatever_the_switch(
    engine, assistant, target, tmp_path, part, tag, words
):
    connector = local(tmp_path / tag)
    if part == "source_archive":
        connector = local(tmp_path, archive={"path": str(tmp_path / tag)})
    with setting(engine, SWITCH, True):
        assert words in assistant.refusal("test_connection", **target(connector, part))


@pytest.mark.parametrize("part", ["source", "source_archive", "destination"])
@pytest.mark.parametrize("tag", ["{cc:key}", f"{{sc[default={MARKER}]:key}}", "{v:private}"])
def test_a_path_that_reads_content_needs_the_switch_and_is_audited(
    engine, assistant, target, tmp_path, part, tag
):
    cache = [{"key": "key", "value": MARKER}]
    arguments = target(local(tmp_path / tag), part, cache=cache)
    assistant.wiretap.from_server.clear()
    assert assistant.refusal("test_connection", **arguments).startswith("content_off")
    assert not traces(MARKER, assistant.wiretap.from_server)
    with setting(engine, SWITCH, True):
        assert MARKER in assistant.call("test_connection", **arguments)["resolvedPath"]
    entries = [each for each in engine.audit() if arguments["channelId"] in each.values()]
    assert [each["type"] for each in entries].count("CONTENT_READ") == 1
    assert MARKER not in json.dumps(entries)


def test_connections_and_other_connectors_are_tested(engine, assistant, target, receiver, web):
    web.on("/", Answer())
    engine.save(
        {"kind": "connection", "id": "web", "type": "webService", "url": web.url},
        {
            "kind": "connection",
            "id": "db",
            "type": "database",
            "url": f"postgresql://127.0.0.1:{free_port()}/a",
            "username": "a",
            "password": "a",
        },
    )

    def stage(**arguments):
        return assistant.call("test_connection", **arguments).get("stage")

    assert stage(target="web_service", connectionId="web") is None
    assert stage(target="database", connectionId="db") == "connect"
    assert stage(**target(mllp(receiver.port))) is None
    assert stage(**target(mllp(free_port()))) == "connect"
    assert stage(**target({"type": "dicom", "port": free_port()})) == "connect"
    assert stage(**target({"type": "http", "port": free_port()}, "source")) is None
    assert receiver.messages == []
    assert "web_service" in assistant.refusal(
        "test_connection", target="database", connectionId="web"
    )
    assert engine.cli("test-connection", "web") == "ok\n"


def test_it_takes_ids_only_and_needs_the_right_to_manage(engine, assistant, target, tmp_path):
    arguments = target(local(tmp_path))
    for change, code in [
        ({"host": "127.0.0.1"}, "invalid"),
        ({"nodeId": None}, "invalid"),
        ({"nodeId": "source"}, "not_found"),
        ({"channelId": "none"}, "not_found"),
        (target({"type": "discard"}), "invalid"),
        ({"target": "channel_source_archive", "nodeId": None}, "invalid"),
    ]:
        assert assistant.refusal("test_connection", **arguments | change).startswith(code)
    engine.call("add_user", name="viewer", grants={"default": "view"})
    for token in (engine.token("read"), engine.token("full", "viewer")):
        with Assistant(engine, token) as other:
            assert other.refusal("test_connection", **arguments).startswith("forbidden")


def test_the_command_says_what_to_do_and_fails(engine, target, tmp_path):
    feed = target(local(tmp_path / "missing"))["channelId"]
    assert engine.cli("test-connection", feed, "--node", "out", succeeds=False).splitlines() == [
        "failed at folder: the folder does not exist",
        f"path: {tmp_path}/missing",
        "to do: make it, or mend the path",
    ]
