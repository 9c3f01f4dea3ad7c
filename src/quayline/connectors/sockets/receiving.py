"""A source's side of a framed conversation: each frame is answered once it is safe on disk."""

import asyncio
import logging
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

log = logging.getLogger(__name__)

# MLLP release 2's own answers, for formats that have none.
COMMIT_ACK = b"\x06"
COMMIT_NAK = b"\x15"

_SECONDS_BETWEEN_TRIES = 1
_MOST_FRAMES_AT_ONCE = 500
"""One read may hold 100,000 empty frames, each of which grows into a record and an answer."""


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
                while frames:
                    with connection.pace:
                        await self._take(connection, frames[:_MOST_FRAMES_AT_ONCE])
                    del frames[:_MOST_FRAMES_AT_ONCE]  # an idle connection must keep none
                    await connection.drain()
                await connection.room_for(framer.size)
        await self._keep_rest(framer, connection)

    async def _take(self, connection: Connection, frames: list[bytes | Oversized]) -> None:
        for _, alike in groupby(frames, type):
            whole = []
            for frame in alike:
                if isinstance(frame, Oversized):
                    connection.write(self._refuse(frame.start))
                elif frame or self.is_mllp:  # else it is a blank line or a keep-alive
                    whole.append(frame)
            connection.write(await self._store(connection, whole))

    def _refuse(self, start: bytes) -> bytes:
        return self._answer(start, self.inbox.refuse(start, self.inbox.format.limits.too_large()))

    async def _store(self, connection: Connection, frames: Sequence[bytes]) -> bytes:
        """A sender that cannot be told of a refusal is made to wait until there is room."""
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
            log.warning("channel %s could not send a reply: %s", self.inbox.channel_id, error.cause)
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
