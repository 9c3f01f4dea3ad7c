"""A source's side of a framed conversation: each frame is answered once it is safe on disk."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from itertools import groupby

from quayline.connectors.base import Inbox, Receipt
from quayline.connectors.sockets.connection import Connection
from quayline.connectors.sockets.framing import Framer, Framing, Oversized
from quayline.errors import InvalidError, ParseError, UnavailableError
from quayline.formats import charsets
from quayline.formats.hl7 import acks

# MLLP release 2's own answers, for formats that have none.
COMMIT_ACK = b"\x06"
COMMIT_NAK = b"\x15"

_SECONDS_BETWEEN_TRIES = 1


@dataclass(frozen=True)
class FrameReceiver:
    inbox: Inbox
    framing: Framing
    follows_header: bool
    """Whether MSH-15 and MSH-16 decide which ACKs are sent."""
    is_mllp: bool

    async def converse(self, connection: Connection) -> None:
        framer = self.framing.framer()
        with suppress(OSError):
            while not framer.is_lost and (data := await connection.read()):
                frames = framer.feed(data, self.inbox.format.limits.message_bytes)
                for kind, alike in groupby(frames, type):
                    take = self._refuse if kind is Oversized else self._store
                    connection.write(await take(connection, list(alike)))  # type: ignore[arg-type]
                await connection.drain()
        await self._keep_rest(framer, connection)

    async def _refuse(self, _: Connection, frames: Sequence[Oversized]) -> bytes:
        error = self.inbox.format.limits.too_large()
        return b"".join(self._answer(e.start, self.inbox.refuse(e.start, error)) for e in frames)

    async def _store(self, connection: Connection, frames: Sequence[bytes]) -> bytes:
        """A sender that cannot be told of a refusal is made to wait until there is room."""
        if not self.is_mllp:
            frames = list(filter(None, frames))  # an empty one is a blank line or a keep-alive
        while frames:
            receipts = await self.inbox.receive(frames, connection.metadata)
            answers = list(map(self._answer, frames, receipts))
            if all(answers) or not is_unstored(receipts[0]):
                return b"".join(answers)
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
        return b""

    def _answer(self, frame: bytes, receipt: Receipt) -> bytes:
        if receipt.reply is None:
            commit = COMMIT_ACK if receipt.accepted else COMMIT_NAK
            return self.framing.wrap(commit) if self.is_mllp else b""
        if not receipt.reply:
            return b""
        replies, message_format = [receipt.reply], self.inbox.format
        if self.follows_header and message_format.name == "hl7":
            carrier = charsets.carrier(getattr(message_format.options, "encoding", None))
            replies = acks.as_asked(frame, receipt.reply, carrier, is_scripted=receipt.is_scripted)
        try:
            return b"".join(map(self.framing.wrap, replies))
        except InvalidError as error:
            self.inbox.report(f"a reply could not be sent: {error.cause}")
            return b""

    async def _keep_rest(self, framer: Framer, connection: Connection) -> None:
        """A sender that gets no acknowledgements will not send it again."""
        rest = framer.rest
        if framer.is_lost:
            error = ParseError("a length prefix is not a length", remedy="check lengthPrefix")
        elif self.is_mllp or not rest.strip() or self.inbox.format.acknowledge(b"", None):
            return
        else:
            remedy = "check that the sender frames messages as this source does"
            error = ParseError("the connection ended in the middle of a message", remedy=remedy)
        with suppress(UnavailableError):
            await self.inbox.store_error(error, connection.metadata, rest)


def is_unstored(receipt: Receipt) -> bool:
    """Whether the engine could not store it just now. A script may give any status."""
    return receipt.status == HTTPStatus.SERVICE_UNAVAILABLE and not receipt.is_scripted
