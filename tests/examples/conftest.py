"""Runs the examples as their pages say to, and reads what comes out."""

import re
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from quayline.documents.yaml_files import read_documents
from tests.support.engine import Engine, eventually
from tests.support.folders import QUICK
from tests.support.peers import Sender
from tests.support.shared import ROOT


class Example:
    def __init__(self, engine, name):
        self.engine, self.name, self.folder = engine, name, ROOT / "examples" / name
        self.scratch = engine.folder

    def deploy(self, values):
        for name, value in values.items():
            self.engine.call("set_variable", id=name, value=str(value))
        self.engine.cli("apply", self.folder, "--deploy")
        [channel] = read_documents(self.file("channel.yaml"))
        if channel["source"]["connector"]["type"] == "file":  # the demo's test keeps its pace
            channel["source"]["connector"] |= QUICK
            self.engine.deploy(channel)
        return self

    def use_database(self, database):
        """Gives the connection a server's user, and the database the example's tables."""
        [connection] = read_documents(self.file("connection.yaml"))
        variable = connection["url"].removeprefix("{v:").removesuffix("}")
        self.engine.save(connection | database.settings | {"url": connection["url"]})
        self.engine.call("set_variable", id=variable, value=database.settings["url"])
        schema = self.file("schema.sql").decode()
        for table in reversed(re.findall(r"CREATE TABLE (\w+)", schema)):
            database.sql(f"DROP TABLE IF EXISTS {table}")
        for statement in schema.split(";")[:-1]:
            database.sql(statement)

    def file(self, name):
        return (self.folder / name).read_bytes()

    def sample(self, name):
        [channel] = read_documents(self.file("channel.yaml"))
        return {each["id"]: each["body"] for each in channel["samples"]}[name].encode()

    def send(self, port, message):
        with Sender({"source": {"connector": {"port": port}}}) as sender:
            reply = sender.send(message.replace(b"\n", b"\r"))
        self.settle()
        return reply.decode()

    def drop(self, folder, content, name="dropped.csv"):
        (whole := self.scratch / name).write_bytes(content)
        whole.rename(folder / name)
        eventually(lambda: [each.name for each in folder.iterdir()], ["archive"])
        self.settle()

    def settle(self, channel_id=None):
        waiting = "SELECT 1 FROM inbound UNION SELECT 1 FROM spawned UNION SELECT 1 FROM outbound"
        eventually(lambda: self.engine.stored(channel_id or self.name, waiting), [])

    def last_error(self):
        query = "SELECT node, text FROM errors ORDER BY id DESC LIMIT 1"
        return self.engine.stored(self.name, query)[0]

    @staticmethod
    def take(folder):
        """The files that are there by name, which are then removed."""
        files = {file.name: file.read_bytes().decode() for file in sorted(folder.glob("[!.]*"))}
        for name in files:
            (folder / name).unlink()
        return files


class Sqlite:
    def __init__(self, file: Path):
        self.file, self.settings = file, {"url": f"sqlite://{file}"}

    def sql(self, statement):
        with closing(apsw.Connection(str(self.file))) as database:
            database.set_busy_timeout(5000)
            return database.execute(statement).fetchall()


@pytest.fixture(scope="session")
def example_named(tmp_path_factory):
    """All share one engine, as they must be able to."""
    with Engine(tmp_path_factory.mktemp("examples")) as engine:
        yield lambda name: Example(engine, name)


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return Sqlite(tmp_path / "example.db")
    return request.getfixturevalue(request.param)
