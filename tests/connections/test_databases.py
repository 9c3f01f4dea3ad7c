"""What holds for every database, against each real one."""

import asyncio
import pickle
import uuid

import pytest

from quayline.connections.base import AwayError, Query, RefusedError
from quayline.connections.database.placeholders import from_script as sql
from quayline.errors import LimitError

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"),
]

DIGITS = "(SELECT 0 AS d " + " ".join(f"UNION ALL SELECT {d}" for d in range(1, 10)) + ")"
TEN_BILLION_ROWS = ", ".join(f"{DIGITS} t{number}" for number in range(10))


@pytest.fixture(params=["postgres", "mariadb", "sqlite"])
def product(request):
    return request.param


@pytest.fixture
def settings(product, request, tmp_path):
    if product != "sqlite":
        return request.getfixturevalue(product).settings
    (tmp_path / "clinic.db").touch()
    return {"url": f"sqlite://{tmp_path}/clinic.db"}


@pytest.fixture
def database(open_client, settings):
    return open_client(settings)


@pytest.fixture
async def table(database, product):
    name = f"t{uuid.uuid4().hex}"
    photo = "BYTEA" if product == "postgres" else "BLOB"
    columns = f"id INTEGER PRIMARY KEY, name VARCHAR(200), born DATE, photo {photo}"
    await database.run(sql(f"CREATE TABLE {name} ({columns})"))
    return name


async def test_values_come_back_as_they_went_in(database, table):
    row = {"id": 7, "name": "Zoë 李 🙂", "born": "1980-02-29", "photo": b"\x00\xff'\\"}
    insert = f"INSERT INTO {table} VALUES (:id, :name, :born, :photo), (8, NULL, :none, NULL)"
    assert (await database.run(sql(insert, row | {"none": None}))).changed == 2
    found = await database.run(sql(f"SELECT * FROM {table} ORDER BY id"))
    assert found.rows == [row, {"id": 8, "name": None, "born": None, "photo": None}]
    assert found.changed == 0


async def test_a_value_never_becomes_sql(database, table):
    names = ["'; DROP TABLE x; --", "\\' OR 1=1 -- ", "%s %(a)s :a ? $1 {}", '"\\', "", "a\r\nb"]
    for number, name in enumerate(names):
        await database.run(sql(f"INSERT INTO {table} (id, name) VALUES (?, ?)", [number, name]))
    for number, name in enumerate(names):
        found = await database.run(sql(f"SELECT id, name FROM {table} WHERE name = ?", [name]))
        assert found.rows == [{"id": number, "name": name}]


async def test_percent_signs_and_colons_in_sql_stay_text(database):
    text = "'100% %s :a ? $1 {}' AS a, 7 % 4 AS b"
    expected = {"a": "100% %s :a ? $1 {}", "b": 3}
    assert (await database.run(sql(f"SELECT {text}; -- done"))).rows == [expected]
    assert (await database.run(sql(f"SELECT {text}, ? AS c", [5]))).rows == [expected | {"c": 5}]


async def test_text_compares_with_integer_and_date_columns(database, table):
    await database.run(sql(f"INSERT INTO {table} (id, born) VALUES (?, ?)", ["7", "1980-02-29"]))
    query = sql(f"SELECT id FROM {table} WHERE id = ? AND born < ? LIMIT ?", ["7", "1990-01-01", 1])
    assert (await database.run(query)).rows == [{"id": 7}]


async def test_an_update_counts_the_rows_that_it_matched(database, table):
    added = await database.run(sql(f"INSERT INTO {table} (id, name) VALUES (1, 'a') RETURNING id"))
    assert (added.rows, added.changed) == ([{"id": 1}], 1)
    update = f"UPDATE {table} SET name = 'a' WHERE id = ?"
    assert [(await database.run(sql(update, [each]))).changed for each in (1, 2)] == [1, 0]


async def test_a_repeated_column_name_hides_no_value(database):
    found = await database.run(sql("SELECT 1 AS id, 2 AS id, 3 AS id_2"))
    assert found.rows == [{"id": 1, "id_3": 2, "id_2": 3}]


async def test_queries_commit_together_or_not_at_all(database, table):
    insert = sql(f"INSERT INTO {table} (id) VALUES (?)", [4711])
    with pytest.raises(RefusedError) as caught:
        await database.run(insert, insert)
    refusal = pickle.loads(pickle.dumps(caught.value))
    assert (refusal.sql_state[:2], refusal.stage) == ("23", "request")
    assert refusal.text
    assert refusal.remedy
    assert "4711" not in str(refusal)
    assert (await database.run(insert, sql(f"SELECT id FROM {table}"))).rows == [{"id": 4711}]


@pytest.mark.parametrize(
    ("query", "state"),
    [
        (sql("SELEKT ?", [1]), "42"),
        (sql("SELECT * FROM nowhere"), "42"),
        (sql("SELECT 1; SELECT 2"), "42"),
        (sql("SELECT ?", ["\udcff"]), "22"),
    ],
)
async def test_a_bad_query_is_refused_and_the_next_one_runs(database, query, state):
    with pytest.raises(RefusedError) as caught:
        await database.run(query)
    assert caught.value.sql_state[:2] == state
    assert (await database.run(sql("SELECT 1 AS a"))).rows == [{"a": 1}]


async def test_a_value_inside_quotes_is_refused_and_not_pasted_in(database):
    with pytest.raises(RefusedError):
        await database.run(Query(("SELECT 'a", "b'"), ["' OR '"]))


async def test_an_endless_result_stops_at_the_limit(open_client, settings):
    database = open_client(settings, limit=100_000)
    with pytest.raises(LimitError, match="100,000 bytes"):
        await database.run(sql(f"SELECT t0.d FROM {TEN_BILLION_ROWS}"))
    assert (await database.run(sql("SELECT 1 AS a"))).rows == [{"a": 1}]


@pytest.mark.parametrize("size", [100_001, 9_000_000])
async def test_one_huge_value_stops_at_the_limit(open_client, settings, product, size):
    value = f"zeroblob({size})" if product == "sqlite" else f"repeat('x', {size})"
    with pytest.raises(LimitError):
        await open_client(settings, limit=100_000).run(sql(f"SELECT {value}"))


async def test_a_slow_query_times_out_and_commits_nothing(open_client, settings, database, table):
    with pytest.raises(AwayError, match="timed out"):
        await open_client(settings, timeoutSeconds=0.4).run(
            sql(f"INSERT INTO {table} (id) VALUES (1)"),
            sql(f"SELECT sum(t0.d + t9.d) FROM {TEN_BILLION_ROWS}"),
        )
    # This waits for the first insert's lock, so the server must have given the query up too.
    assert (await database.run(sql(f"INSERT INTO {table} (id) VALUES (1)"))).changed == 1


async def test_many_calls_at_once_each_get_their_own_answer(database, table):
    def call(number):
        insert = sql(f"INSERT INTO {table} (id) VALUES (?)", [number])
        return database.run(insert, sql(f"SELECT id FROM {table} WHERE id = ?", [number]))

    answers = await asyncio.gather(*map(call, range(40)))
    assert [each.rows for each in answers] == [[{"id": number}] for number in range(40)]


async def test_closing_lets_a_call_under_way_finish(database):
    await database.test()
    call = asyncio.create_task(database.run(sql("SELECT 1 AS a")))
    await asyncio.sleep(0)
    await database.close()
    assert (await call).rows == [{"a": 1}]
