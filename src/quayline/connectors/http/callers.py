"""Decides whether a call may come in, and describes it without its credentials."""

import base64
import hmac
import re
from urllib.parse import unquote_plus

from aiohttp.web import BaseRequest

from quayline import system
from quayline.connections.base import away, required
from quayline.connections.web_service.settings import ApiKeyAuth, BasicAuth, BearerAuth
from quayline.connectors.base import Metadata
from quayline.connectors.http.settings import HttpSourceSettings
from quayline.content import Secret

_CREDENTIAL_HEADER = re.compile(r"(?i)authoriz|authentic|cookie|token|secret|password|api.?key|jwt")
_CREDENTIAL_PARAMETER = re.compile(r"(?i)(?:access|auth|id).?token|secret|password|api.?key")
_PORT = re.compile(r":\d+\Z")


class Doorkeeper:
    def __init__(self, settings: HttpSourceSettings) -> None:
        """Raises `AwayError` if the secret is missing, so that the door is never left open."""
        self._header, self._scheme, self._proof = "", "", b""
        self._is_for_local_programs = not (settings.authenticates or settings.allow_unprotected)
        match settings.auth:
            case BasicAuth(username=username, password=password):
                self._header, self._scheme = "authorization", "Basic"
                pair = f"{username}:{_secret(password, 'auth.password')}"
                self._proof = base64.b64encode(pair.encode())
            case BearerAuth(token=token):
                self._header, self._scheme = "authorization", "Bearer"
                self._proof = _secret(token, "auth.token").strip().encode()
            case ApiKeyAuth(header=header, key=key):
                self._header, self._proof = (
                    header.lower(),
                    _secret(key, "auth.key").strip().encode(),
                )

    @property
    def challenge(self) -> dict[str, str]:
        charset = ', charset="UTF-8"' if self._scheme == "Basic" else ""
        return {"WWW-Authenticate": f'{self._scheme or "ApiKey"} realm="Quayline"{charset}'}

    def is_from_web_page(self, request: BaseRequest) -> bool:
        """Any page in a browser on this machine can call loopback, even under its own name."""
        headers = request.headers
        if "Origin" in headers or headers.get("Sec-Fetch-Site", "none") != "none":
            return True
        host = _PORT.sub("", headers.get("Host", "localhost")).strip("[]").lower()
        return self._is_for_local_programs and not system.is_loopback(host)

    def is_signed_in(self, request: BaseRequest) -> bool:
        if not self._header:
            return True
        shown = request.headers.get(self._header, "")
        if self._scheme:
            scheme, _, shown = shown.partition(" ")
            if scheme.lower() != self._scheme.lower():
                return False
        return hmac.compare_digest(shown.strip().encode(errors="surrogateescape"), self._proof)

    def describe(self, request: BaseRequest) -> Metadata:
        pairs = [
            pair
            for pair in request.rel_url.raw_query_string.split("&")
            if pair and not _CREDENTIAL_PARAMETER.search(unquote_plus(pair.partition("=")[0]))
        ]
        metadata = {
            "REMOTE_IP_ADDRESS": request.remote or "",
            "HTTP_METHOD": request.method,
            "HTTP_PATH": request.path,
            "HTTP_QUERY": "&".join(pairs),
        }
        for pair in pairs:
            name, _, value = pair.partition("=")
            metadata.setdefault(f"HTTP_QUERY_{unquote_plus(name).upper()}", unquote_plus(value))
        for name, value in request.headers.items():
            if name.lower() != self._header and not _CREDENTIAL_HEADER.search(name):
                key = f"HTTP_HEADER_{name.upper()}"
                metadata[key] = f"{metadata[key]}, {value}" if key in metadata else value
        return metadata


def _secret(secret: Secret | None, key: str) -> str:
    if not (text := required(secret, key)).strip():
        raise away("settings", f"{key} is blank, which would let anyone in", "give it a value")
    return text
