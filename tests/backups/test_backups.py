"""`backup` and `restore`."""

import base64
import json
import shutil
import threading
from contextlib import closing

import apsw
import pytest

from quayline.backups.taking import take_backup
from quayline.errors import UnavailableError
from quayline.storage.folder import DataFolder
from quayline.storage.snapshots import at_one_instant
from tests.support.channels import channel, destination, mllp
from tests.support.engine import Engine, eventually, quayline
from tests.support.hl7 import admission, control_id_of
from tests.support.load import Load
from tests.support.peers import send


@pytest.fixture(scope="module")
def backup(engine, tmp_path_factory):
    document = channel(id="kept")
    engine.deploy(document)
    send(document, admission("1"))
    for name in ("search/kept.db", "messages/bodies/1.bin"):
        (engine.data / name).parent.mkdir(exist_ok=True)
    (engine.data / "search/unneeded.db").touch()
    (engine.data / "messages/bodies/1.bin").write_bytes(b"state")
    target = tmp_path_factory.mktemp("backups") / "first"
    assert "holds the engine's key" in engine.cli("backup", target)
    return target


def refusal(backup, data, *options, **keys):
    done = quayline("restore", backup, "--data", data, *options, **keys)
    assert done.returncode == 1
    assert not (data / "configuration.db").exists()
    return done.stderr


def test_a_backup_taken_under_load_restores_whole(engine, receiver, tmp_path):
    # The later channel sorts first, so copying file by file would lose messages between them.
    last = channel(destination(mllp(receiver.port)), source={"type": "channel"}, id="a-last")
    first = channel(destination({"type": "channel", "channelId": "a-last"}), id="z-first")
    engine.deploy(last)
    engine.control("a-last", "pause", "out")
    engine.deploy(first)
    with Load(first) as load:
        load.goes_on(200)
        before = set(load.acknowledged)
        engine.cli("backup", tmp_path / "backup")
        load.goes_on()
    engine.control("z-first", "stop")

    restored = Engine(tmp_path)
    restored.cli("restore", tmp_path / "backup")
    with restored:
        assert {each["state"] for each in restored.call("get_status")["channels"]} == {"stopped"}
        bodies = restored.stored("z-first", "SELECT body FROM messages ORDER BY id")
        stored = [control_id_of(body) for (body,) in bodies]
        assert before <= set(stored) < set(load.acknowledged)
        restored.control("z-first", "start")
        restored.control("a-last", "start")
        restored.control("a-last", "resume", "out")
        eventually(lambda: len(receiver.messages) >= len(stored), seconds=90)
        assert receiver.ids == stored
        assert restored.call("verify_audit")["problems"] == []
        entries = [(each["type"], each.get("kind")) for each in restored.audit()]
        assert entries.index(("CONTENT_READ", "backup")) < entries.index(("RESTORED", None))


def test_snapshots_never_miss_what_goes_round_between_files(tmp_path):
    paths, ending = [tmp_path / f"{name}.db" for name in "abc"], threading.Event()
    databases = [apsw.Connection(str(path)) for path in paths]
    for database in databases:
        database.set_busy_timeout(30_000)
        database.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF").fetchall()
        database.execute("CREATE TABLE turns (n); INSERT INTO turns VALUES (0)")

    def go_round():
        while not ending.wait(0.0001):
            for database in databases:
                database.execute("UPDATE turns SET n = n + 1")

    writer, seen = threading.Thread(target=go_round), set()
    writer.start()
    try:
        for attempt in range(30):
            turns = []
            for snapshot in at_one_instant(lambda: paths):
                copy = tmp_path / f"{attempt}-{snapshot.path.name}"
                with closing(snapshot):
                    list(snapshot.copy_to(copy))
                with closing(apsw.Connection(str(copy))) as database:
                    turns.append(database.execute("SELECT n FROM turns").get)
            assert turns[0] >= turns[1] >= turns[2] >= turns[0] - 1
            seen.add(turns[0])
    finally:
        ending.set()
        writer.join()
    assert len(seen) > 1


def test_a_backup_that_falls_behind_gives_up_and_the_feed_goes_on(engine, tmp_path):
    document = channel()
    engine.deploy(document)
    large = admission("1") + b"NTE|1||" + b"x" * 9_000_000 + b"\r"
    send(document, large)

    def write_meanwhile(stage, done, total):
        if done < total:
            assert send(document, large[:2_000_000]) == ["AA"]

    with pytest.raises(UnavailableError, match="--wal-limit"):
        take_backup(
            DataFolder(engine.data),
            tmp_path / "backup",
            with_key=True,
            wal_limit=1_000_000,
            report=write_meanwhile,
        )
    assert not (tmp_path / "backup").exists()
    assert send(document, admission("2")) == ["AA"]


def test_a_backup_is_private_and_holds_all_state_but_no_index_or_token(backup):
    manifest = json.loads((backup / "manifest.json").read_text())
    listed = {each["path"] for each in manifest["files"]}
    paths = list(backup.rglob("*"))
    assert manifest["format"] == 1
    assert listed | {"manifest.json"} == {
        each.relative_to(backup).as_posix() for each in paths if each.is_file()
    }
    assert {"audit.head", "messages/kept.db", "messages/bodies/1.bin"} <= listed
    assert not [each for each in listed if each.startswith(("search", "logs", "engine"))]
    assert [each for each in (backup, *paths) if each.stat().st_mode & 0o077] == []
    assert "is whole" in quayline("restore", backup, "--check").stdout


def flip_a_byte(backup):
    data = bytearray((backup / "messages/kept.db").read_bytes())
    data[-1] ^= 1
    (backup / "messages/kept.db").write_bytes(data)


def in_manifest(old, new):
    def change(backup):
        (backup / "manifest.json").write_text(
            (backup / "manifest.json").read_text().replace(old, new)
        )

    return change


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (flip_a_byte, "kept.db: the file is damaged"),
        (lambda backup: (backup / "audit.db").unlink(), "audit.db: the file is missing"),
        (lambda backup: (backup / "manifest.json").unlink(), "not a finished backup"),
        (in_manifest('"format": 1', '"format": 2'), "a newer release"),
        (in_manifest("audit.head", "../audit.head"), "manifest.json: the file is damaged"),
    ],
)
def test_a_spoilt_backup_is_refused_before_anything_is_written(backup, tmp_path, spoil, cause):
    spoil(shutil.copytree(backup, tmp_path / "spoilt"))
    assert cause in refusal(tmp_path / "spoilt", tmp_path / "data")
    assert not (tmp_path / "data").exists()


def test_nothing_is_ever_replaced(engine, backup):
    assert "not empty" in engine.cli("restore", backup, succeeds=False)
    assert "here already" in engine.cli("backup", backup, succeeds=False)
    assert "inside the engine's" in engine.cli("backup", engine.data / "copy", succeeds=False)
    assert (backup / "manifest.json").exists()


def test_a_backup_without_its_key_restores_only_with_that_key(engine, tmp_path):
    backup, data = tmp_path / "backup", tmp_path / "data"
    assert "cannot be restored without" in engine.cli("backup", backup, "--without-key")
    assert not (backup / "secret.key").exists()
    assert "--key-file" in refusal(backup, data)
    wrong = {"QUAYLINE_KEY": base64.urlsafe_b64encode(bytes(32)).decode()}
    assert "not the key" in refusal(backup, data, env=wrong)
    done = quayline("restore", backup, "--data", data, "--key-file", engine.data / "secret.key")
    assert done.returncode == 0, done.stderr
    assert "intact" in quayline("audit", "verify", "--data", data).stdout
