import json
import time
from contextlib import closing
from itertools import count

import pytest

from quayline.connections.base import Query
from quayline.connections.database.paging import limited
from quayline.connectors.database.settings import DatabaseSourceSettings
from quayline.errors import InvalidError
from quayline.validation import validate
from tests.support.channels import channel, destination, mllp
from tests.support.disks import disk_full
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission
from tests.support.peers import send
from tests.support.tables import Sqlite, connection_to

_NUMBERS = count(1)


class Table:
    """`$` stands for its name in SQL."""

    def __init__(self, engine, database):
        self.name, self.engine, self.database = f"polled_{next(_NUMBERS)}", engine, database
        self.sql("CREATE TABLE $ (id INTEGER PRIMARY KEY, day DATE, note TEXT, sent INTEGER)")
        engine.save(connection_to(database, self.name))

    def sql(self, statement, *values):
        return self.database.sql(statement.replace("$", self.name), *values)

    def add(self, *ids, day="2026-03-14", note="n"):
        rows = ", ".join(f"({each}, '{day}', '{note}', 0)" for each in ids)
        self.sql(f"INSERT INTO $ VALUES {rows}")

    def poll(self, query, **keys):
        keys = json.loads(json.dumps({"query": query, **keys}).replace("$", self.name))
        source = {"type": "database", "connection": self.name, "pollSeconds": 0.1, **keys}
        self.engine.deploy(channel(source=source, format="json", id=self.name))

    def poll_and_mark(self, mark="UPDATE $ SET sent = 1 WHERE id = :ID", **keys):
        query = "SELECT id, day, note FROM $ WHERE sent = 0 ORDER BY id; -- oldest first"
        self.poll(query, mark=mark, **keys)

    def rows(self):
        stored = self.engine.stored(self.name, "SELECT body FROM messages ORDER BY id")
        return [json.loads(body) for (body,) in stored]

    def ids(self):
        return [row["id"] for row in self.rows()]

    def fault(self):
        return self.engine.status(self.name).get("fault") or ""

    def unmarked(self):
        return self.sql("SELECT count(*) FROM $ WHERE sent = 0")[0][0]


@pytest.fixture(scope="module", autouse=True)
def limits(engine):
    engine.set("limits.messageBytes", 100_000)


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path)


@pytest.fixture
def make_table(engine):
    tables = []
    yield lambda database: tables.append(Table(engine, database)) or tables[-1]
    for each in tables:
        if any(own["id"] == each.name for own in engine.call("get_status")["channels"]):
            engine.control(each.name, "stop")


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def table(request, make_table):
    return make_table(request.getfixturevalue(request.param))


@pytest.fixture
def file_table(make_table, sqlite):
    return make_table(sqlite)


def test_a_backlog_beyond_the_size_limit_comes_in_pages_and_is_marked(table):
    table.add(*range(1, 61), note="é" * 2000)
    table.poll_and_mark()
    eventually(table.unmarked, 0)
    assert table.ids() == list(range(1, 61))
    assert table.rows()[0] == {"id": 1, "day": "2026-03-14", "note": "é" * 2000}


def test_rows_stored_but_not_marked_at_a_crash_come_once_unless_they_changed(engine, file_table):
    table = file_table
    table.add(1, 2)
    table.sql("CREATE TRIGGER bar BEFORE UPDATE OF sent ON $ BEGIN SELECT RAISE(FAIL, 'Ng'); END")
    table.poll_and_mark()
    assert "Ng" not in eventually(table.fault)
    engine.kill()
    table.sql("DROP TRIGGER bar; UPDATE $ SET note = 'changed' WHERE id = 2")
    engine.start()
    eventually(table.unmarked, 0)
    assert [(row["id"], row["note"]) for row in table.rows()] == [
        (1, "n"),
        (2, "n"),
        (2, "changed"),
    ]


def test_a_page_that_is_read_before_a_commit_fails_is_not_stored(file_table):
    table = file_table
    table.sql("CREATE TABLE $_log (row_id REFERENCES $ DEFERRABLE INITIALLY DEFERRED)")
    table.sql("CREATE TRIGGER bar AFTER UPDATE ON $ BEGIN INSERT INTO $_log VALUES (99); END")
    table.add(1, 2)
    table.poll_and_mark(pageSize=1)
    eventually(table.fault)
    assert (table.ids(), table.unmarked()) == ([1], 2)
    table.sql("DROP TRIGGER bar")
    eventually(table.unmarked, 0)
    assert table.ids() == [1, 2]


def test_with_a_full_disk_no_row_is_marked(engine, make_table, postgres):
    table = make_table(postgres)
    table.add(1)
    table.poll_and_mark()
    eventually(table.unmarked, 0)
    with disk_full(engine):
        table.add(2)
        eventually(table.fault)
        time.sleep(0.5)
        assert table.unmarked() == 1
    eventually(table.unmarked, 0)
    assert table.ids() == [1, 2]


def test_a_row_that_is_unmarked_again_is_sent_again(file_table):
    file_table.add(1)
    file_table.poll_and_mark()
    eventually(file_table.unmarked, 0)
    file_table.sql("UPDATE $ SET sent = 0")
    eventually(file_table.ids, [1, 1])


def test_a_mark_without_effect_is_a_fault_and_floods_nothing(file_table):
    file_table.add(1, 2)
    file_table.poll_and_mark("UPDATE $ SET sent = 0 WHERE id = :id")
    assert "mark leaves rows" in eventually(file_table.fault)
    file_table.add(3)
    eventually(file_table.ids, [1, 2, 3])
    file_table.poll_and_mark()
    eventually(file_table.unmarked, 0)
    assert file_table.ids() == [1, 2, 3]


def test_tags_and_columns_are_bound_in_query_and_mark(engine, file_table):
    engine.save({"kind": "variable", "id": "note", "type": "text", "value": "o'n :id"})
    file_table.add(1)
    file_table.add(2, note="o''n :id")
    mark = "UPDATE $ SET sent = :id, day = {CHANNEL_ID} WHERE note = {v:note} AND id = :id"
    file_table.poll("SELECT id FROM $ WHERE note = {v:note} AND sent = 0", mark=mark)
    eventually(lambda: file_table.sql("SELECT day FROM $ WHERE sent = 2"), [(file_table.name,)])
    assert file_table.ids() == [2]


@pytest.mark.parametrize("name", ["postgres", "mariadb"])
def test_polling_goes_on_alone_after_the_server_reboots(request, make_table, name):
    """Field fault database-no-reconnect."""
    table = make_table(server := request.getfixturevalue(name))
    table.add(1)
    table.poll_and_mark()
    eventually(table.unmarked, 0)
    server.stop()
    try:
        eventually(table.fault)
    finally:
        server.start()
    table.add(2)
    eventually(lambda: (table.ids(), table.fault()), ([1, 2], ""))


def test_a_cursor_pages_through_ties_and_keeps_its_place(engine, table):
    table.add(1, day="2026-03-01")
    table.add(*range(10, 17))
    cursor = {"column": "day", "key": "id", "start": "2026-03-02", "settleSeconds": 0.2}
    table.poll("SELECT id, day FROM $;", cursor=cursor, pageSize=2)
    eventually(table.ids, list(range(10, 17)))
    time.sleep(0.5)
    engine.control(table.name, "stop")
    table.add(2)
    table.add(3, day="2026-03-15")
    engine.control(table.name, "start")
    eventually(table.ids, [*range(10, 17), 2, 3])
    time.sleep(0.5)
    assert (len(table.ids()), table.fault(), table.unmarked()) == (9, "", 10)


def test_a_cursor_finds_a_row_whose_commit_came_late(make_table, postgres):
    table = make_table(postgres)
    with closing(postgres.connect()) as slow:
        slow.cursor().execute(f"INSERT INTO {table.name} (id) VALUES (1)")
        table.add(2)
        table.poll(
            "SELECT id, clock_timestamp() FROM $", cursor={"column": "id", "settleSeconds": 4}
        )
        eventually(table.ids, [2])
        slow.commit()
    eventually(table.ids, [2, 1])


def test_a_cursor_without_a_key_stops_at_twins_rather_than_skip_one(file_table):
    file_table.add(1)
    file_table.poll("SELECT id, day FROM $", cursor={"column": "day"}, pageSize=1)
    eventually(file_table.ids, [1])
    file_table.add(2)
    assert "needs a key" in eventually(file_table.fault)


@pytest.mark.parametrize("value", [0.1, 0.7])
@pytest.mark.parametrize("name", ["postgres", "mariadb"])
def test_a_cursor_that_is_rounded_stops_rather_than_skip_rows(request, make_table, name, value):
    table = make_table(request.getfixturevalue(name))
    table.add(1, 2, 3, 4)
    table.sql(f"ALTER TABLE $ ADD weight FLOAT(24) DEFAULT {value}")
    cursor = {"column": "weight", "key": "id"}
    table.poll("SELECT id, weight FROM $", cursor=cursor, pageSize=1)
    assert "an exact type" in eventually(table.fault)
    double = "DOUBLE" if name == "mariadb" else "DOUBLE PRECISION"
    table.poll(f"SELECT id, CAST(weight AS {double}) AS weight FROM $", cursor=cursor, pageSize=1)
    eventually(lambda: (table.ids(), table.fault()), ([1, 2, 3, 4], ""))


def test_a_cursor_that_sorts_otherwise_than_it_compares_is_a_fault(make_table, mariadb):
    table = make_table(mariadb)
    table.add(1, 2, 3)
    table.sql("ALTER TABLE $ ADD stage ENUM('new', 'done') DEFAULT 'new'")
    table.sql("UPDATE $ SET stage = 'done' WHERE id > 1")
    table.poll("SELECT id, stage FROM $", cursor={"column": "stage", "key": "id"}, pageSize=1)
    assert "an exact type" in eventually(table.fault)


def test_a_report_gives_every_row_each_time_with_binary_data_as_base64(file_table):
    file_table.poll("SELECT 7 AS id, x'00ff' AS data, NULL AS note", cron="* * * * * ?")
    eventually(lambda: file_table.rows()[:2], [{"id": 7, "data": "AP8=", "note": None}] * 2)


def poll_hl7(table, notes, receiver, **keys):
    for number, note in enumerate(notes):
        table.add(number, note=note.decode())
    source = {
        "type": "database",
        "connection": table.name,
        "query": f"SELECT id, note FROM {table.name} WHERE sent = 0 ORDER BY id",
        "mark": f"UPDATE {table.name} SET sent = 1 WHERE id = :id",
        "messageColumn": "note",
    }
    out = destination(mllp(receiver.port))
    table.engine.deploy(channel(out, source=source, id=table.name, **keys))


def test_a_batch_in_a_column_is_split(engine, file_table, receiver):
    batch = b"BHS|^~\\&\r" + admission("2") + admission("3") + b"BTS|2\r"
    notes = [admission("1"), batch, b"", b"no message", admission("4") + admission("5")]
    poll_hl7(file_table, notes, receiver)
    receiver.gets(*"12345")
    assert engine.errors(file_table.name) == {("parse", "source"): 2}


def test_a_row_outside_the_character_set_fails_alone(engine, file_table, receiver):
    notes = [admission("1"), admission("2", family="Łukasz"), admission("3")]
    poll_hl7(file_table, notes, receiver, formatOptions={"encoding": "iso-8859-1"})
    receiver.gets("1", "3")
    eventually(file_table.unmarked, 0)
    failed = "SELECT body, text FROM errors JOIN messages ON messages.id = message_id"
    [(body, text)] = engine.stored(file_table.name, failed)
    assert body == notes[1]
    assert "cannot be written in iso-8859-1" in text


def test_text_that_sqlite_cannot_give_waits_and_then_comes_as_bytes(engine, file_table):
    file_table.sql("INSERT INTO $ VALUES (1, NULL, CAST(x'4dfc' AS TEXT), 0)")
    file_table.poll_and_mark()
    eventually(lambda: "SQLSTATE 22000" in file_table.fault())
    query = "SELECT id, CAST(note AS BLOB) AS note FROM $ WHERE sent = 0"
    file_table.poll(query, mark="UPDATE $ SET sent = 1 WHERE id = :id", messageColumn="note")
    eventually(file_table.unmarked, 0)
    assert engine.stored(file_table.name, "SELECT body FROM messages") == [(b"M\xfc",)]


def test_rows_are_not_marked_for_a_channel_that_cannot_read_them(engine, sqlite):
    engine.save(connection_to(sqlite, "registry"))
    with pytest.raises(RefusedError, match="set format to json"):
        engine.deploy(channel(source=DatabaseSourceSettings.EXAMPLE))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"mark": None}, "same rows again"),
        ({"mark": "UPDATE orders SET sent = 1"}, "not been read"),
        ({"mark": "UPDATE orders SET sent = 1 WHERE id = {/id}"}, "write :id"),
        ({"query": "UPDATE orders SET sent = 1 RETURNING *"}, "before they are safe"),
        (
            {"query": "WITH a AS (DELETE FROM b RETURNING *) SELECT * FROM a"},
            "before they are safe",
        ),
        (
            {"mark": None, "cursor": {"column": "id"}, "query": "SELECT 1 LIMIT 5"},
            "without a limit",
        ),
        ({"mark": None, "cursor": {"column": "id; DROP"}}, "not a column"),
    ],
)
def test_settings_that_would_lose_or_flood_are_refused(keys, cause):
    with pytest.raises(InvalidError, match=cause):
        validate(DatabaseSourceSettings, DatabaseSourceSettings.EXAMPLE | keys)


@pytest.mark.parametrize(
    ("sql", "driver", "added"),
    [
        ("SELECT 'limit' FROM (SELECT 1 LIMIT 9) a -- top", "mysql", "\nLIMIT 5"),
        ("SELECT a FROM b ORDER BY a", "mssql", "\nOFFSET 0 ROWS FETCH NEXT 5 ROWS ONLY"),
        ("SELECT a FROM b", "oracle", "\nFETCH FIRST 5 ROWS ONLY"),
        ("SELECT a FROM b limit 9", "sqlite", ""),
        ("SELECT a FROM b FOR UPDATE", "postgresql", ""),
        ("CALL next_orders()", "mysql", ""),
    ],
)
def test_only_a_plain_select_gets_a_limit(sql, driver, added):
    assert "".join(limited(Query([sql], most_rows=5), driver).pieces) == sql + added


def test_a_messages_statements_commit_together_and_a_refusal_costs_only_it(engine, table):
    statements = [
        f"UPDATE {table.name} SET sent = sent + 1 WHERE id = 0",
        f"INSERT INTO {table.name} (id, note, day) VALUES ({{MSH-10}}, {{PID-5.1}}, {{PID-7}})",
    ]
    connector = {"type": "database", "connection": table.name, "statements": statements}
    engine.deploy(feed := channel(destination(connector)))
    table.add(0)
    send(feed, admission(1, "O'Neil'); --"), admission(1), admission(2))
    eventually(lambda: engine.status(feed["id"])["destinations"][0]["delivered"], 2)
    rows = table.sql("SELECT note, sent FROM $ WHERE id = 0 OR day IS NULL ORDER BY id")
    assert rows == [("n", 2), ("O'Neil'); --", None), ("Okafor", None)]
    assert engine.errors(feed["id"]) == {("rejected", "out"): 1}
