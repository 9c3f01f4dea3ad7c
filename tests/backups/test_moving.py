"""An engine moves from SQLite into PostgreSQL, whole, and is then backed up with its tools."""

import subprocess
from contextlib import closing

import pytest

from quayline.backups.moving import move_to_postgres
from quayline.storage.database import StorageError
from quayline.storage.postgres import copying
from quayline.storage.postgres.session import Part
from quayline.storage.postgres.store import PostgresStore
from quayline.storage.sqlite import SqliteDatabase
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.databases import program
from tests.support.engine import Engine, eventually, quayline
from tests.support.hl7 import admission
from tests.support.peers import send
from tests.support.stores import data_folder

SCRIPT = """
    const name = message.getValue('MSH-10');
    if (name == 'bad') throw new Error('nul \\u0000 in it');
    channelCache.increment(name + '\\u0000');
    qie.setSharedCache(name, 2);
    qie.info(name);"""


def told(*arguments):
    done = quayline(*arguments)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def view(engine, channel_id):
    on = {"channelId": channel_id}
    calls = {"search_messages": on, "read_channel_cache": on, "read_channel_log": on}
    calls |= {"read_shared_cache": {}, "list_tokens": {}, "list_users": {}}
    seen = {name: engine.call(name, **arguments) for name, arguments in calls.items()}
    return seen, engine.status(channel_id)["queues"], engine.errors(channel_id)


def test_an_engine_moves_whole_even_after_an_interruption_and_goes_on(postgres, tmp_path, receiver):
    def interrupt(stage, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    url, document = (
        postgres.new_database(),
        channel(mapping(SCRIPT), destination(mllp(receiver.port))),
    )
    with Engine(tmp_path, database="") as old:
        move = ("move-to-postgresql", "--data", old.data, "--database")
        old.token()
        old.deploy(document)
        old.control(document["id"], "pause", "out")
        send(document, *map(admission, ["1", "bad", "2"]))
        waiting = {"inbound": 0, "outbound": 2, "error": 1}
        eventually(lambda: old.status(document["id"])["queues"], waiting)
        before, audited = view(old, document["id"]), old.audit()
        assert "an engine is running" in told(*move, url)
    with pytest.raises(KeyboardInterrupt):
        move_to_postgres(data_folder(old.data, url), interrupt)
    assert "move-to-postgresql" in told("serve", "--data", old.data, "--database", url)
    assert "is not finished" in told("serve", "--data", tmp_path / "new", "--database", url)
    assert "and compared" in quayline(*move, url).stdout
    assert "data is in postgresql://127.0.0.1" in told("serve", "--data", old.data)
    assert "data is in postgresql://127.0.0.1" in told(*move, postgres.new_database())
    assert "pg_dump" in told("backup", tmp_path / "backup", "--data", old.data)

    # What the manual says to do in place of a backup.
    restored = postgres.new_database()
    dump = subprocess.run([program("pg_dump"), "-Fc", url], capture_output=True, check=True)
    subprocess.run([program("pg_restore"), "-d", restored], input=dump.stdout, check=True)

    with Engine(tmp_path, database=restored) as new:
        assert view(new, document["id"]) == before
        assert new.audit()[: len(audited)] == audited
        assert new.call("verify_audit")["problems"] == []
        new.control(document["id"], "resume", "out")
        assert send(document, admission("bad"), admission("3")) == ["AA", "AA"]
        receiver.gets("1", "2", "3")
        assert new.errors(document["id"]) == {("script", "map"): 2}


def test_a_database_that_an_engine_uses_is_not_moved_into(postgres, tmp_path):
    SqliteDatabase(tmp_path / "configuration.db", "configuration", sync_each_commit=False).close()
    with closing(PostgresStore(url := postgres.new_database())) as store:
        store.open("configuration").run("INSERT INTO zones VALUES ('kept')")
        refusal = told("move-to-postgresql", "--data", tmp_path, "--database", url)
        assert "an engine uses this database" in refusal
        assert store.open("configuration").one("SELECT count(*) FROM zones") == 2


def test_a_copy_that_differs_in_one_value_is_found_out(postgres, tmp_path):
    part = Part.of("configuration")
    with (
        closing(SqliteDatabase(tmp_path / "own.db", part.kind, sync_each_commit=False)) as source,
        closing(PostgresStore(postgres.new_database())) as store,
        store.connect() as target,
    ):
        schema = store.open(part.kind)
        list(copying.copy(source, target, part))
        assert copying.compare(source, target, part) == 2
        schema.run("UPDATE users SET administrator = 0")
        with pytest.raises(StorageError, match="users: the copy differs"):
            copying.compare(source, target, part)
