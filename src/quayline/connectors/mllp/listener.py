"""The MLLP source: a listener that answers each frame once it is safe on disk."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar, Literal

from quayline import system
from quayline.connectors.base import Host, Inbox, Metadata, Port, Receipt, SourceSettings
from quayline.connectors.mllp.framing import COMMIT_ACK, COMMIT_NAK, Framer, Oversized, framed
from quayline.errors import UnavailableError

log = logging.getLogger(__name__)

_READ_SIZE = 256 * 1024
_SECONDS_TO_FINISH = 5


@dataclass(frozen=True, kw_only=True)
class MllpSourceSettings(SourceSettings):
    """Listens for MLLP connections."""

    EXAMPLE: ClassVar = {"type": "mllp", "port": 6661}

    type: Literal["mllp"]
    host: Host = "127.0.0.1"
    """The address to listen on. 0.0.0.0 lets other machines connect."""
    port: Port
    """The port to listen on."""

    def addresses(self) -> list[str]:
        return [f"listens for MLLP on {self.host}:{self.port}"]

    def can_run_beside(self, other: SourceSettings) -> bool:
        return getattr(other, "port", None) != self.port

    def open(self, inbox: Inbox) -> "MllpListener":
        return MllpListener(self, inbox)


@dataclass(eq=False)
class _Peer:
    writer: asyncio.StreamWriter
    task: asyncio.Task[None] | None
    heard_at: float
    awaits_answer: bool = False


class MllpListener:
    def __init__(self, settings: MllpSourceSettings, inbox: Inbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._server: asyncio.Server | None = None
        self._peers: set[_Peer] = set()

    async def start(self) -> None:
        host, port = self._settings.host, self._settings.port
        try:
            self._server = await asyncio.start_server(
                self._serve, host, port, limit=_READ_SIZE, backlog=1024
            )
        except OSError as error:
            raise UnavailableError(
                f"cannot listen on {host}:{port}: {system.describe(error)}",
                place="source.connector",
                remedy="choose another port, or stop what is using this one",
            ) from None

    async def stop(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        for peer in self._peers:
            if not peer.awaits_answer:
                peer.writer.close()
        if tasks := [peer.task for peer in self._peers if peer.task]:
            await asyncio.wait(tasks, timeout=_SECONDS_TO_FINISH)
        for peer in self._peers:
            peer.writer.transport.abort()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = _Peer(writer, asyncio.current_task(), asyncio.get_running_loop().time())
        try:
            if self._server and self._make_room():
                self._peers.add(peer)
                with suppress(OSError):
                    await self._converse(reader, peer)
        finally:
            self._peers.discard(peer)
            writer.close()

    def _make_room(self) -> bool:
        """At the limit, a long-silent connection gives way: its peer may be the one who is back."""
        limit = self._inbox.format.limits.connections_per_listener
        if len(self._peers) < limit:
            return True
        quietest = min(self._peers, key=lambda peer: peer.heard_at)
        if asyncio.get_running_loop().time() - quietest.heard_at > 60:
            self._peers.discard(quietest)
            quietest.writer.close()
            return True
        log.warning(
            "channel %s refused a connection: it has %d, the setting limits.connectionsPerListener",
            *(self._inbox.channel_id, limit),
        )
        return False

    async def _converse(self, reader: asyncio.StreamReader, peer: _Peer) -> None:
        writer, framer, clock = peer.writer, Framer(), asyncio.get_running_loop().time
        system.keep_alive(writer.get_extra_info("socket"))
        metadata = {"REMOTE_IP_ADDRESS": (writer.get_extra_info("peername") or [""])[0]}
        while self._server and (data := await reader.read(_READ_SIZE)):
            peer.heard_at = clock()
            if frames := framer.feed(data, self._inbox.format.limits.message_bytes):
                peer.awaits_answer = True
                receipts = await self._take(frames, metadata)
                peer.awaits_answer = False
                if writer.is_closing():
                    return
                writer.write(b"".join(map(_answer, receipts)))
                await writer.drain()

    async def _take(self, frames: list[bytes | Oversized], metadata: Metadata) -> list[Receipt]:
        receipts = []
        for _, alike in groupby(frames, type):
            whole = []
            for frame in alike:
                if isinstance(frame, Oversized):
                    too_large = self._inbox.format.limits.too_large()
                    receipts.append(self._inbox.refuse(frame.start, too_large))
                else:
                    whole.append(frame)
            if whole:
                receipts += await self._inbox.receive(whole, metadata)
        return receipts


def _answer(receipt: Receipt) -> bytes:
    if receipt.reply is None:
        return framed(COMMIT_ACK if receipt.accepted else COMMIT_NAK)
    return framed(receipt.reply) if receipt.reply else b""
