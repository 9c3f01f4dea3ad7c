"""Answers the questions that the MCP SDK's OAuth handlers ask about clients, codes and tokens."""

import re
from dataclasses import asdict

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull as ClientInformation
from mcp.shared.auth import OAuthToken
from pydantic import AnyUrl

from quayline.access.approvals import ACCESS_SECONDS, Ask, Tokens
from quayline.access.callers import SCOPES
from quayline.errors import InvalidError
from quayline.signin.clients import scopes_up_to
from quayline.signin.entrance import CONSENT_PATH
from quayline.signin.site import Site

_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_STATE = re.compile(r"[ -~]{0,1000}")  # RFC 6749, A.5


class OAuthProvider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """For one request, which reached the engine at `address`."""

    def __init__(self, site: Site, address: str) -> None:
        self.site = site
        self.address = address
        self.resource = f"{address}/mcp"

    def is_ours(self, resource: str | None) -> bool:
        """Older clients name none, and some name the server without its path."""
        return not resource or resource.lower().rstrip("/") in (self.resource, self.address)

    async def get_client(self, client_id: str) -> ClientInformation | None:
        return self.site.clients.find(client_id)

    async def register_client(self, client_info: ClientInformation) -> None:
        try:
            self.site.clients.add(client_info)
        except InvalidError as error:
            raise RegistrationError("invalid_redirect_uri", str(error)) from None

    async def authorize(self, client: ClientInformation, params: AuthorizationParams) -> str:
        if not self.is_ours(params.resource):
            raise AuthorizeError("invalid_target", f"the only resource here is {self.resource}")
        if not _CHALLENGE.fullmatch(params.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge is not an S256 challenge")
        if not _STATE.fullmatch(params.state or ""):
            raise AuthorizeError("invalid_request", "state is not up to 1,000 ASCII characters")
        ask = Ask(
            client_id=client.client_id,
            client_name=client.client_name or "",
            access=(params.scopes or SCOPES)[-1],
            resource=self.resource,
            redirect_uri=str(params.redirect_uri),
            names_redirect_uri="yes" if params.redirect_uri_provided_explicitly else "",
            code_challenge=params.code_challenge,
        )
        envelope = self.site.envelopes.seal(asdict(ask) | {"state": params.state or ""}, "consent")
        return f"{self.address}{CONSENT_PATH}?request={envelope}"

    async def load_authorization_code(
        self, client: ClientInformation, authorization_code: str
    ) -> AuthorizationCode | None:
        if (found := self.site.approvals.ask_of(authorization_code)) is None:
            return None
        ask, expires_at = found
        return AuthorizationCode(
            code=authorization_code,
            scopes=scopes_up_to(ask.access),
            expires_at=expires_at,
            client_id=ask.client_id,
            code_challenge=ask.code_challenge,
            redirect_uri=AnyUrl(ask.redirect_uri),
            redirect_uri_provided_explicitly=bool(ask.names_redirect_uri),
        )

    async def exchange_authorization_code(
        self, client: ClientInformation, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return _answer(self.site.approvals.exchange(authorization_code.code), "code")

    async def load_refresh_token(
        self, client: ClientInformation, refresh_token: str
    ) -> RefreshToken | None:
        if (approval := self.site.approvals.of_refresh_token(refresh_token)) is None:
            return None
        return RefreshToken(
            token=refresh_token,
            client_id=approval.client_id,
            scopes=scopes_up_to(approval.access),
            expires_at=int(approval.expires_at),
            subject=approval.token_id,
        )

    async def exchange_refresh_token(
        self, client: ClientInformation, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        access = max(scopes, key=SCOPES.index)
        return _answer(self.site.approvals.refresh(refresh_token.token, access), "refresh token")

    async def load_access_token(self, token: str) -> AccessToken | None:
        """Only to revoke it, so an expired one counts."""
        if (approval := self.site.approvals.of_access_token(token)) is None:
            return None
        return AccessToken(
            token=token, client_id=approval.client_id, scopes=[], subject=approval.token_id
        )

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self.site.approvals.end(token.subject or "", "by_client")


def _answer(tokens: Tokens | None, spent: str) -> OAuthToken:
    if tokens is None:
        raise TokenError("invalid_grant", f"this {spent} was used before; sign in again")
    return OAuthToken(
        access_token=tokens.access_token,
        refresh_token=tokens.refresh_token,
        expires_in=ACCESS_SECONDS,
        scope=" ".join(scopes_up_to(tokens.access)),
    )
