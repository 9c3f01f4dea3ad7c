"""The database destination: one transaction for each message."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import MinLen

from quayline.connections.base import Query, RefusedError
from quayline.connectors.base import (
    Delivered,
    DestinationSettings,
    Outgoing,
    Rejected,
    Result,
    Services,
)
from quayline.connectors.database.rows import as_json
from quayline.declarations import Checked
from quayline.expressions.escaping import as_statement
from quayline.expressions.tags import compile_template


@dataclass(frozen=True, kw_only=True)
class DatabaseDestinationSettings(DestinationSettings):
    """Runs SQL statements for each message, all or none."""

    EXAMPLE: ClassVar = {
        "type": "database",
        "connection": "registry",
        "statements": ["INSERT INTO visits (patient, ward) VALUES ({PID-3.1}, {PV1-3.1})"],
    }

    type: Literal["database"]
    connection: Annotated[str, Checked("database")]
    """The id of a database connection."""
    statements: Annotated[tuple[Annotated[str, MinLen(1), Checked("statement")], ...], MinLen(1)]
    """Run in order, in one transaction. Node tags become bound parameters."""

    def addresses(self) -> list[str]:
        return [f"runs statements on the connection {self.connection}"]

    async def test(self, services: Services, *, write: bool) -> None:
        await services.database(self.connection).test()

    def open(self, services: Services) -> "DatabaseWriter":
        return DatabaseWriter(self, services)


class DatabaseWriter:
    def __init__(self, settings: DatabaseDestinationSettings, services: Services) -> None:
        self._connection = settings.connection
        self._statements = [as_statement(compile_template(each)) for each in settings.statements]
        self._services = services

    async def send(self, outgoing: Outgoing) -> Result:
        queries = [Query(each.pieces, each.values(outgoing.resolve)) for each in self._statements]
        try:
            result = await self._services.database(self._connection).run(*queries)
        except RefusedError as refusal:
            return Rejected((refusal.text or refusal.cause).encode(), sql_state=refusal.sql_state)
        return Delivered(as_json({"changed": result.changed, "rows": result.rows}))

    async def close(self) -> None:
        """The connection's sessions are shared, and outlive this."""
