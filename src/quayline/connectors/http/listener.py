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
from quayline.connections.door import Door, Guest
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
_ENOUGH_TO_NAME_IT = 8 * 1024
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
        self._running: tuple[asyncio.Task[None], web.Server] | None = None
        self._door = Door(f"channel {inbox.channel_id}", lambda: inbox.format.limits)

    async def start(self) -> None:
        settings = self._settings
        if self._inbox.format.name == "csv" and {*settings.methods} & {*_BODILESS}:
            cause = "a call without a body cannot become a CSV message"
            raise InvalidError(cause, place="format", remedy="use json for GET and DELETE")
        self._doorkeeper, context = Doorkeeper(settings), await _context(settings)
        server = web.Server(
            self._serve,
            keepalive_timeout=settings.timeout_seconds,  # runs until the headers are whole
            access_log=None,
            logger=_LIBRARY_LOG,
        )
        folder = self._inbox.services.data_folder
        listening = await ports.listen(settings.host, settings.port, folder, self._held)
        accepting = self._door.hand_over(listening, lambda _: server(), context)
        self._running = asyncio.create_task(accepting), server

    async def stop(self) -> None:
        if self._running:
            (accepting, server), self._running = self._running, None
            accepting.cancel()
            await asyncio.wait([accepting])
            self._held.close()
            server.pre_shutdown()
            await server.shutdown(_SECONDS_TO_FINISH)

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        guest = self._door.guest_on(request.transport)
        try:
            answer = await self._answer(request, guest)
        except ConnectionError:
            raise
        except Exception:
            log.exception("channel %s failed to answer a call", self._inbox.channel_id)
            answer = Answer.plain(HTTPStatus.INTERNAL_SERVER_ERROR)
        finally:
            guest.release()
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

    async def _answer(self, request: web.BaseRequest, guest: Guest) -> Answer:
        settings, body = self._settings, b""
        asks_for_wsdl = request.method == "GET" and request.query_string.lower() == "wsdl"
        if status := self._objection(request):
            answer = Answer.plain(status)
        elif asks_for_wsdl and settings.wsdl:
            return Answer(HTTPStatus.OK, settings.wsdl.encode(), "text/xml; charset=utf-8")
        elif request.method not in settings.methods:
            answer = Answer.plain(HTTPStatus.METHOD_NOT_ALLOWED)
        elif isinstance(read := await self._read(request, guest), Answer):
            answer = read
        else:
            with guest:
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

    async def _read(self, request: web.BaseRequest, guest: Guest) -> bytes | Answer:
        """The body, or the answer if it cannot be had whole."""
        limits, clock = self._inbox.format.limits, asyncio.get_running_loop().time
        body, started = bytearray(), clock()
        try:
            limits.check_size(request.content_length or 0)
            expected = request.headers.get("Expect", "").lower()
            if expected == "100-continue" and request.version == HttpVersion11:
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                request.writer.output_size = 0
            while not request.content.at_eof():
                held_up_at = clock()
                await guest.room_for(len(body))
                started += clock() - held_up_at
                silent_until = clock() + self._settings.timeout_seconds
                slow_at = started + self._seconds_for(len(body))
                async with asyncio.timeout_at(min(silent_until, slow_at)):
                    body += (chunk := await request.content.readany())
                guest.heard(len(chunk))
                limits.check_size(len(body))
        except LimitError as error:
            receipt = self._inbox.refuse(bytes(body[:_ENOUGH_TO_NAME_IT]), error)
            return Answer.of(receipt, self._inbox.format.name)
        except TimeoutError:
            return Answer.plain(HTTPStatus.REQUEST_TIMEOUT)
        except (web.RequestPayloadError, HttpProcessingError, OSError):
            return Answer.plain(HTTPStatus.BAD_REQUEST)
        return bytes(body)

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
