"""PostgreSQL, through pg8000."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from pg8000 import converters, core
from pg8000.exceptions import DatabaseError, InterfaceError

from quayline.connections import network
from quayline.connections.base import AwayError, Query, away
from quayline.connections.database import failures
from quayline.connections.database.sockets import SocketSession
from quayline.connections.database.values import Table, Value, bound
from quayline.errors import QuaylineError


def _iso(moment: str) -> str:
    """PostgreSQL writes 2027-01-02 03:04:05+01."""
    return re.sub(r"(:[\d.]+[+-]\d\d)$", r"\1:00", re.sub(r" (?=\d)", "T", moment))


# Any other type stays as the server spelled it: decimals, JSON, arrays and the rest.
_READERS: dict[int, Callable[[str], Value]] = {
    converters.BOOLEAN: converters.bool_in,
    converters.BYTES: converters.bytes_in,
    converters.SMALLINT: int,
    converters.INTEGER: int,
    converters.BIGINT: int,
    converters.REAL: float,
    converters.FLOAT: float,
    converters.TIMESTAMP: _iso,
    converters.TIMESTAMPTZ: _iso,
}


def _type_of(value: Value) -> int:
    """Text has no type, so that the server reads it as whatever its column holds."""
    if type(value) is int:
        bits = value.bit_length()
        name = "INTEGER" if bits < 32 else "BIGINT" if bits < 64 else "NUMERIC"
        return int(getattr(converters, name))
    types = {bool: converters.BOOLEAN, float: converters.FLOAT, bytes: converters.BYTES}
    return int(types.get(type(value), 0))


class _Connection(core.CoreConnection):  # type: ignore[misc]
    """Hands each row over as it arrives. pg8000 would gather them all first."""

    table: Table
    changed = 0

    def execute_at_once(self, sql: str, values: list[Value]) -> None:
        """pg8000 would wait for the server three times."""
        texts = converters.make_params(self.py_types, values)
        self.send_PARSE(core.NULL_BYTE, sql, [_type_of(each) for each in values])
        self.send_BIND(core.NULL_BYTE, texts)
        self._send_message(core.DESCRIBE, core.PORTAL + core.NULL_BYTE)
        core._write(self._sock, core.EXECUTE_MSG + core.SYNC_MSG)
        core._flush(self._sock)
        self.handle_messages(core.Context(sql))

    def handle_ROW_DESCRIPTION(self, data: bytes, context: Any) -> None:  # noqa: N802
        super().handle_ROW_DESCRIPTION(data, context)
        self.table.name_columns(column["name"] for column in context.columns)

    def handle_DATA_ROW(self, data: bytes, context: Any) -> None:  # noqa: N802
        super().handle_DATA_ROW(data, context)
        self.table.add(context.rows.pop())

    def handle_COMMAND_COMPLETE(self, data: bytes, context: Any) -> None:  # noqa: N802
        super().handle_COMMAND_COMPLETE(data, context)
        is_change = data.startswith((b"INSERT", b"UPDATE", b"DELETE", b"MERGE"))
        self.changed = context.row_count if is_change else 0

    def handle_ERROR_RESPONSE(self, data: bytes, context: Any) -> None:  # noqa: N802
        """After a fatal error the server hangs up, and pg8000 would report only that."""
        super().handle_ERROR_RESPONSE(data, context)
        if context.error.args[0].get("V") in ("FATAL", "PANIC"):
            raise context.error


class Driver(SocketSession):
    _connection: _Connection

    def connect(self) -> None:
        target = self.target
        self._connection = _Connection(
            target.username,
            host=target.location.host,
            database=target.location.database or None,
            password=target.password,
            sock=self.dial(),
            ssl_context=target.context or False,
            application_name="quayline",
            startup_params={"client_encoding": "UTF8"},
        )
        self._connection.pg_types = defaultdict(lambda: str, _READERS)

    def begin(self) -> None:
        # The server would go on with a query that we have hung up on. LOCAL suits PgBouncer.
        milliseconds = math.ceil(self.target.timeout_seconds * 1000)
        self._connection.execute_simple(
            f"BEGIN; SET LOCAL statement_timeout = {milliseconds}; SET LOCAL DateStyle = ISO;"
            "SET LOCAL IntervalStyle = iso_8601; SET LOCAL bytea_output = hex"
        )

    def execute(self, query: Query, table: Table) -> int:
        sql, values = bound(query, "${}")
        if "\x00" in sql:
            raise failures.refusal("42601", "the SQL holds a NUL character")
        self.allow_one_result()
        self._connection.table, self._connection.changed = table, 0
        try:
            self._connection.execute_at_once(sql, values)
        finally:
            del self._connection.table
        return self._connection.changed

    def end(self, *, commit: bool) -> None:
        self._connection.execute_simple("COMMIT" if commit else "ROLLBACK")

    def disconnect(self) -> None:
        self._connection.close()

    def explain(self, error: Exception) -> QuaylineError | None:
        if isinstance(error, InterfaceError):
            known = {
                "network error": network.lost(self.stage),
                "Server refuses SSL": failures.no_tls(),
            }
            return known.get(str(error))
        if not isinstance(error, DatabaseError):
            return None
        fields = error.args[0]
        if fields["C"] == "28000":
            remedy = "check username, and what its pg_hba.conf asks of this machine and of TLS"
            return away("signIn", "the database does not admit this user from here", remedy)
        text = "; ".join(fields[key] for key in "MDH" if key in fields)
        failure = failures.by_state(fields["C"], text, self.stage)
        is_fatal = fields.get("V") in ("FATAL", "PANIC")
        if is_fatal and not isinstance(failure, AwayError):
            return away(self.stage, *failures.BROKEN)
        return failure
