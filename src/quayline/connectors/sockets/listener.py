"""Listens on a port, and holds a conversation with each caller that its door lets in."""

import asyncio
import socket
from typing import TYPE_CHECKING

from quayline import system
from quayline.connections.door import Door, Guest
from quayline.connections.threads import in_thread
from quayline.connections.tls import ListenerTls
from quayline.connectors.base import Inbox
from quayline.connectors.sockets.connection import Connection
from quayline.connectors.sockets.dialling import SECONDS_TO_FINISH, Conversation, serve
from quayline.errors import UnavailableError

if TYPE_CHECKING:
    from ssl import SSLContext


class Listener:
    """A `Source`."""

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
        self._door = Door(f"channel {inbox.channel_id}", lambda: inbox.format.limits)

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
        self._accepting = [
            asyncio.create_task(self._door.accept(each, self._welcome)) for each in self._sockets
        ]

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

    def _welcome(self, guest: Guest) -> None:
        connection = Connection(guest)
        task = asyncio.create_task(self._serve(connection, guest))
        task.add_done_callback(lambda _: self._peers.pop(connection))
        self._peers[connection] = task

    async def _serve(self, connection: Connection, guest: Guest) -> None:
        try:
            if await guest.connect(connection, self._context):
                await serve(connection, self._converse, self._inbox)
        finally:
            guest.release()
