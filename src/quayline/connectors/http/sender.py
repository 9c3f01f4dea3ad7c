"""The http destination: one call to a web service connection for each message."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from quayline.connections.base import AwayError, RefusedError
from quayline.connectors.base import (
    Delivered,
    DestinationSettings,
    Outgoing,
    Rejected,
    Result,
    Services,
    Transient,
)
from quayline.connectors.requests import RequestSettings


@dataclass(frozen=True, kw_only=True)
class HttpDestinationSettings(RequestSettings, DestinationSettings):
    """Calls a web service connection."""

    EXAMPLE: ClassVar = {"type": "http", "connection": "fhir", "path": "Patient"}

    type: Literal["http"]

    def addresses(self) -> list[str]:
        return [f"sends {self.method} /{self.path.lstrip('/')} to the connection {self.connection}"]

    async def test(self, services: Services, *, write: bool) -> None:
        await services.web_service(self.connection).test()

    def open(self, services: Services) -> "HttpSender":
        return HttpSender(self, services)


@dataclass(frozen=True)
class HttpSender:
    settings: HttpDestinationSettings
    services: Services

    async def send(self, outgoing: Outgoing) -> Result:
        request = self.settings.request(outgoing.resolve, outgoing.body, outgoing.format.name)
        try:
            response = await self.services.web_service(self.settings.connection).send(request)
        except AwayError as outage:
            return Transient(outage.cause, outage.retry_after)
        except RefusedError as refusal:
            said = refusal.response or refusal.cause.encode()
            return Rejected(said, http_status=refusal.http_status)
        if 200 <= response.status < 300:
            return Delivered(response.body)
        return Rejected(response.body, http_status=response.status)

    async def close(self) -> None:
        """The connection's sockets are shared, and outlive this."""
