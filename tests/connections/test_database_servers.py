"""Signing in to PostgreSQL and MariaDB, their types, and the ways in which they go away."""

import asyncio
import socket
import sys
import threading
import uuid
from contextlib import closing

import pytest

from quayline.connections.base import AwayError, RefusedError
from quayline.connections.database.client import POOL_SIZE
from quayline.connections.database.placeholders import from_script as sql
from quayline.errors import LimitError
from tests.support.certificates import Authority
from tests.support.engine import eventually, free_port
from tests.support.patience import once_in_time

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"),
]

ONE = sql("SELECT 1 AS a")


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    server = request.getfixturevalue(request.param)
    yield server
    server.start()


def either(server, for_postgres, for_mariadb):
    return for_postgres if server.scheme == "postgresql" else for_mariadb


def sleep(server, seconds):
    return sql(f"SELECT {either(server, 'pg_sleep', 'sleep')}({seconds})")


async def session_id(server, database, *first):
    query = sql(f"SELECT {either(server, 'pg_backend_pid', 'connection_id')}() AS id")
    return (await database.run(*first, query)).rows[0]["id"]


async def away(call):
    with pytest.raises(AwayError) as caught:
        await call
    assert caught.value.remedy
    return caught.value.stage, caught.value.cause


async def test_decimals_keep_their_spelling_and_times_are_iso_8601(server, open_client):
    stamp, double = either(server, ("TIMESTAMP", "FLOAT8"), ("DATETIME", "DOUBLE"))
    query = f"""SELECT CAST(? AS DECIMAL(30, 2)) AS a, 0.00000010 AS b, CAST(? AS {stamp}) AS c,
        CAST('03:04:05' AS TIME) AS d, CAST(? AS {double}) AS e, 9007199254740993 AS f"""
    values = ["12345678901234567890.10", "2027-01-02T03:04:05", 1.5]
    [row] = (await open_client(server.settings).run(sql(query, values))).rows
    assert list(row.values()) == [values[0], "0.00000010", values[1], "03:04:05", 1.5, 2**53 + 1]


async def test_postgresql_types_of_its_own_come_as_text(postgres, open_client):
    query = """SELECT '2027-01-02 03:04:05+01'::timestamptz AS a, '{"n": 1.10}'::json AS b,
        :flag AS c, 'NaN'::float8 AS d, interval '1 day' AS e, :map::jsonb ? 'k' AS f"""
    found = await open_client(postgres.settings).run(
        sql("SET LOCAL TIME ZONE 'UTC'"), sql(query, {"flag": True, "map": {"k": 1}})
    )
    expected = ["2027-01-02T02:04:05+00:00", '{"n": 1.10}', True, "NaN", "P1D", True]
    assert list(found.rows[0].values()) == expected


async def test_a_mariadb_parameter_takes_its_columns_collation(mariadb, open_client):
    mariadb.sql("CREATE TABLE collated (a TEXT COLLATE utf8mb4_unicode_ci, b TEXT CHARSET latin1)")
    mariadb.sql("INSERT INTO collated VALUES ('Zoë', 'Zoë')")
    query = sql("SELECT b FROM collated WHERE a = ? AND b = ?", ["zoë", "Zoë"])
    assert (await open_client(mariadb.settings).run(query)).rows == [{"b": "Zoë"}]


async def test_a_mariadb_procedure_gives_its_first_result(mariadb, open_client):
    mariadb.sql("CREATE PROCEDURE twice(n INT) BEGIN SELECT n * 2 AS a; SELECT 0; END")
    database = open_client(mariadb.settings)
    for number in (1, 2):
        assert (await database.run(sql("CALL twice(?)", [number]))).rows == [{"a": number * 2}]


async def test_a_value_past_mariadbs_packet_limit_is_no_outage(mariadb, open_client):
    with pytest.raises(LimitError, match="max_allowed_packet"):
        await open_client(mariadb.settings).run(sql("SELECT length(?)", ["x" * 17_000_000]))


async def test_mariadb_cannot_ask_for_the_engines_files(mariadb, open_client, data_folder):
    (data_folder / "key").write_text("top secret")
    mariadb.sql("CREATE TABLE loaded (a TEXT)")
    with pytest.raises(RefusedError):
        await open_client(mariadb.settings).run(
            sql(f"LOAD DATA LOCAL INFILE '{data_folder}/key' INTO TABLE loaded")
        )
    assert mariadb.sql("SELECT * FROM loaded") == []


async def test_a_data_error_is_refused_without_the_password(postgres, open_client):
    with pytest.raises(RefusedError) as caught:
        await open_client(postgres.settings).run(sql("SELECT ?::int", [postgres.password]))
    assert caught.value.sql_state == "22P02"
    assert caught.value.text.endswith('"<withheld>"')


async def test_each_failure_to_sign_in_has_its_own_words(server, open_client):
    def attempt(**changes):
        return away(open_client(server.settings | changes).test())

    refused = "the database refused the user name or password"
    assert await attempt(password="wrong") == ("signIn", refused)
    assert await attempt(password=None) == ("settings", "no password is saved")
    missing = "the database does not exist, or is closed to this user"
    assert await attempt(url=f"{server.url}2") == ("signIn", missing)
    closed = f"{server.scheme}://127.0.0.1:{free_port()}/clinic"
    assert await attempt(url=closed) == ("connect", "cannot connect: connection refused")


async def test_too_many_connections_is_an_outage(server, open_client):
    server.sql(
        either(
            server,
            "CREATE USER few PASSWORD 'pw' CONNECTION LIMIT 1",
            "GRANT SELECT ON clinic.* TO few IDENTIFIED BY 'pw' WITH MAX_USER_CONNECTIONS 1",
        )
    )
    settings = server.settings | {"username": "few", "password": "pw"}
    await open_client(settings).run(ONE)
    stage, cause = await away(open_client(settings).run(ONE))
    assert (stage, cause) == ("signIn", "the database has too many connections")


async def test_tls_is_verified(server, open_client):
    trusted = {"ca": server.authority.certificate}
    database = open_client(server.settings, tls=trusted, limit=2000)
    query = either(
        server,
        "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        "SHOW STATUS LIKE 'Ssl_version'",
    )
    assert "TLSv1.3" in (await database.run(sql(query))).rows[0].values()
    with pytest.raises(LimitError):
        await database.run(sql("SELECT repeat('x', 9000000)"))
    untrusted = "tls", "the server's certificate is not trusted"
    for changes in ({"tls": {"ca": Authority("Other").certificate}}, {"tls": {}}):
        assert await away(open_client(server.settings | changes).test()) == untrusted
    by_name = open_client(
        server.settings, url=server.url.replace("127.0.0.1", "localhost"), tls=trusted
    )
    assert await away(by_name.test()) == ("tls", "the server's certificate is for another host")
    await open_client(server.settings, tls={"verify": False}).test()


async def test_a_server_without_tls_is_never_told_the_password(postgres, open_client):
    heard = []

    async def decline(reader, writer):
        heard.append(await reader.readexactly(8))
        writer.write(b"N")
        heard.append(await reader.read())
        writer.close()

    async with await asyncio.start_server(decline, "127.0.0.1") as plain:
        url = f"postgresql://127.0.0.1:{plain.sockets[0].getsockname()[1]}/a?sslmode=require"
        failure = await away(open_client(postgres.settings, url=url).test())
        await asyncio.to_thread(eventually, lambda: len(heard), 2)
    assert failure == ("tls", "the database does not offer TLS")
    assert heard == [bytes.fromhex("0000000804d2162f"), b""]


async def test_a_deadlock_is_worth_another_try(server, open_client):
    table = f"t{uuid.uuid4().hex}"
    server.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, n INT)")
    server.sql(f"INSERT INTO {table} VALUES (1, 0), (2, 0), (3, 0)")
    database = open_client(server.settings)
    one, two = (sql(f"UPDATE {table} SET n = n + 1 WHERE id = {each}") for each in (1, 2))
    sharing = either(server, "FOR SHARE", "LOCK IN SHARE MODE")
    gate = sql(f"SELECT n FROM {table} WHERE id = 3 {sharing}")
    at_the_gate = either(
        server,
        "SELECT 1 FROM pg_stat_activity WHERE left(query, 9) = 'SELECT n '",
        "SELECT 1 FROM information_schema.processlist WHERE left(info, 9) = 'SELECT n '",
    )
    with closing(server.connect()) as keeper:
        keeper.cursor().execute(f"DELETE FROM {table} WHERE id = 3")
        outcomes = asyncio.gather(
            database.run(one, gate, two), database.run(two, gate, one), return_exceptions=True
        )
        await asyncio.to_thread(eventually, lambda: len(server.sql(at_the_gate)), 2)
        keeper.commit()
    causes = [each.cause for each in await outcomes if isinstance(each, AwayError)]
    assert causes == ["the database undid the transaction to end a conflict"]
    assert server.sql(f"SELECT n FROM {table}") == [(1,), (1,)]


async def test_a_broken_connection_is_replaced_alone(server, open_client):
    database = open_client(server.settings)

    async def pool():
        calls = (session_id(server, database, sleep(server, 0.3)) for _ in range(3))
        return set(await asyncio.gather(*calls))

    broken, *sound = await pool()
    server.sql(either(server, "SELECT pg_terminate_backend(%s, 5000)", "KILL %s"), broken)
    after = await pool()
    assert broken not in after
    assert after > set(sound)


@pytest.mark.parametrize("end", ["stop", "kill"])
async def test_calls_carry_on_after_the_server_returns(server, open_client, end):
    busy, idle = open_client(server.settings), open_client(server.settings)
    await asyncio.gather(busy.run(ONE), idle.run(ONE))
    call = asyncio.create_task(busy.run(sleep(server, 20), ONE))
    sleepers = either(
        server,
        "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
        "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
    )
    await asyncio.to_thread(eventually, lambda: server.sql(sleepers))
    await asyncio.to_thread(getattr(server, end))
    assert (await away(call))[0] == "request"
    assert (await away(busy.run(ONE)))[0] == "connect"
    server.start()
    for database in (busy, idle):
        assert (await database.run(ONE)).rows == [{"a": 1}]


async def test_a_frozen_server_times_out_and_leaves_no_thread(server, open_client):
    database = open_client(server.settings, timeoutSeconds=1)
    await once_in_time(lambda: database.run(ONE))
    with server.frozen():
        assert await away(database.run(ONE)) == ("request", "timed out waiting for the answer")
        assert await away(database.run(ONE)) == ("signIn", "timed out signing in")
        eventually(lambda: all(each.name != "connection" for each in threading.enumerate()))
    assert (await once_in_time(lambda: database.run(ONE))).rows == [{"a": 1}]


async def test_a_hung_database_starves_nothing_else(postgres, open_client):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/clinic"
        hung = open_client(postgres.settings, url=url, timeoutSeconds=200)
        calls = [asyncio.create_task(hung.run(ONE)) for _ in range(100)]
        assert (await open_client(postgres.settings).run(ONE)).rows == [{"a": 1}]
        assert await asyncio.to_thread(int, "7") == 7
        assert not any(call.done() for call in calls)
        assert sum(each.name == "connection" for each in threading.enumerate()) <= POOL_SIZE + 1
        for call in calls:
            call.cancel()
        await asyncio.wait(calls)
        eventually(lambda: all(each.name != "connection" for each in threading.enumerate()))


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
async def test_a_peer_that_is_no_database_is_an_outage(open_client, scheme):
    async def babble(reader, writer):
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n" * 200_000)
        writer.close()

    async with await asyncio.start_server(babble, "127.0.0.1") as other:
        url = f"{scheme}://127.0.0.1:{other.sockets[0].getsockname()[1]}/a"
        stage, _ = await away(open_client({"url": url, "username": "a", "password": "b"}).test())
    assert stage == "signIn"


@pytest.mark.parametrize(("scheme", "module"), [("mssql", "mssql_python"), ("oracle", "oracledb")])
async def test_a_missing_driver_names_its_extra(open_client, monkeypatch, scheme, module):
    monkeypatch.setitem(sys.modules, module, None)
    url = f"{scheme}://127.0.0.1:{free_port()}/a"
    with pytest.raises(AwayError, match=rf"not installed; install quayline\[{scheme}\]"):
        await open_client({"url": url, "username": "a", "password": "b"}).test()
