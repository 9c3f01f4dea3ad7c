"""SQLite runs inside the engine, and is kept to its one file."""

import apsw
import pytest

from quayline.connections.base import AwayError, RefusedError
from quayline.connections.database.placeholders import from_script as sql
from tests.support.patience import once_in_time

pytestmark = pytest.mark.anyio


def make(path, value=1):
    connection = apsw.Connection(str(path))
    connection.execute("CREATE TABLE t (a); INSERT INTO t VALUES (?)", [value])
    connection.close()
    return {"url": f"sqlite://{path}"}


@pytest.mark.parametrize(
    "path", ["data/store.db", "link.db", "x/../data/store.db", "%64ata/store.db"]
)
async def test_a_url_cannot_reach_the_data_folder(open_client, tmp_path, data_folder, path):
    make(data_folder / "store.db")
    (tmp_path / "x").mkdir()
    (tmp_path / "link.db").symlink_to(data_folder / "store.db")
    with pytest.raises(AwayError, match="inside the engine's data folder"):
        await open_client({"url": f"sqlite://{tmp_path}/{path}"}).run(sql("SELECT * FROM t"))


@pytest.mark.parametrize("first", ["SELECT 1", "COMMIT"])
@pytest.mark.parametrize(
    "statement",
    [
        "ATTACH '{}/data/store.db' AS other",
        "ATTACH '{}/' || 'new.db' AS other",
        "VACUUM INTO '{}/new.db'",
        "PRAGMA temp_store_directory = '{}'",
        "PRAGMA Hard_Heap_Limit = 9000000000",
        "SELECT load_extension('{}/new')",
    ],
)
async def test_sql_cannot_leave_its_file(open_client, tmp_path, data_folder, first, statement):
    make(data_folder / "store.db")
    database = open_client(make(tmp_path / "own.db"))
    with pytest.raises(RefusedError):
        await database.run(sql(first), sql(statement.format(tmp_path)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "own.db"]


async def test_a_reader_that_fails_does_not_undo_the_commit(open_client, tmp_path):
    database = open_client(make(tmp_path / "own.db"))
    with pytest.raises(KeyError):
        await database.run_into(lambda it: it.rows[0]["b"], sql("UPDATE t SET a = 2 RETURNING a"))
    assert await database.run_into(lambda it: it.rows, sql("SELECT a FROM t")) == [{"a": 2}]


async def test_a_missing_file_is_an_outage_and_is_not_made(open_client, tmp_path):
    with pytest.raises(AwayError, match="make an empty file"):
        await open_client({"url": f"sqlite://{tmp_path}/typo.db"}).test()
    assert not (tmp_path / "typo.db").exists()


async def test_another_kind_of_file_is_named_as_such(open_client, tmp_path):
    (tmp_path / "codes.csv").write_text("a,b\n" * 100)
    with pytest.raises(AwayError, match="not an SQLite database"):
        await open_client({"url": f"sqlite://{tmp_path}/codes.csv"}).test()


async def test_a_file_moved_into_place_is_read_from_then_on(open_client, tmp_path):
    database = open_client(make(tmp_path / "own.db", "old"))
    assert (await database.run(sql("SELECT a FROM t"))).rows == [{"a": "old"}]
    make(tmp_path / "next.db", "new")
    (tmp_path / "next.db").replace(tmp_path / "own.db")
    assert (await database.run(sql("SELECT a FROM t"))).rows == [{"a": "new"}]


async def test_a_locked_file_is_an_outage(open_client, tmp_path):
    database = open_client(make(tmp_path / "own.db"), timeoutSeconds=0.2)
    other = apsw.Connection(str(tmp_path / "own.db"))
    other.execute("BEGIN EXCLUSIVE")
    with pytest.raises(AwayError):
        await database.run(sql("DELETE FROM t"))
    other.close()
    assert (await once_in_time(lambda: database.run(sql("SELECT a FROM t")))).rows == [{"a": 1}]
