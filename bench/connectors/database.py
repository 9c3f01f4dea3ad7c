"""In: rows are read by the page, stored, and marked one by one. Out: one insert and commit each."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, ClassVar
from urllib.parse import urlsplit

import apsw
import pg8000.dbapi
import pymysql

from bench.connectors.cases import LARGE, SMALL, Case, In, Job, Out
from tests.support.databases import MariaDb, Postgres
from tests.support.tables import Sqlite, connection_to


@contextmanager
def _cursor(settings: dict[str, Any]) -> Iterator[tuple[Any, str]]:
    """With the driver's mark for a parameter. The caller begins and commits."""
    url = urlsplit(settings["url"])
    keys = {"host": url.hostname, "port": url.port, "database": url.path[1:]}
    if url.scheme == "sqlite":
        connection = apsw.Connection(url.path)
    elif url.scheme == "postgresql":
        keys |= {"password": settings["password"], "ssl_context": False}
        connection = pg8000.dbapi.connect(settings["username"], **keys)
        connection.autocommit = True
    else:
        keys |= {"password": settings["password"].encode(), "ssl_disabled": True}
        connection = pymysql.connect(user=settings["username"], **keys)
    with closing(connection):
        yield connection.cursor(), "?" if url.scheme == "sqlite" else "%s"


class _Table(Case):
    server: ClassVar[type | None] = None

    def create(self) -> dict[str, Any]:
        self.database = self.shared(self.server) if self.server else Sqlite(self.folder)
        self.table = self.name.replace("-", "_")
        key = "SERIAL" if self.server else "INTEGER"
        text = "LONGTEXT" if self.server is MariaDb else "TEXT"
        self.database.sql(
            f"CREATE TABLE {self.table} (id {key} PRIMARY KEY, sent INT, body {text})"
        )
        self.documents = [connection_to(self.database, self.name)]
        return {"type": "database", "connection": self.name}


class _Marked(_Table, In):
    is_polled = True
    loads: ClassVar = {"small": (SMALL, 5000), "large": (LARGE, 60)}

    def start(self) -> None:
        settings = self.create()
        self.database.sql(f"CREATE INDEX {self.table}_unsent ON {self.table} (sent, id)")
        self.settings = settings | {
            "query": f"SELECT id, body FROM {self.table} WHERE sent = 0 ORDER BY id",
            "mark": f"UPDATE {self.table} SET sent = 1 WHERE id = :id",
            "messageColumn": "body",
        }

    def offer(self, messages: Sequence[bytes]) -> None:
        with _cursor(self.documents[0]) as (cursor, mark):
            cursor.execute("BEGIN")
            for message in messages:
                insert = f"INSERT INTO {self.table} (sent, body) VALUES (0, {mark})"
                cursor.execute(insert, (message.decode(),))
            cursor.execute("COMMIT")

    @staticmethod
    def bare(job: Job) -> None:
        with _cursor(job.documents[0]) as (cursor, mark):
            while job.store.count < job.count:
                cursor.execute("BEGIN")
                cursor.execute(f"{job.settings['query']} LIMIT 500")
                rows = cursor.fetchall()
                job.store.add(body.encode() for _, body in rows)
                for number, _ in rows:
                    cursor.execute(job.settings["mark"].replace(":id", mark), (number,))
                cursor.execute("COMMIT")


class _Written(_Table, Out):
    def start(self) -> None:
        self.settings = self.create()
        self.settings["statements"] = [f"INSERT INTO {self.table} (body) VALUES ({{m:/}})"]

    def arrived(self) -> int:
        return self.database.sql(f"SELECT count(*) FROM {self.table}")[0][0]

    @staticmethod
    def bare(job: Job) -> None:
        with _cursor(job.documents[0]) as (cursor, mark):
            insert = job.settings["statements"][0].replace("{m:/}", mark)
            for message in job.store.queued():
                cursor.execute("BEGIN")
                cursor.execute(insert, (message.decode(),))
                cursor.execute("COMMIT")


class FromSqlite(_Marked):
    loads: ClassVar = {"small": (SMALL, 40_000), "large": (LARGE, 60)}


class FromPostgres(_Marked):
    server = Postgres


class FromMariaDb(_Marked):
    server = MariaDb


class ToSqlite(_Written):
    loads: ClassVar = {"small": (SMALL, 1000), "large": (LARGE, 120)}


class ToPostgres(_Written):
    server = Postgres


class ToMariaDb(_Written):
    server = MariaDb


CASES = [FromSqlite, FromPostgres, FromMariaDb, ToSqlite, ToPostgres, ToMariaDb]
