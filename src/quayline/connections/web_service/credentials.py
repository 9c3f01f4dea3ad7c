"""Makes the header that signs a call in, and fetches and keeps access tokens for it."""

import asyncio
import json
import time
import uuid
from base64 import b64encode
from collections import deque
from urllib.parse import quote_plus, urlencode

from quayline.connections.base import AwayError, Response, away, required
from quayline.connections.threads import in_thread
from quayline.connections.tls import private_key
from quayline.connections.web_service import answers
from quayline.connections.web_service.confinement import fits_header
from quayline.connections.web_service.settings import (
    ApiKeyAuth,
    Auth,
    BasicAuth,
    BearerAuth,
    OAuth2Auth,
    SmartAuth,
    TokenAuth,
)
from quayline.connections.web_service.transport import Progress, TooLargeError, Transport
from quayline.content import Secret
from quayline.limits import MIB

_USUAL_TOKEN_SECONDS = 300
_ASSERTION_SECONDS = 240  # SMART allows five minutes, and clocks differ
# RFC 6749, section 5.2. Only these are repeated: the rest of an answer could hold anything.
_OAUTH_ERRORS = (
    "invalid_client",
    "invalid_grant",
    "invalid_request",
    "invalid_scope",
    "unauthorized_client",
    "unsupported_grant_type",
)


class Credentials:
    """Those that never change."""

    def __init__(self, auth: Auth) -> None:
        self._auth = auth

    async def headers(self, progress: Progress) -> dict[str, str]:
        match self._auth:
            case BasicAuth(username=username, password=password):
                return {
                    "authorization": f"Basic {_basic(username, required(password, 'password'))}"
                }
            case BearerAuth(token=token):
                return {"authorization": f"Bearer {_for_header(token, 'token')}"}
            case ApiKeyAuth(header=header, key=key):
                return {header.lower(): _for_header(key, "key")}
        return {}

    def renew(self, refused: dict[str, str] | None = None) -> bool:
        """Forgets a token, unless it is newer than the one refused. False if there are none."""
        return False

    def secrets(self) -> list[str]:
        auth = self._auth
        found = [each.expose().strip() for each in vars(auth).values() if isinstance(each, Secret)]
        if isinstance(auth, BasicAuth) and auth.password:
            found.append(_basic(auth.username, auth.password.expose()).rstrip("="))
        if isinstance(auth, OAuth2Auth) and auth.client_secret:
            found.append(_client_basic(auth).rstrip("="))
        return found


class Tokens(Credentials):
    _auth: TokenAuth

    def __init__(self, auth: TokenAuth, transport: Transport) -> None:
        super().__init__(auth)
        self._transport = transport
        self._recent: deque[str] = deque(maxlen=4)
        self._current: dict[str, str] = {}
        self._good_until = 0.0
        self._fetching = asyncio.Lock()

    async def headers(self, progress: Progress) -> dict[str, str]:
        progress.stage = "signIn"
        async with self._fetching:
            # Wall time, as the server counts: a monotonic clock stops while a machine sleeps.
            if time.time() >= self._good_until:
                token, seconds = await self._fetch()
                self._recent.append(token)
                self._current = {"authorization": f"Bearer {token}"}
                self._good_until = time.time() + seconds - min(30, seconds / 2)
        progress.stage = "settings"
        return self._current

    def renew(self, refused: dict[str, str] | None = None) -> bool:
        if refused is None or refused is self._current:
            self._good_until = 0
        return True

    def secrets(self) -> list[str]:
        return [*super().secrets(), *self._recent]

    async def _fetch(self) -> tuple[str, float]:
        auth = self._auth
        form = {"grant_type": "client_credentials"} | ({"scope": auth.scope} if auth.scope else {})
        headers = {
            "accept": "application/json",
            "content-type": "application/x-www-form-urlencoded",
        }
        if isinstance(auth, SmartAuth):
            form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
            form["client_assertion"] = await in_thread(lambda: _assertion(auth))
        elif isinstance(auth, OAuth2Auth) and auth.secret_in == "body":
            form["client_id"] = auth.client_id
            form["client_secret"] = required(auth.client_secret, "clientSecret")
        elif isinstance(auth, OAuth2Auth):
            headers["authorization"] = f"Basic {_client_basic(auth)}"
        body = urlencode(form).encode()
        try:
            response = await self._transport.exchange(
                "POST", auth.token_url, headers, body, limit=MIB, progress=Progress()
            )
        except TooLargeError as error:
            response = error.head
        except AwayError as error:
            raise error.within("auth.tokenUrl") from None
        return _token_in(response)


def _token_in(response: Response) -> tuple[str, float]:
    try:
        answer = dict(json.loads(response.body))
    except (ValueError, TypeError, RecursionError):
        answer = {}
    token = answer.get("access_token")
    if response.status == 200 and token and isinstance(token, str) and fits_header(token):
        seconds = str(answer.get("expires_in"))
        is_stated = seconds.replace(".", "", 1).isdecimal()
        return token.strip(), float(seconds) if is_stated else _USUAL_TOKEN_SECONDS
    code = f", {answer['error']}" if answer.get("error") in _OAUTH_ERRORS else ""
    cause = f"the token server gave no token (HTTP {response.status}{code})"
    error = away("signIn", cause, "check tokenUrl, clientId, scope and the secret or key")
    error.retry_after = answers.retry_after(response)
    raise error


def _assertion(auth: SmartAuth) -> str:
    import jwt
    from cryptography.hazmat.primitives.asymmetric import ec, rsa

    key = private_key(required(auth.private_key, "privateKey"))
    if isinstance(key, rsa.RSAPrivateKey):
        algorithm = "RS384"
    elif isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP384R1):
        algorithm = "ES384"
    else:
        raise away("settings", "SMART cannot sign with this key", "use an RSA or a P-384 key")
    claims = {
        "iss": auth.client_id,
        "sub": auth.client_id,
        "aud": auth.token_url,
        "exp": int(time.time()) + _ASSERTION_SECONDS,
        "jti": str(uuid.uuid4()),
    }
    return jwt.encode(claims, key, algorithm, {"kid": auth.key_id})


def _basic(username: str, password: str) -> str:
    return b64encode(f"{username}:{password}".encode()).decode()


def _client_basic(auth: OAuth2Auth) -> str:
    """RFC 6749, section 2.3.1: both parts are form-encoded first."""
    secret = required(auth.client_secret, "clientSecret")
    return _basic(quote_plus(auth.client_id), quote_plus(secret))


def _for_header(secret: Secret | None, key: str) -> str:
    value = required(secret, key).strip()
    if not value or not fits_header(value):
        raise away("settings", f"the {key} cannot go in a header", "save it as one line of ASCII")
    return value
