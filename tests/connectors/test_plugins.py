"""A third party adds the connector that the help page shows, through its entry point."""

import socket
import tempfile
import tomllib

import pytest

from tests.support.channels import channel, destination
from tests.support.engine import Engine, RefusedError, eventually
from tests.support.pages import blocks
from tests.support.peers import Sender


def install(folder):
    page = dict(blocks("connectors/adding-a-connector"))
    [(group, points)] = tomllib.loads(page["toml"])["project"]["entry-points"].items()
    (folder / "quayline_pager.py").write_text(page["python"])
    (record := folder / "quayline_pager-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: quayline-pager\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(f"[{group}]\npager = {points['pager']}\n")


def test_it_is_validated_retried_and_judged_like_a_built_in_one(tmp_path, monkeypatch):
    install(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    # A socket's path must be short, which pytest's folders are not.
    with Engine(tmp_path) as engine, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        with pytest.raises(RefusedError, match='did you mean "socketPath"'):
            engine.save(channel(destination({"type": "pager", "soketPath": "x"})))
        pager = {"type": "pager", "socketPath": f"{folder}/pager"}
        engine.deploy(document := channel(destination(pager), format="text"))
        with Sender(document) as sender:
            sender.send(b"one")
            sender.send(b"two")
        eventually(lambda: "paging service is away" in str(engine.status(document["id"])))
        with socket.create_server(pager["socketPath"], family=socket.AF_UNIX) as service:
            for expected, answer in ((b"one\n", b"OK\n"), (b"two\n", b"NO\n")):
                with service.accept()[0] as connection:
                    assert connection.recv(100) == expected
                    connection.sendall(answer)
        eventually(lambda: engine.errors(document["id"]), {("rejected", "out"): 1})
