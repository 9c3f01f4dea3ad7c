"""The Hub's end of one engine's link. It trusts nothing that arrives, and bounds all of it."""

import asyncio
import time
from contextlib import suppress
from itertools import count

from starlette.websockets import WebSocket, WebSocketDisconnect

from quayline.errors import InvalidError, LimitError, UnavailableError
from quayline.hub_link import frames
from quayline.hub_link.frames import Answer, Frame, Parting, Report, Request
from quayline.limits import KIB

_SECONDS_FOR_ANSWER = 300
# What an engine may send unasked in each period. A small frame counts as a larger one.
_PERIOD_SECONDS, _UNASKED_BYTES, _LEAST_COST = 10, 1024 * KIB, 4 * KIB


class NoAnswerError(UnavailableError):
    """The call may or may not have run."""


class Link:
    def __init__(self, socket: WebSocket) -> None:
        self.report: Report | None = None
        self.has_unreadable_report = False
        self.heard_at = time.time()
        self.parting: int | None = None
        self._socket = socket
        self._ids = count()
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self._unanswered: dict[int | None, asyncio.Future[Answer | None]] = {}
        self._ended = asyncio.Event()
        self._period_ends, self._unasked = 0.0, 0

    @property
    def is_open(self) -> bool:
        return not self._ended.is_set()

    async def ask(self, request: Request) -> Answer:
        """A request is sent once, and never again."""
        if len(self._unanswered) >= frames.MOST_CALLS_AT_ONCE:
            cause = "the engine has too many calls under way, so this one was not sent"
            raise UnavailableError(cause, remedy="try again")
        number = next(self._ids)
        try:
            data = frames.encode(frames.REQUEST, request, number)
        except ValueError:
            raise InvalidError("an argument is not valid Unicode", remedy="use UTF-8") from None
        if len(data) > frames.LARGEST_FRAME:
            cause = f"a call through a Hub can have up to {frames.LARGEST_FRAME:,} bytes"
            raise LimitError(cause, remedy="a person at the site can use its console")
        self._unsent.put_nowait(data)
        # It keeps its place if the caller gives up, since the engine still works on it.
        coming: asyncio.Future[Answer | None] = asyncio.Future()
        self._unanswered[number] = coming
        try:
            async with asyncio.timeout(_SECONDS_FOR_ANSWER):
                answer = await coming
        except TimeoutError:
            raise NoAnswerError(f"no answer came in {_SECONDS_FOR_ANSWER} seconds") from None
        if answer is None:
            cause = "its answer cannot be read" if self.is_open else "the link broke"
            raise NoAnswerError(cause)
        return answer

    def end(self, parting: int | None = None) -> None:
        if self.is_open:
            self.parting = parting
            self._ended.set()
            for coming in self._unanswered.values():
                _settle(coming, None)

    async def run(self, greeting: bytes) -> None:
        """Until either end closes it, or the engine falls silent."""
        self._unsent.put_nowait(greeting)
        tasks = [asyncio.create_task(job) for job in (self._read(), self._write())]
        try:
            await self._ended.wait()
        finally:
            self.end()
            for task in tasks:
                task.cancel()

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the reader learns why
            while True:
                await self._socket.send_bytes(await self._unsent.get())

    async def _read(self) -> None:
        try:
            while self.is_open:
                async with asyncio.timeout(frames.SECONDS_OF_SILENCE):
                    message = await self._socket.receive()
                if message["type"] == "websocket.disconnect":
                    self.end(message["code"])
                elif not self._take(message.get("bytes") or b""):
                    self.end(Parting.MISBEHAVED)
        except TimeoutError:
            pass
        finally:
            self.end()

    def _take(self, data: bytes) -> bool:
        """False for what no release would send."""
        self.heard_at = time.time()
        if (frame := frames.decode(data)) is None:
            return False
        if frame.type == frames.ANSWER and frame.id in self._unanswered:
            _settle(self._unanswered.pop(frame.id), frames.read(Answer, frame.body))
            return True
        return self._take_unasked(frame, len(data))

    def _take_unasked(self, frame: Frame, size: int) -> bool:
        if time.monotonic() > self._period_ends:
            self._period_ends, self._unasked = time.monotonic() + _PERIOD_SECONDS, 0
        self._unasked += max(size, _LEAST_COST)
        if self._unasked > _UNASKED_BYTES:
            return False
        if frame.type == frames.REPORT:
            self.report = frames.read(Report, frame.body)
            self.has_unreadable_report = self.report is None
        return True


def _settle(coming: asyncio.Future[Answer | None], answer: Answer | None) -> None:
    if not coming.done():
        coming.set_result(answer)
