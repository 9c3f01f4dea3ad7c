"""An SQLite file that tests use as they use a database server."""

from contextlib import closing

import apsw


class Sqlite:
    scheme = "sqlite"

    def __init__(self, folder):
        self.path = folder / "clinic.db"
        self.path.touch()
        self.settings = {"url": f"sqlite:///{self.path}"}

    def connect(self):
        connection = apsw.Connection(str(self.path))
        connection.set_busy_timeout(30_000)
        return connection

    def sql(self, statement, *values):
        with closing(self.connect()) as connection:
            return connection.execute(statement.replace("%s", "?"), values).fetchall()


def connection_to(database, name, **keys):
    return {"kind": "connection", "id": name, "type": "database", **database.settings, **keys}
