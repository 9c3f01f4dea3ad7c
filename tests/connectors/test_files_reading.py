"""The poller on each file system."""

import asyncio
import io
import json
import os
import time
from dataclasses import fields
from pathlib import Path

import pytest
import smbclient

from quayline.connectors import CONNECTORS
from quayline.connectors.files.base import Version
from quayline.connectors.files.sightings import Sightings
from quayline.declarations import camel_case
from quayline.formats.hl7 import Hl7
from quayline.validation import validate
from tests.support import folders
from tests.support.engine import eventually
from tests.support.folders import at, files_in, names_in
from tests.support.hl7 import admission
from tests.support.pages import blocks


@pytest.fixture
def reading(engine, receiver):
    """Gives the id of a channel that polls until the test ends."""
    ids = []

    def deploy(source, **keys):
        ids.append(folders.reading(engine, receiver, source, **keys)["id"])
        return ids[-1]

    yield deploy
    for each in ids:
        engine.control(each, "stop")


def test_files_are_split_read_oldest_first_and_archived_without_overwriting(
    file_server, reading, receiver
):
    folder = file_server.new_folder()
    archive = file_server.new_folder(f"{folder.name}/archive")
    file_server.put(archive / "a.HL7", b"from last week")
    file_server.put(folder / "a.HL7", admission("3"))
    file_server.put(folder / "b é;.hl7", (admission("1") + admission("2")).replace(b"\r", b"\r\n"))
    os.utime(folder / "b é;.hl7", (1e9, 1e9))
    for ignored in ("c.txt", ".d.hl7"):
        file_server.put(folder / ignored, admission("no"))
    file_server.new_folder(f"{folder.name}/e.hl7")
    reading(at(file_server, folder / "*.hl7"))
    receiver.gets("1", "2", "3")
    eventually(lambda: names_in(folder), [".d.hl7", "archive", "c.txt", "e.hl7"])
    assert len(files_in(archive)) == 3
    assert (archive / "a.HL7").read_bytes() == b"from last week"


def test_two_readers_of_one_folder_take_each_file_once(file_server, reading, receiver):
    """The field fault file-duplicate-pickup."""
    folder = file_server.new_folder()
    for _ in range(2):
        reading(at(file_server, folder))
    for number in range(40):
        file_server.put(folder / f"{number}.hl7", admission(number))
    eventually(lambda: len(files_in(folder / "archive")), 40)
    eventually(lambda: sorted(map(int, receiver.ids)), list(range(40)))


def test_an_archive_with_its_own_account_gets_a_copy(remote_server, reading, receiver):
    folder = remote_server.new_folder()
    archive = getattr(remote_server, "vault", None) or remote_server.new_folder()
    path = "/vault" if remote_server.scheme == "share" else remote_server.path_of(archive)
    account = {"username": "archivist", "password": remote_server.password}
    remote_server.put(folder / "a.hl7", admission("1"))
    reading(at(remote_server, folder, archive={"path": path + "/{SYSTEM_DATE[yyyy]}", **account}))
    receiver.gets("1")
    eventually(lambda: names_in(folder), [])
    assert (archive / time.strftime("%Y") / "a.hl7").read_bytes() == admission("1")


def test_an_archive_that_fails_keeps_the_file_and_reads_it_once(engine, openssh, reading, receiver):
    folder = openssh.new_folder()
    archive = openssh.new_folder(f"{folder.name}/archive")
    archive.chmod(0o500)
    feed = reading(at(openssh, folder))
    for number in (1, 2):
        openssh.put(folder / f"{number}.hl7", admission(number))
        eventually(lambda number=number: len(receiver.ids), number)
    denied = "cannot put a file away: permission denied"
    eventually(lambda: denied in engine.status(feed).get("fault", ""))
    archive.chmod(0o700)
    eventually(lambda: files_in(folder), ["archive/1.hl7", "archive/2.hl7"])
    assert receiver.ids == ["1", "2"]


def test_an_ftp_server_without_mlsd_is_read_too(ftp_server, reading, receiver):
    folder = ftp_server.new_folder()
    ftp_server.new_folder(f"{folder.name}/archive")
    ftp_server.put(folder / "a b.hl7", admission("1"))
    reading(at(ftp_server, folder, port=ftp_server.plain_port, tls=None))
    receiver.gets("1")
    eventually(lambda: files_in(folder), ["archive/a b.hl7"])


def test_a_file_that_is_open_for_writing_on_a_share_waits(engine, samba, reading, receiver):
    folder, connections = samba.new_folder(), {}
    account = {"username": samba.username, "password": samba.password, "port": samba.port}
    path = rf"\\127.0.0.1\files\{folder.name}\a.hl7"
    options = {"buffering": 0, "share_access": "rwd", "connection_cache": connections}
    with smbclient.open_file(path, "wb", **account, **options) as file:
        file.write(admission("1")[:80])
        feed = reading(at(samba, folder))
        eventually(lambda: "busy" in engine.status(feed).get("fault", ""))
        file.write(admission("1")[80:])
    smbclient.reset_connection_cache(connection_cache=connections)
    eventually(lambda: receiver.messages, [admission("1")])


def test_a_poll_that_comes_seldom_does_not_leave_files_for_the_next(reading, receiver, tmp_path):
    (tmp_path / "a.hl7").write_bytes(admission("1"))
    reading({"type": "file", "path": str(tmp_path), "pollSeconds": 3600})
    receiver.gets("1")


def test_a_password_in_a_path_is_stored_nowhere(engine, reading, receiver, tmp_path):
    engine.save({"kind": "variable", "id": "drop", "type": "password", "value": "hunter2"})
    (tmp_path / "xhunter2").mkdir()
    (tmp_path / "xhunter2" / "a.hl7").write_bytes(admission("1"))
    feed = reading({"type": "file", "path": f"{tmp_path}/x{{v-pass:drop}}/*.hl7"})
    receiver.gets("1")
    stored = b"".join(each.read_bytes() for each in engine.data.glob(f"messages/{feed}.db*"))
    assert json.dumps(f"{tmp_path}/x<withheld>").encode() in stored
    assert b"hunter2" not in stored + engine.log.encode()


def test_a_file_claimed_before_the_path_moved_on_is_finished(engine, reading, receiver, tmp_path):
    (tmp_path / "monday").mkdir()
    (tmp_path / "monday" / "archive").write_text("in the way")
    (tmp_path / "monday" / "a.hl7").write_bytes(admission("1"))
    feed = reading({"type": "file", "path": f"{tmp_path}/monday/*.hl7"})
    eventually(lambda: engine.status(feed).get("fault"))
    reading({"type": "file", "path": f"{tmp_path}/tuesday/*.hl7"}, id=feed)
    (tmp_path / "monday" / "archive").unlink()
    eventually(lambda: files_in(tmp_path), ["monday/archive/a.hl7"])
    receiver.gets("1")


def test_a_file_that_a_listing_missed_is_not_overtaken(monkeypatch):
    clock, sightings = [0.0], Sightings(2, by_time=True)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def look(*names):
        listing = dict.fromkeys(names, Version(1, 1))
        sightings.note(clock[0], listing)
        clock[0] += 1
        return [name for name, _ in sightings.ready(listing)]

    assert [look("10"), look("9", "10"), look("9", "10")] == [[], [], []]
    assert look("1", "9", "10") == ["9", "10"]


class Recording:
    """An inbox that keeps what it is given, and calls `on_store` first."""

    channel_id, split = "feed", Hl7().split

    def __init__(self, on_store=lambda: None):
        self.services, self.data_folder = self, Path(__file__).parent
        self.messages, self.commits, self._on_store = [], 0, on_store

    async def resolver(self, tags):
        return None

    async def bookmarks(self):
        return {}

    async def store(self, *_):
        pass

    async def store_together(self, lots):
        self._on_store()
        self.messages += [message for lot in lots for message in lot.messages]
        self.commits += 1

    def report(self, fault):
        assert fault is None

    def read_until(self, folder, is_done, **settings):
        async def run():
            given = {"type": "file", "path": str(folder), "pollSeconds": 0.05, **settings}
            source = validate(CONNECTORS[given["type"]].source, given).open(self)
            await source.start()
            await asyncio.to_thread(eventually, is_done)
            await source.stop()

        asyncio.run(run())


def test_many_files_share_each_sync(tmp_path, monkeypatch):
    inbox, syncs, messages = Recording(), [], [admission(number) for number in range(1000)]
    monkeypatch.setattr(os, "fsync", syncs.append)
    for number, message in enumerate(messages):
        (tmp_path / f"{number}.hl7").write_bytes(message)
    inbox.read_until(tmp_path, lambda: names_in(tmp_path) == ["archive"], settleSeconds=0)
    assert inbox.messages == messages
    assert 0 < len(syncs) + inbox.commits < 100


def after_each_look(monkeypatch, act):
    """A writer that kept its own time would look finished whenever it stalled."""
    note = Sightings.note
    monkeypatch.setattr(Sightings, "note", lambda *seen: (note(*seen), act()))


def test_a_file_that_is_still_being_written_is_left_alone(file_server, monkeypatch):
    """The field fault file-half-written."""
    folder, inbox, unwritten = file_server.new_folder(), Recording(), io.BytesIO(admission("1"))
    file_server.put(folder / "slow.hl7", b"")
    settings = at(file_server, folder, settleSeconds=0.1, after="delete")
    with (folder / "slow.hl7").open("ab", buffering=0) as file:
        after_each_look(monkeypatch, lambda: file.write(unwritten.read(12)))
        inbox.read_until(folder, lambda: names_in(folder) == [], **settings)
    assert inbox.messages == [admission("1")]


def test_a_file_that_is_rewritten_after_the_look_has_to_settle_again(tmp_path, monkeypatch):
    (path := tmp_path / "a.hl7").write_bytes(admission("1"))
    half, rest = io.BytesIO(b"NTE|half"), io.BytesIO(b" and whole\r")
    with path.open("ab", buffering=0) as file:
        inbox = Recording(lambda: file.write(half.read()))  # just before the claim
        after_each_look(monkeypatch, lambda: path.exists() or file.write(rest.read()))
        inbox.read_until(tmp_path, lambda: inbox.messages, settleSeconds=0.1)
    assert inbox.messages == [admission("1") + b"NTE|half and whole\r"]


@pytest.mark.parametrize("name", ["file", "ftp", "sftp", "share"])
def test_the_help_page_has_every_key(name):
    rows = [row for kind, row in blocks("connectors/files") if kind == "row"]
    declared = fields(CONNECTORS[name].source) + fields(CONNECTORS[name].destination)
    assert {camel_case(each.name) for each in declared} <= {row.get("Key") for row in rows}
