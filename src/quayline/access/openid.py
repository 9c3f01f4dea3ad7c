"""Asks the organisation's OpenID provider who someone is: the code flow, with PKCE."""

import base64
import hashlib
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from quayline import system
from quayline.access.keys import Keys
from quayline.access.vault import Vault
from quayline.access.web_documents import fetch_object
from quayline.errors import ForbiddenError, InvalidError, UnavailableError
from quayline.limits import MIB
from quayline.storage.configuration import Configuration

CALLBACK_PATH = "/sign-in/openid/callback"

_STORED_AS = "openIdProvider"
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_CLOCK_SKEW_SECONDS = 60


@dataclass(frozen=True)
class Identity:
    issuer: str
    subject: str
    verified_email: str
    """Empty unless the provider vouches for it."""


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One sign-in's random values, which only its browser holds."""

    state: str
    nonce: str
    verifier: str
    redirect_uri: str


@dataclass(frozen=True, kw_only=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    label: str

    @classmethod
    def stored(cls, configuration: Configuration, keys: Keys) -> "Provider | None":
        if sealed := configuration.settings().get(_STORED_AS):
            return cls(**Vault(keys.derive("openid")).open(bytes.fromhex(sealed), _STORED_AS))
        return None

    def store(self, configuration: Configuration, keys: Keys) -> None:
        sealed = Vault(keys.derive("openid")).seal(asdict(self), _STORED_AS) or b""
        configuration.set_setting(_STORED_AS, sealed.hex())

    @staticmethod
    def forget(configuration: Configuration) -> None:
        configuration.set_setting(_STORED_AS, None)

    async def discover(self) -> dict[str, Any]:
        found = await _ask("GET", f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
        if found.get("issuer") != self.issuer:
            cause, data = "the provider gives another issuer", str(found.get("issuer"))
            raise InvalidError(cause, remedy="use exactly that one", data=data)
        for key in ("authorization_endpoint", "token_endpoint", "jwks_uri"):
            _require_secure(found.get(key))
        return found

    async def sign_in_url(self, attempt: Attempt) -> str:
        endpoint = (await self.discover())["authorization_endpoint"]
        challenge = base64.urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest())
        query = {
            "response_type": "code",
            "scope": "openid email",
            "client_id": self.client_id,
            "redirect_uri": attempt.redirect_uri,
            "state": attempt.state,
            "nonce": attempt.nonce,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}"

    async def identify(self, attempt: Attempt, code: str) -> Identity:
        found = await self.discover()
        tokens = await self._exchange(found, attempt, code)
        claims = self._verified(str(tokens.get("id_token")), await _ask("GET", found["jwks_uri"]))
        if claims["nonce"] != attempt.nonce or claims.get("azp", self.client_id) != self.client_id:
            raise ForbiddenError("the provider's answer is for another sign-in")
        about = claims
        if "email" not in claims and found.get("userinfo_endpoint"):
            bearer = {"Authorization": f"Bearer {tokens.get('access_token')}"}
            about = await _ask("GET", found["userinfo_endpoint"], headers=bearer)
        vouched = about.get("sub") == claims["sub"] and about.get("email_verified") is True
        return Identity(self.issuer, claims["sub"], str(about.get("email", "")) if vouched else "")

    async def _exchange(self, found: dict[str, Any], attempt: Attempt, code: str) -> dict[str, Any]:
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": attempt.redirect_uri,
            "code_verifier": attempt.verifier,
        }
        methods = found.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        if self.client_secret and "client_secret_basic" in methods:
            # RFC 6749, 2.3.1: both parts are form-encoded first.
            basic = (quote(self.client_id, safe=""), quote(self.client_secret, safe=""))
            return await _ask("POST", found["token_endpoint"], data=form, auth=basic)
        form["client_id"] = self.client_id
        form |= {"client_secret": self.client_secret} if self.client_secret else {}
        return await _ask("POST", found["token_endpoint"], data=form)

    def _verified(self, id_token: str, key_set: dict[str, Any]) -> dict[str, Any]:
        import jwt

        try:
            header = jwt.get_unverified_header(id_token)
            named = [
                each for each in key_set["keys"] if header.get("kid") in (None, each.get("kid"))
            ]
            signing = next(each for each in named if each.get("use", "sig") == "sig")
            return jwt.decode(
                id_token,
                jwt.PyJWK(signing).key,
                _ALGORITHMS,
                audience=self.client_id,
                issuer=self.issuer,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iat", "sub", "nonce"]},
            )
        except (jwt.PyJWTError, StopIteration, LookupError, TypeError, AttributeError):
            remedy = "an administrator can check the client id and the engine's clock"
            raise ForbiddenError("the provider's ID token is not valid", remedy=remedy) from None


async def _ask(method: str, url: str, **options: Any) -> dict[str, Any]:
    _require_secure(url)
    is_tls = url.startswith("https:")  # a proxy must not see a loopback request
    what = "the OpenID provider"
    try:
        return await fetch_object(method, url, what=what, limit=MIB, by_proxy=is_tls, **options)
    except UnavailableError as error:
        error.remedy = "an administrator can check its issuer, client id and secret"
        raise


def _require_secure(url: object) -> None:
    try:
        parts = urlsplit(str(url))
        is_local = parts.scheme == "http" and system.is_loopback(parts.hostname or "")
        is_secure = (parts.scheme == "https" or is_local) and parts.hostname and parts.port != 0
    except ValueError:
        is_secure = False
    if not is_secure:
        raise InvalidError("an OpenID provider's addresses must start with https://")
