"""Oracle, through python-oracledb in its thin mode: the extra `oracle`."""

import math
from typing import Any

import oracledb

from quayline.connections import network
from quayline.connections.base import Query, away
from quayline.connections.database import failures
from quayline.connections.database.session import Session
from quayline.connections.database.values import Table, bound
from quayline.errors import QuaylineError

_OUTAGES = {
    **dict.fromkeys(("ORA-00018", "ORA-00020", "ORA-12516"), failures.TOO_MANY),
    **dict.fromkeys(("ORA-00054", "ORA-30006"), failures.LOCKED),
    **dict.fromkeys(("ORA-00060", "ORA-08177"), failures.DEADLOCK),
    **dict.fromkeys(("ORA-01033", "ORA-01034", "ORA-01089"), failures.SHUTTING_DOWN),
    **dict.fromkeys(("ORA-00257", "ORA-01653", "ORA-01654", "ORA-04031"), failures.EXHAUSTED),
    "DPY-4024": failures.TOO_SLOW,
    "ORA-16000": failures.READ_ONLY,
}


class Driver(Session):
    _connection: Any

    def connect(self) -> None:
        target, location = self.target, self.target.location
        self._connection = oracledb.connect(
            host=location.host,
            port=location.port,
            service_name=location.database,
            user=target.username,
            password=target.password,
            protocol="tcps" if target.tls else "tcp",
            ssl_context=target.context,
            ssl_server_dn_match=bool(target.tls and target.tls.verify),
            tcp_connect_timeout=target.timeout_seconds,
        )
        self._connection.call_timeout = math.ceil(target.timeout_seconds * 1000)

    def begin(self) -> None:
        self._connection.ping()

    def execute(self, query: Query, table: Table) -> int:
        with self._connection.cursor() as cursor:
            cursor.execute(*bound(query, ":{}"), fetch_lobs=False, fetch_decimals=True)
            if not cursor.description:
                return int(cursor.rowcount)
            table.name_columns(column.name for column in cursor.description)
            whole = [column.scale == 0 and bool(column.precision) for column in cursor.description]
            for row in cursor:
                pairs = zip(row, whole, strict=True)
                table.add([int(v) if is_whole and v is not None else v for v, is_whole in pairs])
        return 0

    def end(self, *, commit: bool) -> None:
        (self._connection.commit if commit else self._connection.rollback)()

    def disconnect(self) -> None:
        self._connection.close()

    def explain(self, error: Exception) -> QuaylineError | None:
        if not isinstance(error, oracledb.Error):
            return None
        details = error.args[0]
        if details.full_code == "ORA-01017":
            return away("signIn", *failures.WRONG_PASSWORD)
        if details.full_code in _OUTAGES:
            return away(self.stage, *_OUTAGES[details.full_code])
        if details.is_session_dead or isinstance(error, oracledb.OperationalError):
            return network.lost(self.stage)
        # The driver gives no SQLSTATE, so this is the standard's for the same fault.
        state = "23000" if isinstance(error, oracledb.IntegrityError) else "42000"
        return failures.refusal(state, details.message)
