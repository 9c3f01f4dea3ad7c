"""The http source: a listener that answers each call once its message is safe on disk."""

import asyncio
import logging
from contextlib import ExitStack
from http import HTTPStatus
from pathlib import Path
from ssl import SSLContext

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError

from quayline.connections import ports
from quayline.connections.threads import in_thread
from quayline.connectors.base import Inbox
from quayline.connectors.http import soap
from quayline.connectors.http.answers import Answer
from quayline.connectors.http.callers import Doorkeeper
from quayline.connectors.http.settings import HttpSourceSettings
from quayline.errors import InvalidError, LimitError

log = logging.getLogger(__name__)
_LIBRARY_LOG = logging.Logger("aiohttp", logging.CRITICAL + 1)  # it quotes malformed requests

_SECONDS_TO_FINISH = 5
_SLOWEST_BYTES_PER_SECOND = 8 * 1024
_BODILESS = ("GET", "DELETE")
_HEADERS = {"Server": "Quayline", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


async def test(settings: HttpSourceSettings, data_folder: Path) -> None:
    Doorkeeper(settings)
    await _context(settings)
    await ports.test(settings.host, settings.port, data_folder)


async def _context(settings: HttpSourceSettings) -> SSLContext | None:
    return await in_thread(settings.tls.context) if settings.tls else None


class HttpListener:
    _doorkeeper: Doorkeeper

    def __init__(self, settings: HttpSourceSettings, inbox: Inbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._held = ExitStack()
        self._running: tuple[asyncio.Server, web.Server] | None = None

    async def start(self) -> None:
        settings = self._settings
        if self._inbox.format.name == "csv" and {*settings.methods} & {*_BODILESS}:
            cause = "a call without a body cannot become a CSV message"
            raise InvalidError(cause, place="format", remedy="use json for GET and DELETE")
        self._doorkeeper, context = Doorkeeper(settings), await _context(settings)
        server = _LimitedServer(
            self._serve,
            keepalive_timeout=settings.timeout_seconds,  # runs until the headers are whole
            access_log=None,
            logger=_LIBRARY_LOG,
        )
        server.inbox, folder = self._inbox, self._inbox.services.data_folder
        listening = await asyncio.get_running_loop().create_server(
            server,
            sock=await ports.listen(settings.host, settings.port, folder, self._held),
            backlog=ports.BACKLOG,
            ssl=context,
            ssl_handshake_timeout=settings.timeout_seconds if context else None,
        )
        self._running = listening, server

    async def stop(self) -> None:
        if self._running:
            (listening, server), self._running = self._running, None
            listening.close()
            self._held.close()
            server.pre_shutdown()
            await server.shutdown(_SECONDS_TO_FINISH)

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            answer = await self._answer(request)
        except ConnectionError:
            raise
        except Exception:
            log.exception("channel %s failed to answer a call", self._inbox.channel_id)
            answer = Answer.plain(HTTPStatus.INTERNAL_SERVER_ERROR)
        headers = _HEADERS | {"Content-Type": answer.content_type} | self._advice(answer.status)
        response = web.Response(status=answer.status, body=answer.body, headers=headers)
        if not request.content.is_eof():
            response.force_close()
        try:
            async with asyncio.timeout(self._seconds_for(len(answer.body))):
                await response.prepare(request)
                await response.write_eof()
        except TimeoutError:
            if request.transport:
                request.transport.abort()
            raise ConnectionAbortedError from None
        return response

    async def _answer(self, request: web.BaseRequest) -> Answer:
        settings, body = self._settings, b""
        asks_for_wsdl = request.method == "GET" and request.query_string.lower() == "wsdl"
        if status := self._objection(request):
            answer = Answer.plain(status)
        elif asks_for_wsdl and settings.wsdl:
            return Answer(HTTPStatus.OK, settings.wsdl.encode(), "text/xml; charset=utf-8")
        elif request.method not in settings.methods:
            answer = Answer.plain(HTTPStatus.METHOD_NOT_ALLOWED)
        elif isinstance(read := await self._read(request), Answer):
            answer = read
        else:
            answer = await self._store(request, body := read)
        version = soap.spoken_in(request.headers, body)
        return version.wrap(answer) if version else answer

    def _objection(self, request: web.BaseRequest) -> HTTPStatus | None:
        if not self._running:
            return HTTPStatus.SERVICE_UNAVAILABLE
        if self._doorkeeper.is_from_web_page(request):
            return HTTPStatus.FORBIDDEN
        if not self._doorkeeper.is_signed_in(request):
            return HTTPStatus.UNAUTHORIZED
        path = f"{request.path}/"
        if not path.startswith(f"{self._settings.root}/") or "/../" in path:
            return HTTPStatus.NOT_FOUND
        return None

    async def _read(self, request: web.BaseRequest) -> bytes | Answer:
        """The body, or the answer if it cannot be had whole."""
        limits, clock = self._inbox.format.limits, asyncio.get_running_loop().time
        chunks, size, started = list[bytes](), 0, clock()
        try:
            limits.check_size(request.content_length or 0)
            expected = request.headers.get("Expect", "").lower()
            if expected == "100-continue" and request.version == HttpVersion11:
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                request.writer.output_size = 0
            while not request.content.at_eof():
                silent_until = clock() + self._settings.timeout_seconds
                async with asyncio.timeout_at(min(silent_until, started + self._seconds_for(size))):
                    chunks.append(await request.content.readany())
                limits.check_size(size := size + len(chunks[-1]))
        except LimitError as error:
            receipt = self._inbox.refuse(chunks[0] if chunks else b"", error)
            return Answer.of(receipt, self._inbox.format.name)
        except TimeoutError:
            return Answer.plain(HTTPStatus.REQUEST_TIMEOUT)
        except (web.RequestPayloadError, HttpProcessingError, OSError):
            return Answer.plain(HTTPStatus.BAD_REQUEST)
        return b"".join(chunks)

    async def _store(self, request: web.BaseRequest, body: bytes) -> Answer:
        message_format = self._inbox.format
        if not body and request.method not in _BODILESS:
            return Answer(HTTPStatus.BAD_REQUEST, b"The request has no body.")
        body = body or message_format.create().to_bytes()  # the metadata says what is asked
        (receipt,) = await self._inbox.receive([body], self._doorkeeper.describe(request))
        return Answer.of(receipt, message_format.name)

    def _seconds_for(self, size: int) -> float:
        """A caller that trickles must not hold a connection for ever."""
        return self._settings.timeout_seconds + size / _SLOWEST_BYTES_PER_SECOND

    def _advice(self, status: int) -> dict[str, str]:
        match status:
            case HTTPStatus.UNAUTHORIZED:
                return self._doorkeeper.challenge
            case HTTPStatus.METHOD_NOT_ALLOWED:
                return {"Allow": ", ".join(self._settings.methods)}
            case HTTPStatus.SERVICE_UNAVAILABLE:
                return {"Retry-After": "5"}
        return {}


class _LimitedServer(web.Server):
    inbox: Inbox

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        limit = self.inbox.format.limits.connections_per_listener
        if len(self.connections) > limit:
            log.warning(
                "channel %s refused a connection: it has %d, the setting "
                "limits.connectionsPerListener",
                *(self.inbox.channel_id, limit),
            )
            transport.abort()
