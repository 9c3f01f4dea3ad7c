"""Carries calls between nodes through PostgreSQL's notifications, so nodes need no port for that.

The server gives a listening connection every notification, in order, for as long as it lasts. So a
line has the life of its two connections, and whoever sees it end knows that calls may be lost.
Any role can listen and notify, so each piece is encrypted, and bound to its place in its stream.
"""

import asyncio
import os
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable, Collection
from typing import Any

import psycopg
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from quayline.runtime.link import Link, LinkClosedError
from quayline.storage.cluster import CHANGES, TERM_STANDS

Connection = psycopg.AsyncConnection[Any]

_PIECE_BYTES = 5900
"""Sealed, in Base64 and with its sender, that is just within a notification's 8,000."""
_PIECES_AT_ONCE = 64
_SEND = f"""SELECT pg_notify(%s, piece) FROM unnest(%s::text[]) AS piece
    WHERE {TERM_STANDS.format("%s")}"""


class _Stream:
    """One direction between two lines. It has a key of its own, so a count serves as the nonce."""

    def __init__(self, key: bytes, sender: str, receiver: str) -> None:
        own_key = HKDFExpand(SHA256(), 32, f"{sender} {receiver}".encode()).derive(key)
        self._cipher = AESGCM(own_key)
        self._count = 0

    def seal(self, piece: bytes) -> str:
        self._count += 1
        return b64encode(self._cipher.encrypt(self._count.to_bytes(12), piece, None)).decode()

    def open(self, sealed: str) -> bytes:
        piece = self._cipher.decrypt((self._count + 1).to_bytes(12), b64decode(sealed), None)
        self._count += 1
        return piece


class _Peer(asyncio.Transport):
    def __init__(self, key: bytes, own: str, other: str, written: asyncio.Event) -> None:
        super().__init__()
        self.outgoing, self.incoming = _Stream(key, own, other), _Stream(key, other, own)
        self.unsent = bytearray()
        self.link = Link()
        self.link.connection_made(self)
        self._written = written

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self.unsent += data
        self._written.set()

    def is_closing(self) -> bool:
        return self.link.closed.is_set()

    def close(self) -> None:
        self.unsent.clear()
        self.link.connection_lost(None)


class Line:
    def __init__(self, key: bytes, term: int, handler: object) -> None:
        self.id = os.urandom(12).hex()
        self._key = key
        self._term = term
        self._handler = handler
        self._peers: dict[str, _Peer] = {}
        self._written = asyncio.Event()
        self._has_ended = False

    def link_to(self, line: str) -> Link:
        if self._has_ended:
            raise LinkClosedError
        return self._peers.setdefault(line, self._peer(line)).link

    def hang_up(self, lines: Collection[str]) -> None:
        """For good: a stream that began again would use its nonces twice."""
        for line in lines:
            self._peers.setdefault(line, self._peer(line)).close()

    async def run(
        self,
        connect: Callable[[], Awaitable[Connection]],
        opened: Callable[[], None],
        changed: Callable[[], None],
    ) -> None:
        """Until the term is over, or a connection fails: then it raises psycopg's error."""
        try:
            async with await connect() as listening, await connect() as sending:
                await listening.execute(f"LISTEN {CHANGES}; LISTEN quayline_{self.id}".encode())
                await sending.execute("SET synchronous_commit = off")
                opened()
                work = (self._listen(listening, changed), self._send(sending))
                tasks = list(map(asyncio.create_task, work))
                try:
                    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                    done.pop().result()
                finally:
                    self._end()
                    for task in tasks:
                        task.cancel()
                    await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            self._end()

    def _end(self) -> None:
        self._has_ended = True
        self.hang_up(list(self._peers))

    def _peer(self, line: str) -> _Peer:
        if (peer := self._peers.get(line)) is None:
            peer = _Peer(self._key, self.id, line, self._written)
            peer.link.handler = self._handler
        return peer

    async def _listen(self, connection: Connection, changed: Callable[[], None]) -> None:
        async for notification in connection.notifies():
            if notification.channel == CHANGES:
                changed()
                continue
            sender, _, sealed = notification.payload.partition(" ")
            peer = self._peer(sender)
            try:
                piece = peer.incoming.open(sealed)
            except (InvalidTag, ValueError):
                continue  # no node sent it
            if not self._peers.setdefault(sender, peer).is_closing():
                peer.link.data_received(piece)

    async def _send(self, connection: Connection) -> None:
        while await self._written.wait():
            self._written.clear()
            for line, peer in list(self._peers.items()):
                pieces = list[str]()
                while peer.unsent and len(pieces) < _PIECES_AT_ONCE:
                    piece = bytes(peer.unsent[:_PIECE_BYTES])
                    del peer.unsent[:_PIECE_BYTES]
                    pieces.append(f"{self.id} {peer.outgoing.seal(piece)}")
                if peer.unsent:
                    self._written.set()
                if pieces:
                    sent = await connection.execute(_SEND, (f"quayline_{line}", pieces, self._term))
                    if not sent.rowcount:
                        return
