"""What a user saves about a web service."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from quayline.connections.base import Seconds, WebServiceClient
from quayline.connections.tls import ClientTls
from quayline.connections.web_service import confinement
from quayline.content import Secret
from quayline.declarations import Checked, Declared, OneOf
from quayline.errors import InvalidError
from quayline.limits import Limits

Url = Annotated[str, Checked(confinement.check_url)]


@dataclass(frozen=True, kw_only=True)
class Auth(Declared):
    type: str


@dataclass(frozen=True, kw_only=True)
class NoAuth(Auth):
    type: Literal["none"]


@dataclass(frozen=True, kw_only=True)
class BasicAuth(Auth):
    type: Literal["basic"]
    username: str
    """Whom to sign in as."""
    password: Secret | None = None
    """That user's password."""

    def __post_init__(self) -> None:
        if ":" in self.username:
            cause = "basic authentication cannot carry a colon in a user name"
            raise InvalidError(cause, place="username", remedy="put the password in password")


@dataclass(frozen=True, kw_only=True)
class BearerAuth(Auth):
    type: Literal["bearer"]
    token: Secret | None = None
    """Sent after "Authorization: Bearer"."""


@dataclass(frozen=True, kw_only=True)
class ApiKeyAuth(Auth):
    type: Literal["apiKey"]
    header: Annotated[str, Checked(confinement.check_header_name)] = "X-API-Key"
    """The header that carries the key."""
    key: Secret | None = None
    """That header's whole value."""


@dataclass(frozen=True, kw_only=True)
class TokenAuth(Auth):
    token_url: Url
    """Where access tokens are issued."""
    client_id: str
    """The id under which this engine is registered there."""
    scope: str = ""
    """The scopes to ask for, with spaces between them."""


@dataclass(frozen=True, kw_only=True)
class OAuth2Auth(TokenAuth):
    """OAuth 2 client credentials."""

    type: Literal["oauth2"]
    client_secret: Secret | None = None
    """The secret that came with the client id."""
    secret_in: Literal["header", "body"] = "header"
    """Where the token server wants the id and secret: client_secret_basic or client_secret_post."""


@dataclass(frozen=True, kw_only=True)
class SmartAuth(TokenAuth):
    """SMART Backend Services: a signed JWT earns the access token."""

    type: Literal["smart"]
    private_key: Secret | None = None
    """PEM text. An RSA key signs with RS384, and a P-384 key with ES384."""
    key_id: str
    """The kid of its public key in the key set that the server knows."""


def _auth_types() -> list[type]:
    return [NoAuth, BasicAuth, BearerAuth, ApiKeyAuth, OAuth2Auth, SmartAuth]


def _check_fixed_headers(headers: dict[str, str]) -> None:
    confinement.check_headers(headers)
    for name in map(str.lower, headers):
        if name in ("authorization", "proxy-authorization", "x-api-key", "api-key"):
            remedy = "give it under auth, where it is kept secret"
            raise InvalidError(f"the header {name} holds a secret", remedy=remedy)


@dataclass(frozen=True, kw_only=True)
class WebServiceSettings(Declared):
    url: Url
    """Every call stays on this host and under this path."""
    auth: Annotated[Auth, OneOf(_auth_types)] = field(default_factory=lambda: NoAuth(type="none"))
    """How to sign in."""
    headers: Annotated[dict[str, str], Checked(_check_fixed_headers)] = field(
        default_factory=dict, hash=False
    )
    """Sent with every call. They are not kept secret."""
    timeout_seconds: Seconds = 30
    """How long one call may take, from connecting to the response's last byte."""
    tls: ClientTls | None = None
    """An authority of your own, or a client certificate. https is verified without this too."""

    def __post_init__(self) -> None:
        if self.tls and not self.tls_in_force():
            raise InvalidError("an http URL uses no TLS", place="tls", remedy="write https://")

    def tls_in_force(self) -> ClientTls | None:
        return (self.tls or ClientTls()) if any(map(_is_https, self._urls().values())) else None

    def addresses(self) -> list[str]:
        caveat = self.tls.caveat() if self.tls else ""
        return [
            f"{does} {url}{caveat if _is_https(url) else ' without TLS'}"
            for does, url in self._urls().items()
        ]

    def open(self, limits: Limits, data_folder: Path) -> WebServiceClient:
        """Connects to nothing yet, and cannot fail."""
        from quayline.connections.web_service.client import WebService

        return WebService(self, limits)

    def _urls(self) -> dict[str, str]:
        signs_in = {"signs in at": self.auth.token_url} if isinstance(self.auth, TokenAuth) else {}
        return {"calls": self.url, **signs_in}


def _is_https(url: str) -> bool:
    return url.lower().startswith("https:")
