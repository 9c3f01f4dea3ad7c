"""What a user saves about a database."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from quayline import system
from quayline.connections.base import DatabaseClient, Seconds
from quayline.connections.database.urls import locate
from quayline.connections.tls import ClientTls
from quayline.content import Secret
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError
from quayline.limits import Limits


@dataclass(frozen=True, kw_only=True)
class DatabaseSettings(Declared):
    url: Annotated[str, Checked(locate)]
    """Such as postgresql://HOST/DATABASE; also mysql, mariadb, mssql, oracle and sqlite:///PATH."""
    username: str = ""
    """Whom to sign in as. SQLite needs nobody."""
    password: Secret | None = None
    """That user's password."""
    timeout_seconds: Seconds = 30
    """How long one call may take, connecting included."""
    tls: ClientTls | None = None
    """Another machine is reached by verified TLS even without this, unless ?sslmode=disable."""

    def __post_init__(self) -> None:
        location = locate(self.url)
        if location.host and not self.username:
            raise InvalidError("this key is missing", place="username", remedy="add it")
        if self.tls and (location.tls is False or not location.host):
            cause = "the URL rules TLS out"
            raise InvalidError(cause, place="tls", remedy="remove tls, or change the URL")

    def tls_in_force(self) -> ClientTls | None:
        location = locate(self.url)
        is_remote = location.host and not system.is_loopback(location.host)
        wanted = is_remote if location.tls is None else location.tls
        return self.tls or (ClientTls() if wanted else None)

    def addresses(self) -> list[str]:
        location, tls = locate(self.url), self.tls_in_force()
        if not location.host:
            return [f"queries the SQLite file {location.database}"]
        database = f"{location.product.title} database {location.database}".strip()
        caveat = tls.caveat() if tls else " without TLS"
        return [f"queries the {database} at {location.host}:{location.port}{caveat}"]

    def open(self, limits: Limits, data_folder: Path) -> DatabaseClient:
        """Connects to nothing yet, and cannot fail."""
        from quayline.connections.database.client import Database

        return Database(self, limits, data_folder)
