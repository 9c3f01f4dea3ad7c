"""A destination's side of a framed conversation: one message, and then its answer."""

from contextlib import suppress
from dataclasses import dataclass

from quayline.connections.base import AwayError
from quayline.connectors.base import Delivered, Outgoing, Result, Transient
from quayline.connectors.sockets.answers import Judge
from quayline.connectors.sockets.connection import Connection
from quayline.connectors.sockets.dialling import Dialler
from quayline.connectors.sockets.framing import Framing

_SECONDS_FOR_UNDUE_ANSWER = 1
_CLOSED = Transient("the receiver closed the connection without answering")


@dataclass(frozen=True, kw_only=True)
class Expectations:
    timeout_seconds: float
    application_ack_seconds: float
    is_strict: bool
    follows_header: bool
    """Whether MSH-15 and MSH-16 decide which ACKs to wait for."""
    awaits_reply: bool = True


class FrameSender:
    """A `Destination`. It learns two habits of its receiver, which HL7's header does not tell."""

    def __init__(self, dialler: Dialler, framing: Framing, expectations: Expectations) -> None:
        self._dialler = dialler
        self._framing = framing
        self._expected = expectations
        self._line: _Line | None = None
        self._answers_unasked: bool | None = None
        self._omits_application_acks = False

    async def send(self, outgoing: Outgoing) -> Result:
        framed, line = self._framing.wrap(outgoing.body), self._line
        if line is None or line.connection.has_ended or line.connection.transport.is_closing():
            await self.close()
            try:
                connection = await self._dialler.connect()
            except AwayError as error:
                return Transient(error.cause)
            line = self._line = _Line(connection, self._framing, self._expected.is_strict)
        line.begin(outgoing, framed)
        try:
            result = await self._exchange(line)
        except OSError as error:
            result = Transient(line.judge.doubt) if isinstance(error, TimeoutError) else _CLOSED
        except BaseException:
            await self.close()
            raise
        line.end()
        if isinstance(result, Transient):
            await self.close()  # a late answer must not be taken for the next message's
        return result

    async def close(self) -> None:
        if line := self._line:
            self._line = None
            line.connection.transport.abort()

    async def _exchange(self, line: "_Line") -> Result:
        asked, expected = line.judge.asked, self._expected
        if not expected.awaits_reply:
            line.judge.end()  # a greeting must not pass for an answer
            return await line.part(expected.timeout_seconds) or Delivered()
        if asked and asked.is_ack and not asked.commit_on_success:
            return await self._await_close(line)
        if asked and expected.follows_header and not asked.answer_on_success:
            if not self._answers_unasked:
                return await self._await_close(line)
            try:
                return await self._await_answer(line)
            except TimeoutError:
                self._answers_unasked = None
                raise
        return await self._await_answer(line)

    async def _await_answer(self, line: "_Line") -> Result:
        judge = line.judge
        result = await line.listen(self._expected.timeout_seconds)
        if result is None or result is not judge.commit:
            return result or _CLOSED
        if judge.has_heard_late:
            self._omits_application_acks = judge.has_heard_late = False
        is_due = judge.asked and judge.asked.application_on_success and not judge.asked.is_ack
        if is_due and self._expected.follows_header and not self._omits_application_acks:
            with suppress(OSError):
                seconds = self._expected.application_ack_seconds
                if final := await line.listen(seconds, past_commit=True):
                    return final
            # It may send them over a connection of its own, and the feed must not crawl.
            self._omits_application_acks = True
        return result

    async def _await_close(self, line: "_Line") -> Result:
        """No answer is due, but one that comes counts."""
        transport, asked, result = line.connection.transport, line.judge.asked, None
        # TLS cannot close by half, so an answer would be lost: leave time for one that may come.
        may_answer = self._answers_unasked is not False or (asked and asked.answer_on_error)
        if may_answer and not transport.can_write_eof():
            with suppress(TimeoutError):
                result = await line.listen(_SECONDS_FOR_UNDUE_ANSWER)
        result = result or await line.part(self._expected.timeout_seconds)
        if not (asked and asked.is_ack):
            self._answers_unasked = isinstance(result, Delivered)
        return result or Delivered()


class _Line:
    """A connection, with what has been heard on it."""

    def __init__(self, connection: Connection, framing: Framing, is_strict: bool) -> None:
        self.connection = connection
        self.judge = Judge(is_strict=is_strict)
        self._is_spent = False
        self._framing = framing
        self._framer = framing.framer()
        self._limit = 0

    def begin(self, outgoing: Outgoing, framed: bytes) -> None:
        self._limit = outgoing.format.limits.message_bytes
        if greeting := self.connection.take_unread():
            self._hear(greeting)
        self.connection.on_data = None
        self.connection.write(framed)
        self.judge.begin(outgoing)

    def end(self) -> None:
        self.judge.end()
        self.connection.on_data = self._hear
        if self._is_spent:
            self.connection.transport.abort()

    async def listen(self, seconds: float, *, past_commit: bool = False) -> Result | None:
        """None if the receiver closes first. Raises `OSError`, which may be `TimeoutError`."""
        deadline = self.connection.clock() + seconds
        while data := await self.connection.read(deadline):
            if result := self._hear(data) or (None if past_commit else self.judge.commit):
                return result
        return None

    async def part(self, seconds: float) -> Result | None:
        """Closes our half. A receiver that closes in turn has at least read the message."""
        transport, self._is_spent = self.connection.transport, True
        self.judge.doubt = "the receiver neither answered nor closed the connection"
        if not transport.is_closing():
            transport.write_eof() if transport.can_write_eof() else transport.close()
        return await self.listen(seconds)

    def _hear(self, data: bytes) -> Result | None:
        result = None
        for frame in self._framer.feed(data, self._limit):
            if frame and isinstance(frame, bytes):
                result = self.judge.hear(frame) or result
        while self.judge.to_say and not self._is_spent:
            self.connection.write(self._framing.wrap(self.judge.to_say.pop(0)))
        if self._framer.is_lost:
            self.connection.transport.abort()
            return result or Transient("the receiver's reply did not start with its length")
        return result
