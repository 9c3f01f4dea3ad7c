"""The settings that every source with a port has."""

from dataclasses import dataclass
from datetime import datetime

from quayline.connections.tls import ListenerTls
from quayline.connectors.base import Host, Port, SourceSettings


@dataclass(frozen=True, kw_only=True)
class ListenerSettings(SourceSettings):
    host: Host = "127.0.0.1"
    """The address to listen on. 0.0.0.0 lets other machines connect."""
    port: Port
    """The port to listen on."""
    tls: ListenerTls | None = None
    """Require TLS. With its ca, each client needs a certificate."""

    @property
    def listens(self) -> bool:
        return True

    def can_run_beside(self, other: SourceSettings) -> bool:
        return getattr(other, "port", None) != self.port

    def expiry_dates(self) -> list[datetime]:
        return list(self.tls.expiry_dates().values()) if self.tls else []
