"""Local folders, through an engine that is stopped, killed and given bad input."""

from tests.support.channels import channel, destination, mllp
from tests.support.disks import files_limited
from tests.support.engine import eventually
from tests.support.folders import files_in
from tests.support.hl7 import admission
from tests.support.peers import send


def folder_source(path, **settings):
    return {
        "type": "file",
        "path": str(path),
        "pollSeconds": 0.05,
        "settleSeconds": 0.1,
        **settings,
    }


def reading(engine, receiver, path, **settings):
    document = channel(destination(mllp(receiver.port)), source=folder_source(path, **settings))
    engine.deploy(document)
    return document


def writing(engine, path, **settings):
    document = channel(destination({"type": "file", "path": str(path), **settings}))
    engine.deploy(document)
    return document


def test_a_file_that_is_left_is_read_again_only_once_it_changes(engine, receiver, tmp_path):
    folder = tmp_path / "in"
    reading(engine, receiver, folder, after="leave")
    (folder / "a.hl7").write_bytes(admission("1"))
    receiver.gets("1")
    engine.stop()
    engine.start()
    (folder / "b.hl7").write_bytes(admission("2"))
    receiver.gets("1", "2")
    (folder / "a.hl7").write_bytes(admission("33"))
    receiver.gets("1", "2", "33")


def test_a_kill_in_the_middle_of_a_batch_file_neither_loses_nor_doubles(own_engine, tmp_path):
    document = channel(source=folder_source(tmp_path / "in"))
    own_engine.deploy(document)
    (tmp_path / "batch").write_bytes(b"".join(map(admission, range(30_000))))
    with files_limited(own_engine, 3_000_000):  # so that it cannot finish before a late kill
        (tmp_path / "batch").rename(tmp_path / "in" / "batch.hl7")
        eventually(lambda: own_engine.status(document["id"])["received"])
        own_engine.kill()
    assert files_in(tmp_path / "in") == []
    own_engine.start()
    eventually(lambda: files_in(tmp_path / "in"), ["archive/batch.hl7"], seconds=120)
    query = "SELECT count(*), count(DISTINCT body) FROM messages"
    assert own_engine.stored(document["id"], query) == [(30_000, 30_000)]


def test_a_file_with_an_oversized_message_is_an_error_and_is_never_deleted(
    own_engine, receiver, tmp_path
):
    own_engine.set("limits.messageBytes", 2000)
    document = reading(own_engine, receiver, tmp_path / "in", after="delete")
    (tmp_path / "in" / "a.hl7").write_bytes(admission("1") + admission("2", "x" * 5000))
    eventually(lambda: files_in(tmp_path / "in"), ["unreadable/a.hl7"])
    receiver.gets("1")
    assert own_engine.errors(document["id"]) == {("limit", "source"): 1}


def test_a_name_taken_from_a_message_stays_inside_its_folder(engine, tmp_path):
    document = writing(engine, tmp_path / "out" / "{PID-5.1}" / "{s[raw]:MSH-10}.hl7")
    names = [("a", "../../up"), ("b", ".."), ("../../c", "x"), ("d" * 300, "x"), ("", "")]
    send(document, *(admission(name, family) for name, family in names))
    eventually(lambda: files_in(tmp_path), ["out/_./b.hl7", "out/_._.._up/a.hl7", "out/_.hl7"])
    assert engine.errors(document["id"]) == {("value", "out"): 2}


def test_a_folder_that_goes_away_holds_the_queue_until_it_is_back(engine, tmp_path):
    document = writing(engine, tmp_path / "mounted")
    (tmp_path / "mounted").rmdir()
    send(document, admission("1"))
    eventually(
        lambda: "no such file" in engine.status(document["id"])["destinations"][0].get("reason", "")
    )
    (tmp_path / "mounted").mkdir()
    eventually(lambda: len(files_in(tmp_path)), 1)
