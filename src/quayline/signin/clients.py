"""OAuth clients: those that registered, and those that are named by a document's address."""

import re
import time
from urllib.parse import urlsplit

from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull
from pydantic import AnyUrl, ValidationError

from quayline import system
from quayline.access.allowances import Allowance
from quayline.access.callers import SCOPES
from quayline.access.client_documents import fetch_client_document
from quayline.access.settings import OauthSettings
from quayline.access.vault import Vault
from quayline.errors import ForbiddenError, InvalidError
from quayline.storage.oauth import OAuthRows

_MOST_UNAPPROVED = 1000
_NEW_FROM_AN_ADDRESS = 100
_MOST_REDIRECTS = 10
_LONGEST_REDIRECT = 300
_LONGEST_NAME = 80
_DOCUMENT_SECONDS = 300
# What a browser would run or show itself, or send in the clear. Any other scheme opens an app.
_BARRED_SCHEMES = re.compile("about|blob|data|file(system)?|ftp|http|(java|vb)script|wss?")


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """The person picks the level, so a scope that is not ours does no harm."""
        return [each for each in SCOPES if each in (requested_scope or "").split()] or None

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """RFC 8252, 7.3: an app listens on whichever loopback port is free."""
        registered = [_without_loopback_port(str(each)) for each in self.redirect_uris or ()]
        if redirect_uri is None:
            return super().validate_redirect_uri(None)
        if _without_loopback_port(str(redirect_uri)) not in registered:
            raise InvalidRedirectUriError("the client has not registered this redirect_uri")
        return redirect_uri


class Clients:
    def __init__(self, rows: OAuthRows, vault: Vault) -> None:
        self._rows = rows
        self._vault = vault
        self.newcomers = Allowance(_NEW_FROM_AN_ADDRESS)

    def find(self, client_id: str) -> Client | None:
        if stored := self._rows.client(client_id):
            return Client.model_validate_json(self._vault.open(stored.sealed, client_id)["client"])
        return None

    def add(self, client: OAuthClientInformationFull) -> None:
        if not 0 < len(client.redirect_uris or ()) <= _MOST_REDIRECTS:
            raise InvalidError(f"a client needs 1 to {_MOST_REDIRECTS} redirect_uris")
        for uri in client.redirect_uris or ():
            _check_redirect(uri)
        printable = "".join(filter(str.isprintable, client.client_name or ""))
        client.client_name = printable.strip()[:_LONGEST_NAME] or "Unnamed client"
        kept = {"client_id", "client_name", "client_secret", "redirect_uris", "grant_types"}
        text = client.model_dump_json(include={*kept, "token_endpoint_auth_method"})
        sealed = self._vault.seal({"client": text}, client.client_id) or b""
        self._rows.put_client(client.client_id, sealed, _MOST_UNAPPROVED)

    async def add_from_document(self, url: str, settings: OauthSettings, asker: str) -> None:
        if not settings.client_documents:
            raise ForbiddenError("oauth.clientDocuments is off", remedy="the client must register")
        stored = self._rows.client(url)
        if stored and time.time() - stored.stored_at < _DOCUMENT_SECONDS:
            return
        self.newcomers.spend(asker)
        document = await fetch_client_document(url, settings.listed_hosts)
        try:
            self.add(Client.model_validate(document | {"token_endpoint_auth_method": "none"}))
        except ValidationError:
            raise InvalidError("the client's document is not valid client metadata") from None


def scopes_up_to(access: str) -> list[str]:
    return SCOPES[: SCOPES.index(access) + 1]


def is_on_loopback(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme == "http" and system.is_loopback(parts.hostname or "")


def _without_loopback_port(uri: str) -> str:
    if not is_on_loopback(uri) or (parts := urlsplit(uri)).port is None:
        return uri
    return parts._replace(netloc=parts.netloc.rpartition(":")[0]).geturl()


def _check_redirect(uri: AnyUrl) -> None:
    if len(str(uri)) > _LONGEST_REDIRECT:
        raise InvalidError(f"a redirect_uri is longer than {_LONGEST_REDIRECT} characters")
    if uri.fragment is not None or uri.username or uri.password:
        raise InvalidError("a redirect_uri has a fragment or a user name")
    if _BARRED_SCHEMES.fullmatch(uri.scheme) and not is_on_loopback(str(uri)):
        raise InvalidError("a redirect_uri is not https, http on loopback, or an app's own scheme")
