"""Accepts connections within the limit, and holds a conversation on each."""

import asyncio
import logging
import socket
from typing import TYPE_CHECKING

from quayline import system
from quayline.connections.threads import in_thread
from quayline.connections.tls import ListenerTls
from quayline.connectors.base import Inbox
from quayline.connectors.sockets.connection import Connection
from quayline.connectors.sockets.dialling import SECONDS_TO_FINISH, Conversation, serve
from quayline.errors import UnavailableError

if TYPE_CHECKING:
    from ssl import SSLContext

log = logging.getLogger(__name__)

SILENT_SECONDS_TO_GIVE_WAY = 60
_SECONDS_FOR_HANDSHAKE = 10
_SECONDS_BETWEEN_WARNINGS = 60


class Listener:
    """A `Source`. It accepts for itself, since asyncio's server hides why a handshake failed."""

    def __init__(
        self, host: str, port: int, tls: ListenerTls | None, inbox: Inbox, converse: Conversation
    ) -> None:
        self._host = host
        self._port = port
        self._tls = tls
        self._inbox = inbox
        self._converse = converse
        self._context: SSLContext | None = None
        self._sockets: list[socket.socket] = []
        self._accepting: list[asyncio.Task[None]] = []
        self._peers: dict[Connection, asyncio.Task[None]] = {}
        self._warned_at: dict[str, float] = {}

    async def start(self) -> None:
        if self._tls:
            self._context = await in_thread(self._tls.context)
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                self._host, self._port, type=socket.SOCK_STREAM
            )
            for family, address in dict.fromkeys((each[0], each[4]) for each in found):
                self._sockets.append(socket.create_server(address, family=family, backlog=1024))
        except OSError as error:
            await self.stop()
            raise UnavailableError(
                f"cannot listen on {self._host}:{self._port}: {system.describe(error)}",
                place="source.connector",
                remedy="choose another port, or stop what is using this one",
            ) from None
        self._accepting = [asyncio.create_task(self._accept(each)) for each in self._sockets]

    async def stop(self) -> None:
        for task in self._accepting:
            task.cancel()
        await asyncio.gather(*self._accepting, return_exceptions=True)
        for listening in self._sockets:
            listening.close()
        for connection, task in self._peers.items():
            if connection.is_made:
                connection.stop_reading()
            else:
                task.cancel()
        if self._peers:
            _, late = await asyncio.wait(self._peers.values(), timeout=SECONDS_TO_FINISH)
            for task in late:
                task.cancel()

    async def _accept(self, listening: socket.socket) -> None:
        listening.setblocking(False)
        while True:
            try:
                accepted, address = await asyncio.get_running_loop().sock_accept(listening)
            except OSError as error:
                self._warn("cannot accept a connection", system.describe(error))
                await asyncio.sleep(0.1)
                continue
            if self._make_room():
                self._admit(accepted, address[0])
            else:
                accepted.close()

    def _admit(self, accepted: socket.socket, address: str) -> None:
        connection = Connection()
        task = asyncio.create_task(self._serve(connection, accepted, address))
        task.add_done_callback(lambda _: self._peers.pop(connection))
        self._peers[connection] = task

    def _make_room(self) -> bool:
        """At the limit, a long-silent connection gives way: its peer may be the one who is back."""
        limit = self._inbox.format.limits.connections_per_listener
        if len(self._peers) < limit:
            return True
        now = asyncio.get_running_loop().time()
        quietest = min(self._peers, key=lambda connection: connection.heard_at)
        if now - quietest.heard_at > SILENT_SECONDS_TO_GIVE_WAY and quietest.is_made:
            quietest.heard_at = now  # so that it makes room only once
            quietest.transport.abort()
            return True
        cause = f"it has {limit}, the setting limits.connectionsPerListener"
        self._warn("refused a connection", cause)
        return False

    async def _serve(self, connection: Connection, accepted: socket.socket, address: str) -> None:
        seconds = _SECONDS_FOR_HANDSHAKE if self._context else None
        try:
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: connection, accepted, ssl=self._context, ssl_handshake_timeout=seconds
            )
        except OSError as error:
            accepted.close()
            if cause := _handshake_fault(error):
                self._warn(f"refused a client at {address}", cause)
        else:
            await serve(connection, self._converse, self._inbox)

    def _warn(self, event: str, cause: str) -> None:
        """A client that retries at once must not flood the log."""
        now = asyncio.get_running_loop().time()
        if cause not in self._warned_at or now - self._warned_at[cause] > _SECONDS_BETWEEN_WARNINGS:
            self._warned_at[cause] = now
            log.warning("channel %s %s: %s", self._inbox.channel_id, event, cause)


def _handshake_fault(error: OSError) -> str | None:
    """None if the client just left, as a load balancer's probe does. OpenSSL's words are fixed."""
    if verdict := getattr(error, "verify_message", None):
        return f"its certificate does not pass tls.ca ({verdict})"
    if reason := getattr(error, "reason", None):
        return f"the TLS handshake failed ({reason.lower().replace('_', ' ')})"
    return None
