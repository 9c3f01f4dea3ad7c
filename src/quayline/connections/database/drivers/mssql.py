"""SQL Server, through Microsoft's mssql-python: the extra `mssql`."""

import math
from contextlib import closing
from typing import Any

import mssql_python

from quayline.connections.base import Query, away
from quayline.connections.database import failures
from quayline.connections.database.session import Session
from quayline.connections.database.values import Table, bound
from quayline.errors import QuaylineError

mssql_python.pooling(enabled=False)  # its own pool would hand a broken connection back to us

# By error number, where the SQLSTATE says too little.
_OUTAGES = {
    **dict.fromkeys((596, 6005, 40197, 40501, 40613), failures.SHUTTING_DOWN),
    **dict.fromkeys((701, 1105, 9002), failures.EXHAUSTED),
    1222: failures.LOCKED,
    3906: failures.READ_ONLY,
    4060: failures.NO_DATABASE,
}
_UNREACHED = (
    "cannot connect, or cannot trust the server's certificate",
    "check that the server runs, and that this system trusts its authority",
)


class Driver(Session):
    _connection: Any

    def connect(self) -> None:
        target, location, tls = self.target, self.target.location, self.target.tls
        if tls and (tls.ca or tls.certificate):
            cause = "SQL Server's driver takes no certificates"
            raise away("settings", cause, "add the authority to the system's, and remove tls")
        seconds = math.ceil(target.timeout_seconds)
        self._connection = mssql_python.connect(
            Server=f"tcp:{location.host},{location.port}",
            Database=location.database or "master",
            UID=target.username,
            PWD=target.password,
            Encrypt="yes" if tls else "no",
            TrustServerCertificate="no" if tls and tls.verify else "yes",
            timeout=seconds,
        )
        self._connection.timeout = seconds

    def begin(self) -> None:
        self._connection.execute("SELECT 1").close()

    def execute(self, query: Query, table: Table) -> int:
        sql, values = bound(query, "?")
        changed, has_rows = 0, False
        with closing(self._connection.cursor()) as cursor:
            cursor.execute(sql, *values)
            while True:  # a procedure gives counts and results in turn, and may yet fail
                if not cursor.description:
                    changed = max(cursor.rowcount, 0)
                elif not has_rows:
                    has_rows = True
                    table.name_columns(column[0] for column in cursor.description)
                    for row in cursor:
                        table.add(row)
                if not cursor.nextset():
                    return changed

    def end(self, *, commit: bool) -> None:
        (self._connection.commit if commit else self._connection.rollback)()

    def disconnect(self) -> None:
        self._connection.close()

    def explain(self, error: Exception) -> QuaylineError | None:
        if not isinstance(error, mssql_python.Error):
            return None
        if self.stage == "connect" and "Failed to load the driver" in error.ddbc_error:
            remedy = "on Debian, install libltdl7 and libgssapi-krb5-2"
            return away("settings", "SQL Server's driver lacks a system library", remedy)
        state = error.sqlstate or "HY000"
        if error.native_error in _OUTAGES:
            return away(self.stage, *_OUTAGES[error.native_error])
        if state == "28000":
            return away("signIn", *failures.WRONG_PASSWORD)
        if self.stage == "connect":
            return away("connect", *_UNREACHED)
        if error.sqlstate is None and isinstance(error, mssql_python.OperationalError):
            return away(self.stage, *failures.BROKEN)
        return failures.by_state(state, error.ddbc_error, self.stage)
