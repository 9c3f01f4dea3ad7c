"""MySQL and MariaDB, through PyMySQL."""

import math
import re
import time
from typing import Any

import pymysql
from pymysql import converters
from pymysql.constants import CLIENT, CR, FIELD_TYPE
from pymysql.cursors import SSCursor

from quayline.connections import network
from quayline.connections.base import Query, away
from quayline.connections.database import failures
from quayline.connections.database.sockets import SocketSession
from quayline.connections.database.values import Table, bound
from quayline.errors import LimitError, QuaylineError


def _iso(moment: str) -> str:
    return moment.replace(" ", "T")


# Any other type stays as the server spelled it: decimals, dates, times and JSON.
_CONVERSIONS: dict[Any, Any] = {
    **converters.encoders,
    **{kind: read for kind, read in converters.decoders.items() if read in (int, float)},
    FIELD_TYPE.BIT: lambda bits: int.from_bytes(bits),
    FIELD_TYPE.DATETIME: _iso,
    FIELD_TYPE.TIMESTAMP: _iso,
}
# By error number, where the SQLSTATE says too little.
_OUTAGES = {
    **dict.fromkeys((1040, 1203, 1226, 1461), failures.TOO_MANY),
    **dict.fromkeys((1044, 1049), failures.NO_DATABASE),
    **dict.fromkeys((1047, 1053, 1927), failures.SHUTTING_DOWN),
    **dict.fromkeys((1317, 1969, 3024), failures.TOO_SLOW),
    **dict.fromkeys((1021, 1037, 1038, 1041, 1114, 1135), failures.EXHAUSTED),
    **dict.fromkeys((1290, 1836), failures.READ_ONLY),
    **dict.fromkeys((1030, 1180, 4031), failures.BROKEN),
    **dict.fromkeys((1020, 1412), failures.DEADLOCK),
    1205: failures.LOCKED,
}
_NO_DATABASE_CHOSEN = 1046
_SECONDS_SURELY_ALIVE = 0.001


class Driver(SocketSession):
    _connection: Any
    _cursor: Any = None
    _ended_at = -math.inf

    def connect(self) -> None:
        target = self.target
        self._connection = pymysql.connect(
            host=target.location.host,
            database=target.location.database or None,
            user=target.username,
            password=target.password.encode(),
            ssl=target.context,
            ssl_disabled=target.context is None,
            conv=_CONVERSIONS,
            client_flag=CLIENT.FOUND_ROWS,  # count the rows matched, as other databases do
            read_timeout=self.socket_seconds,
            write_timeout=self.socket_seconds,
            defer_connect=True,
        )
        self._connection.connect(self.dial())
        self._cursor = self._connection.cursor(SSCursor)
        # The server would go on with a query that we have hung up on.
        self._is_mariadb = "MariaDB" in self._connection.get_server_info()
        if self._is_mariadb:
            self._cursor.execute("SET max_statement_time = %s", [target.timeout_seconds])
        else:
            milliseconds = math.ceil(target.timeout_seconds * 1000)
            self._cursor.execute("SET max_execution_time = %s", [milliseconds])
        self._cursor.execute("SELECT @@max_allowed_packet")
        [(self._largest_packet,)] = self._cursor.fetchall()

    def begin(self) -> None:
        """Without autocommit a transaction begins by itself, so this only tests the connection."""
        has_just_answered = time.monotonic() - self._ended_at < _SECONDS_SURELY_ALIVE
        if not has_just_answered or self._connection.get_autocommit():
            self._connection.begin()

    def execute(self, query: Query, table: Table) -> int:
        sql, values = bound(query, "?")
        self.allow_one_result()
        cursor = self._cursor
        # PyMySQL would paste values into the user's SQL. In these ways the server binds them.
        if values and self._is_mariadb:
            marks = ", ".join(["%s"] * len(values))
            self._send(cursor.mogrify(f"EXECUTE IMMEDIATE %s USING {marks}", [sql, *values]))
        elif values:
            names = [f"@quayline_{number}" for number in range(len(values))]
            assignments = ", ".join(f"{name} = %s" for name in ("@quayline", *names))
            self._send(cursor.mogrify(f"SET {assignments}", [sql, *values]))
            self._send("PREPARE quayline FROM @quayline")
            self._send(f"EXECUTE quayline USING {', '.join(names)}")
        else:
            self._send(sql)
        changed: int = cursor.rowcount
        if cursor.description:
            table.name_columns(column[0] for column in cursor.description)
            for row in cursor:
                table.add(row)
            is_returning = re.match(r"(?i)\s*(insert|replace|update|delete)\b", sql)
            changed = len(table.rows) if is_returning else 0
        while cursor.nextset():  # a procedure may give more, and may yet fail
            for _ in cursor:
                pass
        return changed

    def _send(self, sql: str) -> None:
        """The server hangs up on too large a packet, which would pass for an outage for ever."""
        if len(sql.encode()) + 1 >= self._largest_packet:
            cause = (
                f"the query is larger than the database's limit of {self._largest_packet:,} bytes"
            )
            raise LimitError(cause, remedy="raise its max_allowed_packet")
        self._cursor.execute(sql)

    def end(self, *, commit: bool) -> None:
        self._cursor.execute("COMMIT" if commit else "ROLLBACK")
        self._ended_at = time.monotonic()

    def disconnect(self) -> None:
        # Else PyMySQL's finalisers try to read the rest of a result that we broke off.
        if self._cursor:
            self._cursor.connection = None
        if result := self._connection._result:
            result.unbuffered_active = False
        self._connection.close()

    def explain(self, error: Exception) -> QuaylineError | None:
        if not isinstance(error, pymysql.Error) or len(error.args) != 2:
            return None
        number, text = error.args
        state = getattr(error, "sqlstate", None)
        if number in _OUTAGES:
            return away(self.stage, *_OUTAGES[number])
        if number == CR.CR_SSL_CONNECTION_ERROR:
            return failures.no_tls()
        if state is None:  # the driver's own error, not the server's
            return network.lost(self.stage)
        return failures.by_state(
            "42000" if number == _NO_DATABASE_CHOSEN else state, text, self.stage
        )
