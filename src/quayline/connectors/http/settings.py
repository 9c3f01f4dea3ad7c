"""What a user says about a web service listener."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from annotated_types import MinLen

from quayline import system
from quayline.connections.web_service.settings import ApiKeyAuth, Auth, BasicAuth, BearerAuth
from quayline.connectors.base import Inbox, Seconds, Services
from quayline.connectors.listening import ListenerSettings
from quayline.declarations import Checked, OneOf
from quayline.errors import InvalidError

if TYPE_CHECKING:
    from quayline.connectors.http.listener import HttpListener

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
_AnyAuth = Annotated[Auth, OneOf(lambda: [BasicAuth, BearerAuth, ApiKeyAuth])]


def _check_path(path: str) -> None:
    if re.search(r"[?#*{}\s]|//", path):
        remedy = "write one like /orders; it also takes every path under it"
        raise InvalidError("this is not a plain path", remedy=remedy, data=path)


@dataclass(frozen=True, kw_only=True)
class HttpSourceSettings(ListenerSettings):
    """Listens for REST and SOAP calls."""

    EXAMPLE: ClassVar = {"type": "http", "port": 8081, "path": "/orders"}

    type: Literal["http"]
    path: Annotated[str, Checked(_check_path)] = "/"
    """Calls to this path, and to any under it, are taken."""
    methods: Annotated[tuple[Method, ...], MinLen(1)] = ("POST",)
    """The methods that are taken."""
    auth: _AnyAuth | None = None
    """What a caller must show."""
    allow_unprotected: bool = False
    """Let other machines call although TLS or authentication is missing."""
    wsdl: str | None = None
    """The text to answer GET ?wsdl with."""
    timeout_seconds: Seconds = 60
    """How long a caller may be silent, or take over its headers."""

    def __post_init__(self) -> None:
        if self._lacks and not (self.allow_unprotected or system.is_loopback(self.host)):
            raise InvalidError(
                f"other machines could call without {self._lacks}",
                place="host",
                remedy="give tls, and auth or tls.ca; or set allowUnprotected: true",
            )

    @property
    def authenticates(self) -> bool:
        return bool(self.auth or (self.tls and self.tls.ca))

    @property
    def root(self) -> str:
        """The path with one slash before it and none after, so / is empty."""
        return f"/{self.path.strip('/')}".rstrip("/")

    @property
    def _lacks(self) -> str:
        has = {"TLS": self.tls, "authentication": self.authenticates}
        return " or ".join(name for name, is_there in has.items() if not is_there)

    def addresses(self) -> list[str]:
        caveat = f" without {self._lacks}" if self._lacks else ""
        return [f"listens for HTTP on {self.host}:{self.port}{self.root}{caveat}"]

    async def test(self, services: Services, *, write: bool) -> None:
        from quayline.connectors.http.listener import test

        await test(self, services.data_folder)

    def open(self, inbox: Inbox) -> "HttpListener":
        from quayline.connectors.http.listener import HttpListener

        return HttpListener(self, inbox)
