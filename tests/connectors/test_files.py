import os
import time

import pytest

from tests.support.channels import channel, destination, mllp
from tests.support.engine import eventually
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


def files_in(folder):
    found = (file for file in folder.rglob("*") if file.is_file() and ".quayline" not in str(file))
    return sorted(str(file.relative_to(folder)) for file in found)


def reading(engine, receiver, path, **settings):
    document = channel(destination(mllp(receiver.port)), source=folder_source(path, **settings))
    engine.deploy(document)
    return document


def writing(engine, path, **settings):
    document = channel(destination({"type": "file", "path": str(path), **settings}))
    engine.deploy(document)
    return document


def test_files_are_split_read_oldest_first_and_archived_without_overwriting(
    engine, receiver, tmp_path
):
    (tmp_path / "archive").mkdir()
    (tmp_path / "archive" / "a.HL7").write_bytes(b"from last week")
    (tmp_path / "a.HL7").write_bytes(admission("3"))
    (tmp_path / "b.hl7").write_bytes((admission("1") + admission("2")).replace(b"\r", b"\r\n"))
    os.utime(tmp_path / "b.hl7", (1, 1))
    for ignored in ("c.txt", ".d.hl7"):
        (tmp_path / ignored).write_bytes(admission("no"))
    reading(engine, receiver, tmp_path / "*.hl7")
    receiver.gets("1", "2", "3")
    eventually(lambda: len(files_in(tmp_path / "archive")), 3)
    assert (tmp_path / "archive" / "a.HL7").read_bytes() == b"from last week"
    assert [name for name in files_in(tmp_path) if "/" not in name] == [".d.hl7", "c.txt"]


def test_a_file_that_is_still_being_written_is_left_alone(engine, receiver, tmp_path):
    reading(engine, receiver, tmp_path, settleSeconds=2, after="delete")
    with (tmp_path / "slow.hl7").open("wb", buffering=0) as file:
        for byte in admission("1"):
            file.write(bytes([byte]))
            time.sleep(0.02)
    eventually(lambda: receiver.messages, [admission("1")])
    eventually(lambda: files_in(tmp_path), [])


def test_two_readers_of_one_folder_take_each_file_once(engine, receiver, tmp_path):
    for _ in range(2):
        reading(engine, receiver, tmp_path)
    for number in range(60):
        (tmp_path / f"{number}.hl7").write_bytes(admission(number))
    eventually(lambda: len(files_in(tmp_path / "archive")), 60)
    eventually(lambda: sorted(map(int, receiver.ids)), list(range(60)))


def test_a_file_that_is_left_is_read_again_only_once_it_changes(own_engine, receiver, tmp_path):
    folder = tmp_path / "in"
    reading(own_engine, receiver, folder, after="leave")
    (folder / "a.hl7").write_bytes(admission("1"))
    receiver.gets("1")
    own_engine.stop()
    own_engine.start()
    (folder / "b.hl7").write_bytes(admission("2"))
    receiver.gets("1", "2")
    (folder / "a.hl7").write_bytes(admission("33"))
    receiver.gets("1", "2", "33")


def test_a_kill_in_the_middle_of_a_batch_file_neither_loses_nor_doubles(own_engine, tmp_path):
    document = channel(source=folder_source(tmp_path / "in"))
    own_engine.deploy(document)
    (tmp_path / "batch").write_bytes(b"".join(map(admission, range(60_000))))
    (tmp_path / "batch").rename(tmp_path / "in" / "batch.hl7")
    eventually(lambda: own_engine.status(document["id"])["received"])
    own_engine.kill()
    assert files_in(tmp_path / "in") == []
    own_engine.start()
    eventually(lambda: files_in(tmp_path / "in"), ["archive/batch.hl7"], seconds=120)
    query = "SELECT count(*), count(DISTINCT body) FROM messages"
    assert own_engine.stored(document["id"], query) == [(60_000, 60_000)]


def test_a_file_with_an_oversized_message_is_an_error_and_is_never_deleted(
    own_engine, receiver, tmp_path
):
    own_engine.set("limits.messageBytes", 2000)
    document = reading(own_engine, receiver, tmp_path / "in", after="delete")
    (tmp_path / "in" / "a.hl7").write_bytes(admission("1") + admission("2", "x" * 5000))
    eventually(lambda: files_in(tmp_path / "in"), ["unreadable/a.hl7"])
    receiver.gets("1")
    assert own_engine.errors(document["id"]) == {("limit", "source"): 1}


def test_a_folder_gets_one_file_for_each_message(engine, tmp_path):
    document = writing(engine, tmp_path / "out")
    send(document, admission("a"), admission("b"))
    eventually(lambda: files_in(tmp_path), [f"out/{document['id']}-{n}.hl7" for n in (1, 2)])
    assert (tmp_path / "out" / f"{document['id']}-2.hl7").read_bytes() == admission("b")


@pytest.mark.parametrize(("overwrite", "names"), [(False, ["7-2.hl7", "7.hl7"]), (True, ["7.hl7"])])
def test_nothing_is_overwritten_unless_asked(engine, tmp_path, overwrite, names):
    document = writing(engine, tmp_path / "{PID-3.1}.hl7", overwrite=overwrite)
    send(document, admission("a"), admission("b"))
    eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 2)
    assert files_in(tmp_path) == names
    assert (tmp_path / names[0]).read_bytes() == admission("b")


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
