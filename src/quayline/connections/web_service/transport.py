"""One HTTP exchange: no redirects, cookies, proxies or logged URLs, and a limit on its size."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import httpx2

from quayline.connections import network
from quayline.connections.base import Response, Stage, away
from quayline.connections.threads import in_thread
from quayline.connections.tls import ClientTls
from quayline.errors import InvalidError, LimitError

_POOL = httpx2.Limits(max_connections=32, max_keepalive_connections=32)
_STAGES: dict[str, Stage] = {
    "connection.connect_tcp.started": "connect",
    "connection.start_tls.started": "tls",
    "http11.send_request_headers.started": "request",
}


@dataclass
class Progress:
    """How far a call has got, for whoever holds its deadline."""

    stage: Stage = "settings"

    async def trace(self, event: str, details: Any) -> None:
        self.stage = _STAGES.get(event, self.stage)


class Transport:
    def __init__(self, tls: ClientTls | None) -> None:
        """Without `tls`, no https URL is called."""
        self._tls = tls
        self._pool: httpx2.AsyncHTTPTransport | None = None
        self._opening = asyncio.Lock()

    async def exchange(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        *,
        limit: int,
        progress: Progress,
    ) -> Response:
        pool = self._pool or await self._open()
        try:
            request = httpx2.Request(
                method, url, headers=headers, content=body, extensions={"trace": progress.trace}
            )
        except httpx2.InvalidURL:
            raise InvalidError("the URL is malformed or too long", remedy="shorten it") from None
        request.headers.setdefault("user-agent", "Quayline")
        request.headers.setdefault("accept", "*/*")
        request.headers["accept-encoding"] = "gzip"  # secrets cannot be seen in one we cannot read
        try:
            async with aclosing(await pool.handle_async_request(request)) as response:
                response.request = request
                return await _read(response, limit)
        except (httpx2.RequestError, OSError) as error:
            unreadable = away(
                "request",
                "the web service gave no answer that can be read",
                "check the URL's scheme and port, and whether it wants a client certificate",
            )
            raise network.explain(error, progress.stage) or unreadable from None

    async def close(self) -> None:
        if self._pool:
            await self._pool.aclose()

    async def _open(self) -> httpx2.AsyncHTTPTransport:
        async with self._opening:
            self._pool = self._pool or await in_thread(self._new_pool)
        return self._pool

    def _new_pool(self) -> httpx2.AsyncHTTPTransport:
        return httpx2.AsyncHTTPTransport(
            verify=self._tls.context() if self._tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=False,
            limits=_POOL,
            socket_options=[(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)],
        )


class TooLargeError(LimitError):
    head: Response
    """The response without its body."""


async def _read(response: httpx2.Response, limit: int) -> Response:
    headers = dict(response.headers)
    has_body = response.request.method != "HEAD" and response.status_code != 304
    size = int(headers.get("content-length", 0)) if has_body else 0
    chunks: list[bytes] = []
    if size <= limit:
        size = 0
        async with aclosing(response.aiter_bytes()) as stream:  # it inflates 1 MiB at a time
            async for chunk in stream:
                size += len(chunk)
                if size > limit:
                    break
                chunks.append(chunk)
                await asyncio.sleep(0)
    if size > limit:
        error = TooLargeError(
            f"the response is larger than the limit of {limit:,} bytes",
            remedy="ask for less, or raise the setting limits.messageBytes",
        )
        error.head = Response(response.status_code, headers, b"")
        raise error
    if headers.get("content-encoding") in ("gzip", "deflate"):
        del headers["content-encoding"]
        headers["content-length"] = str(size)
    return Response(response.status_code, headers, b"".join(chunks), _charset(response))


def _charset(response: httpx2.Response) -> str | None:
    charset = response.charset_encoding
    try:
        "a".encode(charset or "utf-8")
    except (LookupError, ValueError):
        return None
    return charset
