"""Makes connections to a peer, and names the stage at which that fails."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from quayline.connections.base import AwayError, Stage, away
from quayline.connections.threads import in_thread
from quayline.connections.tls import ClientTls
from quayline.connectors.base import Inbox
from quayline.connectors.sockets.connection import Connection

if TYPE_CHECKING:
    from ssl import SSLContext

log = logging.getLogger(__name__)

Conversation = Callable[[Connection], Awaitable[None]]
"""Serves a source's connection until `read` gives the end."""

SECONDS_TO_FINISH = 5
_SECONDS_FOR_VERDICT = 1
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 10.0


class Dialler:
    def __init__(self, host: str, port: int, seconds: float, tls: ClientTls | None = None) -> None:
        self._host = host
        self._port = port
        self._seconds = seconds
        self._tls = tls
        self._context: SSLContext | None = None

    async def connect(self) -> Connection:
        """Raises `AwayError`."""
        if self._tls and not self._context:
            self._context = await in_thread(self._tls.context)
        loop, connection = asyncio.get_running_loop(), Connection()
        stage: Stage = "connect"
        try:
            async with asyncio.timeout(self._seconds):
                plain, _ = await loop.create_connection(lambda: connection, self._host, self._port)
                try:
                    # With nobody listening on a local port, TCP can connect a socket to itself.
                    if plain.get_extra_info("sockname") == plain.get_extra_info("peername"):
                        raise ConnectionRefusedError
                    if self._context:
                        stage = "tls"
                        await self._secure(connection, self._context)
                except BaseException:
                    plain.abort()
                    raise
        except OSError as error:
            from quayline.connections import network

            raise network.explain(error, stage) or network.lost(stage) from None
        return connection

    async def test(self) -> None:
        (await self.connect()).transport.close()

    async def _secure(self, connection: Connection, context: "SSLContext") -> None:
        secured = await asyncio.get_running_loop().start_tls(
            connection.transport, connection, context, server_hostname=self._host
        )
        connection.transport = cast(asyncio.Transport, secured)
        # In TLS 1.3 the server judges our certificate only after our side of the handshake has
        # ended (RFC 8446, 4.4.2.4). A session ticket shows that it is content.
        tls = connection.transport.get_extra_info("ssl_object")
        deadline = connection.clock() + min(_SECONDS_FOR_VERDICT, self._seconds / 2)
        while not connection.has_ended:
            if tls.version() != "TLSv1.3" or connection.clock() > deadline:
                return
            if tls.session and tls.session.has_ticket:
                return
            await asyncio.sleep(0.005)
        cause = "the server ended the TLS handshake, and may want another client certificate"
        raise away("tls", cause, "give one that it trusts as tls.certificate, with tls.key")


class DiallingSource:
    """A `Source` for a sender that is the TCP server. It stays connected, whatever it takes."""

    def __init__(self, dialler: Dialler, inbox: Inbox, converse: Conversation) -> None:
        self._dialler = dialler
        self._inbox = inbox
        self._converse = converse
        self._connection: Connection | None = None
        self._is_stopping = False
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._stay_connected())

    async def stop(self) -> None:
        self._is_stopping = True
        if self._task:
            if self._connection:
                self._connection.stop_reading()
                await asyncio.wait([self._task], timeout=SECONDS_TO_FINISH)
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _stay_connected(self) -> None:
        pause = _FIRST_PAUSE
        while not self._is_stopping:
            try:
                self._connection = connection = await self._dialler.connect()
            except AwayError as error:
                self._inbox.report(error.cause)
            else:
                self._inbox.report(None)
                connected_at = connection.heard_at
                await serve(connection, self._converse, self._inbox)
                self._connection = None
                pause = _FIRST_PAUSE if connection.heard_at > connected_at else pause
            await asyncio.sleep(0 if self._is_stopping else pause)
            pause = min(pause * 2, _LONGEST_PAUSE)


async def serve(connection: Connection, converse: Conversation, inbox: Inbox) -> None:
    try:
        with suppress(OSError):
            await converse(connection)
    except asyncio.CancelledError:
        connection.transport.abort()
        raise
    except Exception:
        log.exception("channel %s failed to serve a connection", inbox.channel_id)
    connection.transport.close()
