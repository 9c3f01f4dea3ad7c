"""The writer on each file system, and what becomes of it when a server fails."""

import asyncio
import os
import random
import re
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.connections.base import AwayError
from quayline.connectors.base import Delivered, Transient
from quayline.connectors.files.local import LocalFiles
from quayline.connectors.files.paths import tagged_path
from quayline.errors import InvalidError
from tests.support.engine import eventually
from tests.support.file_servers import Samba
from tests.support.folders import at, files_in, names_in, outgoing, write, writer_for
from tests.support.wire import Wire


def test_a_folder_gets_one_whole_file_for_each_message(file_server):
    folder, large = file_server.new_folder(), random.Random(1).randbytes(2_500_000)
    write(at(file_server, folder), outgoing(1, b"a\r\n"), outgoing(2, large, "binary"))
    assert names_in(folder) == ["feed-1.hl7", "feed-2.bin"]
    assert [each.read_bytes() for each in sorted(folder.iterdir())] == [b"a\r\n", large]


@pytest.mark.parametrize("overwrite", [False, True])
def test_nothing_is_overwritten_unless_asked(file_server, overwrite):
    folder = file_server.new_folder()
    settings = at(file_server, folder / "{x}/Zoë [1].hl7", overwrite=overwrite)
    write(settings, *(outgoing(number, b"%d" % number, x="new") for number in (1, 2)))
    found = {each.name: each.read_bytes() for each in (folder / "new").iterdir()}
    kept = {"Zoë [1].hl7": b"1", "Zoë [1]-2.hl7": b"2"}
    assert found == ({"Zoë [1].hl7": b"2"} if overwrite else kept)


def test_lanes_that_want_the_same_name_overwrite_nothing(file_server):
    folder = file_server.new_folder()

    async def lane(first):
        writer = writer_for(at(file_server, folder / "{x}.hl7"))
        for name in range(5):
            message = outgoing(first + name, b"%d" % (first + name), x=str(name))
            assert await writer.send(message) == Delivered()
        await writer.close()

    async def lanes():
        await asyncio.gather(*map(lane, (0, 5, 10)))

    asyncio.run(lanes())
    assert sorted(int(each.read_bytes()) for each in folder.iterdir()) == list(range(15))


def test_a_missing_folder_is_waited_for_and_not_made(file_server):
    folder = file_server.files / "unmounted"
    [result] = write(at(file_server, folder / "{x}/a.hl7"), outgoing(1, b"a", x="y"))
    assert result == Transient("cannot write to the folder: no such file or directory")
    assert not folder.exists()


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", " ", "a", "\r\n", "\0"])).map("".join))
def test_no_value_leads_out_of_the_fixed_folder(value):
    for text in ("/out/{x}/f", "/out/{s[raw]:x}", "/out/.{x}/f", "/out/{x}{x}/f"):
        try:
            path = tagged_path(text).filled(lambda _: value)
        except InvalidError:
            continue
        assert path.startswith("/out/")
        assert ".." not in [name.rstrip() for name in path.replace("\\", "/").split("/")]
        assert path.isprintable()


def test_a_reader_never_sees_half_a_file(local_files, monkeypatch):
    """The field fault file-half-written, on the way out."""
    folder, seen = local_files.new_folder(), []
    monkeypatch.setattr(os, "fdatasync", lambda _: seen.append(files_in(folder)))
    write(at(local_files, folder), outgoing(1, b"a"))
    assert (seen, files_in(folder)) == ([[]], ["feed-1.hl7"])


def test_wherever_a_connection_breaks_the_retry_delivers_and_leaves_no_stump(remote_server):
    folder, wire = remote_server.new_folder(), Wire(remote_server.port)
    cuts = random.Random(5).sample(range(1, 600 if remote_server.scheme == "ftp" else 3000), 5)

    async def run():
        writer = writer_for(at(remote_server, folder, port=wire.port))
        for number, cut in enumerate([1500, *cuts]):
            wire.cut(after=cut)
            with pytest.raises(AwayError):  # noqa: PT012
                while True:
                    await writer.send(outgoing(number, b"x" * 1000))
            wire.mend()
            assert await writer.send(outgoing(number, b"x" * 1000)) == Delivered()
        await writer.close()

    asyncio.run(run())
    wire.close()
    assert {each.read_bytes() for each in folder.iterdir()} == {b"x" * 1000}
    assert len(files_in(folder)) == len(names_in(folder)) >= 6
    eventually(lambda: [each for each in threading.enumerate() if each.name == "connection"], [])


def test_a_dead_mount_times_out_holds_one_thread_and_never_finishes_late(local_files, monkeypatch):
    folder, back, stuck = local_files.new_folder(), threading.Event(), []
    monkeypatch.setattr(LocalFiles, "is_folder", lambda *_: stuck.append(1) or back.wait())

    async def run():
        writer = writer_for(at(local_files, folder, timeoutSeconds=0.2))
        for number in (1, 2, 3):
            with pytest.raises(AwayError, match="timed out"):
                await writer.send(outgoing(number, b"a"))
        assert len(stuck) == 1
        back.set()
        await asyncio.sleep(0.5)
        await writer.close()

    asyncio.run(run())
    assert names_in(folder) == []


def test_ftps_may_be_implicit(ftp_server):
    folder = ftp_server.new_folder()
    write(at(ftp_server, folder, port=ftp_server.implicit_port, security="tls"), outgoing(1, b"a"))
    assert files_in(folder) == ["feed-1.hl7"]


def test_ftps_never_falls_back_to_plain_text(ftp_server):
    with pytest.raises(AwayError, match="does not offer TLS"):
        write(at(ftp_server, ftp_server.files, port=ftp_server.plain_port), outgoing(1, b"a"))


def test_any_of_a_servers_keys_may_be_pinned_and_ours_may_be_encrypted(openssh):
    folder = openssh.new_folder()
    key = {"privateKey": (openssh.folder / "client").read_text(), "password": None}
    settings = at(openssh, folder, privateKeyPassword="open sesame", **key)
    pins = openssh.fingerprint("ecdsa"), (openssh.folder / "ed25519.pub").read_text()
    for number, pin in enumerate(pins):
        write(settings | {"hostKey": pin}, outgoing(number, b"a"))
    assert len(files_in(folder)) == 2


def test_a_share_takes_a_unc_path_and_encrypts(samba):
    folder, wire, passed = samba.new_folder(), Wire(samba.port), bytearray()
    wire._let_through = lambda _link, _speaker, data: passed.extend(data) or data
    path = rf"\\127.0.0.1\files\{folder.name}" + r"\{x}.hl7"
    write(samba.settings | {"path": path, "port": wire.port}, outgoing(1, b"Okafor", x="a"))
    wire.close()
    assert files_in(folder) == ["a.hl7"]
    assert b"SMB" in passed
    assert b"Okafor" not in passed


def test_a_share_that_cannot_encrypt_must_sign_its_answers():
    def without_signature(_link, _speaker, data):
        """One read may hold an interim answer to a write, and then the final one."""
        changed = bytearray(data)
        for header in re.finditer(rb"\xfeSMB.{8}\x09\x00", data, re.DOTALL):
            if (flags := data[header.start() + 16]) & 1:
                changed[header.start() + 16] = flags & ~8
        return bytes(changed)

    with type("Plain", (Samba,), {"encryption": "off"})() as server:
        wire = Wire(server.port)
        settings = at(server, server.files, port=wire.port)
        assert write(settings, outgoing(1, b"a")) == [Delivered()]
        wire._let_through = without_signature
        with pytest.raises(AwayError):
            write(settings, outgoing(2, b"a"))
        wire.close()
        assert files_in(server.files) == ["feed-1.hl7"]
