from tests.support.connector_cases import (
    POLL_SECONDS,
    TIMEOUT_SECONDS,
    DestinationPeer,
    SourcePeer,
)
from tests.support.tables import Sqlite, connection_to


class _Table:
    def create(self):
        self.table = self.name.replace("-", "_")
        keys = {"timeoutSeconds": TIMEOUT_SECONDS}
        if self.fixtures:
            self.database = getattr(self, self.fixtures[0])
            keys["url"] = (
                f"{self.database.scheme}://127.0.0.1:{self.via(self.database.port)}/clinic"
            )
        else:
            self.database = Sqlite(self.folder)
        kind = "SERIAL" if self.fixtures else "INTEGER"
        self.database.sql(
            f"CREATE TABLE {self.table} (id {kind} PRIMARY KEY, body TEXT, sent INTEGER DEFAULT 0)"
        )
        self.documents = [connection_to(self.database, self.name, **keys)]
        return {"type": "database", "connection": self.name}


class _InFile:
    """It dies by going missing, and hangs by being locked."""

    lock = None

    def kill(self):
        self.database.path = self.database.path.rename(self.folder / "away.db")

    def hang(self):
        self.lock = self.database.connect()
        self.lock.execute("BEGIN EXCLUSIVE")

    def revive(self):
        if self.lock:
            self.lock.close()
        else:
            self.database.path = self.database.path.rename(self.folder / "clinic.db")


class _Marked(_Table, SourcePeer):
    def start(self):
        self.settings = self.create() | {"messageColumn": "body", "pollSeconds": POLL_SECONDS}
        self.settings |= self.progress()

    def progress(self):
        return {
            "query": f"SELECT id, body FROM {self.table} WHERE sent = 0 ORDER BY id",
            "mark": f"UPDATE {self.table} SET sent = 1 WHERE id = :id",
        }

    def offer(self, number):
        body = self.message(number).decode()
        self.database.sql(f"INSERT INTO {self.table} (id, body) VALUES (%s, %s)", number, body)


class _Written(_Table, DestinationPeer):
    def start(self):
        self.settings = self.create()
        self.settings["statements"] = [f"INSERT INTO {self.table} (body) VALUES ({{m:/}})"]

    def arrived(self):
        rows = self.database.sql(f"SELECT body FROM {self.table} ORDER BY id")
        return [body.encode() for (body,) in rows]


class MarkedPostgres(_Marked):
    fixtures = ("postgres",)


class MarkedMariaDb(_Marked):
    fixtures = ("mariadb",)


class MarkedSqlite(_Marked):
    can_die = can_hang = False  # it could then be given no rows
    stages_when_down = ()


class FollowedPostgres(MarkedPostgres):
    def progress(self):
        cursor = {"column": "id", "settleSeconds": 1}
        return {"query": f"SELECT id, body FROM {self.table}", "cursor": cursor}


class WrittenPostgres(_Written):
    fixtures = ("postgres",)


class WrittenMariaDb(_Written):
    fixtures = ("mariadb",)


class WrittenSqlite(_InFile, _Written):
    pass


PEERS = [
    *(MarkedPostgres, MarkedMariaDb, MarkedSqlite, FollowedPostgres),
    *(WrittenPostgres, WrittenMariaDb, WrittenSqlite),
]
