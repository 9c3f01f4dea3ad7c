"""The ASTM E1381 (CLSI LIS1) link, in the role of the computer system. No I/O, and no clock.

Feed it bytes, take its events until there are none, write its output, and call again by `deadline`.
"""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from quayline.connectors.astm.assembly import Assembly
from quayline.connectors.astm.frames import ACK, ENQ, EOT, NAK, Frame, Scanner

# Sections 6.2.6, 6.5.1.2 and 6.5.2.
SENDER_SECONDS = 15
_RECEIVER_SECONDS = 30
_BUSY_SECONDS = 10
_CONTENTION_SECONDS = 20
_TRIES = 6


@dataclass(frozen=True)
class Received:
    """Whole messages. The frame that completed them waits for `Link.answer`."""

    text: bytes = field(repr=False)


@dataclass(frozen=True)
class Unfinished:
    """Acknowledged frames whose message never ended. They may not be sent again."""

    text: bytes = field(repr=False)


@dataclass(frozen=True)
class TooLarge:
    """The rest of the transfer is refused."""


@dataclass(frozen=True)
class Sent:
    """The outcome of `Link.send`."""

    fault: str | None = None
    is_silent: bool = False
    """The peer stopped answering, and might yet answer too late."""


Event = Received | Unfinished | TooLarge | Sent


class _State(Enum):
    NEUTRAL = auto()
    RECEIVING = auto()
    REFUSING = auto()
    ASKING = auto()
    SENDING = auto()


class Link:
    """Without an `assembly` it cannot receive, and tells the peer that it is busy."""

    def __init__(self, assembly: Assembly | None, limit: int) -> None:
        self.limit = limit
        self._assembly = assembly
        self._scanner = Scanner()
        self._state = _State.NEUTRAL
        self._events: deque[Event] = deque()
        self._output = bytearray()
        self._timer: float | None = None
        self._now = 0.0
        self._accepted: Frame | None = None
        self._unanswered: tuple[Frame, int] | None = None
        self._to_send: deque[bytes] = deque()
        self._patience: float = SENDER_SECONDS
        self._tries = 0
        self._quiet_until = 0.0

    @property
    def deadline(self) -> float | None:
        is_waiting = self._state is _State.NEUTRAL and self._to_send
        return self._quiet_until if is_waiting else self._timer

    @property
    def size(self) -> int:
        """How many of the peer's bytes it holds."""
        kept = [self._assembly, self._accepted]
        return self._scanner.size + sum(len(each.text) for each in kept if each)

    def feed(self, data: bytes) -> None:
        self._scanner.feed(data)

    def take_output(self) -> bytes:
        output, self._output = bytes(self._output), bytearray()
        return output

    def send(self, frames: list[bytes], seconds: float = SENDER_SECONDS) -> None:
        """One transfer at a time: call it again only after `Sent`."""
        self._to_send, self._patience = deque(frames), seconds

    def answer(self, *, is_stored: bool, now: float) -> None:
        assert self._assembly is not None
        assert self._unanswered is not None
        self._now, (frame, completed) = now, self._unanswered
        self._unanswered = None
        if is_stored:
            self._assembly.add(frame, less=completed)
            self._accepted = frame
        self._reply(ACK if is_stored else NAK)

    def close(self) -> list[Event]:
        """The connection has ended."""
        self._give_up_message()
        return list(self._events)

    def next_event(self, now: float) -> Event | None:
        return self._events.popleft() if self.advance(now) else None

    def advance(self, now: float) -> bool:
        """Go on until there is an event, and say whether there is."""
        self._now = now
        while not self._events:
            if (token := self._scanner.next(self.limit + 2)) is not None:
                self._hear(token)
            elif self._timer is not None and now >= self._timer:
                self._time_out()
            elif self._state is _State.NEUTRAL and self._to_send and now >= self._quiet_until:
                self._state = _State.ASKING
                self._transmit(ENQ)
            else:
                return False
        return True

    def _hear(self, token: Frame | bytes) -> None:
        if self._state is _State.ASKING:
            self._hear_answer_to_enquiry(token)
        elif self._state is _State.SENDING:
            self._hear_answer_to_frame(token)
        elif token == ENQ:
            self._begin_receiving()
        elif self._state is _State.NEUTRAL:
            return
        elif token == EOT:
            self._end_receiving()
        elif isinstance(token, Frame):
            self._receive(token)

    def _time_out(self) -> None:
        if self._state in (_State.ASKING, _State.SENDING):
            self._end_sending(Sent("no answer came in time", is_silent=True))
        else:
            self._state, self._timer = _State.NEUTRAL, None
            self._give_up_message()

    def _begin_receiving(self) -> None:
        self._end_receiving()  # the last transfer's EOT may have been lost
        if self._assembly is None:
            self._output += NAK
        else:
            self._state, self._accepted = _State.RECEIVING, None
            self._reply(ACK)

    def _end_receiving(self) -> None:
        """Some instruments make a transfer of each record, so the message may yet go on."""
        if self._assembly and not self._assembly.is_between_records:
            self._give_up_message()
        self._state, self._quiet_until = _State.NEUTRAL, 0.0
        self._start_idle_timer()

    def _start_idle_timer(self) -> None:
        is_open = self._assembly and self._assembly.text
        self._timer = self._now + _RECEIVER_SECONDS if is_open else None

    def _receive(self, frame: Frame) -> None:
        assembly = self._assembly
        assert assembly is not None
        if self._state is _State.REFUSING:
            self._reply(NAK)
        elif frame == self._accepted:  # our ACK was lost
            self._reply(ACK)
        elif len(assembly.text) + len(frame.text) > self.limit:
            assembly.take()
            self._state = _State.REFUSING
            self._events.append(TooLarge())
            self._reply(NAK)
        elif not self._is_next(frame, is_first=not assembly.text):
            self._reply(NAK)
        else:
            self._accept(frame, assembly)

    def _is_next(self, frame: Frame, *, is_first: bool) -> bool:
        """Some instruments count afresh for each message."""
        last = (self._accepted and self._accepted.number) or 0
        return frame.number == (last + 1) % 8 or (frame.number == 1 and is_first)

    def _accept(self, frame: Frame, assembly: Assembly) -> None:
        if assembly.is_restarted_by(frame):
            self._give_up_message()
        completed = assembly.completed_by(frame)
        self._unanswered = frame, len(completed)
        if completed:
            self._events.append(Received(completed))
        else:
            self.answer(is_stored=True, now=self._now)

    def _give_up_message(self) -> None:
        if self._assembly and (text := self._assembly.take()).strip():
            self._events.append(Unfinished(text))

    def _reply(self, character: bytes) -> None:
        self._output += character
        self._timer = self._now + _RECEIVER_SECONDS

    def _hear_answer_to_enquiry(self, token: Frame | bytes) -> None:
        if token == ACK:
            self._state, self._tries = _State.SENDING, 1
            self._transmit(self._to_send[0])
        elif token == NAK:
            self._to_send.clear()
            self._stand_back(_BUSY_SECONDS)
            self._events.append(Sent("the receiver is busy"))
        elif token == ENQ:  # contention: the instrument goes first, with its next ENQ
            self._stand_back(_CONTENTION_SECONDS)

    def _stand_back(self, seconds: float) -> None:
        self._state, self._quiet_until = _State.NEUTRAL, self._now + seconds
        self._start_idle_timer()

    def _hear_answer_to_frame(self, token: Frame | bytes) -> None:
        if token in (ACK, EOT):  # EOT accepts it too, with a request to stop that may be ignored
            self._to_send.popleft()
            self._tries = 0
        if not self._to_send:
            self._end_sending(Sent())
        elif self._tries == _TRIES:
            self._end_sending(Sent("the receiver refused a frame six times"))
        else:
            self._tries += 1
            self._transmit(self._to_send[0])

    def _transmit(self, data: bytes) -> None:
        self._output += data
        self._timer = self._now + self._patience

    def _end_sending(self, outcome: Sent) -> None:
        self._output += EOT
        self._to_send.clear()
        self._stand_back(0)
        self._events.append(outcome)
