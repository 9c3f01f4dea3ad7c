"""Decides which of a receiver's frames answers the message in flight, and how. No I/O."""

import logging
from contextlib import suppress

from quayline.connectors.base import Delivered, Outgoing, Rejected, Result, Transient
from quayline.connectors.sockets.receiving import COMMIT_ACK, COMMIT_NAK
from quayline.errors import QuaylineError
from quayline.formats import charsets
from quayline.formats.hl7 import acks

log = logging.getLogger(__name__)

_MOST_REMEMBERED = 1000


class Judge:
    """Follows one connection."""

    def __init__(self, *, is_strict: bool) -> None:
        self.asked: acks.Asked | None = None
        """By the message in flight, if it is HL7."""
        self.commit: Delivered | None = None
        """Its commit ACK. An application ACK may follow."""
        self.doubt = ""
        """Why nothing so far has counted as its answer."""
        self.has_heard_late = False
        self.to_say: list[bytes] = []
        self._is_strict = is_strict
        self._outgoing: Outgoing | None = None
        self._carrier = "latin-1"
        self._committed: dict[str, tuple[str, int]] = {}
        """By control id, the node and id of each message that has had only its commit ACK."""

    def begin(self, outgoing: Outgoing) -> None:
        self._outgoing, self.commit, self.doubt = outgoing, None, "no answer came in time"
        self._carrier = charsets.carrier(getattr(outgoing.format.options, "encoding", None))
        is_hl7 = outgoing.format.name == "hl7"
        self.asked = acks.asked_by(outgoing.body, self._carrier) if is_hl7 else None

    def end(self) -> None:
        if self._outgoing and self.commit and self.asked:
            self._committed[self.asked.control_id] = self._outgoing.node, self._outgoing.message_id
            if len(self._committed) > _MOST_REMEMBERED:
                del self._committed[next(iter(self._committed))]
        self._outgoing = self.commit = None

    def hear(self, frame: bytes) -> Result | None:
        """The final result, if this frame gives it."""
        ack = acks.read_ack(frame.decode(self._carrier, "replace"))
        if ack and self._is_late(ack):
            self._confirm(frame, ack)
            return None
        if self._outgoing is None:
            return None
        result = self._judge_ack(frame, ack) if ack else self._judge_other(frame, self._outgoing)
        if result:
            self._outgoing, asked = None, self.asked
            # A receiver that skips a commit ACK may only have copied our MSH-15 into its own ACK.
            if self.commit or (asked and asked.is_enhanced and not asked.commit_on_success):
                self._confirm(frame, ack)
        return result

    def _confirm(self, frame: bytes, ack: acks.Ack | None) -> None:
        """Only an ACK that names a message, or two engines could answer each other for ever."""
        if ack and ack.control_id and ack.code in acks.APPLICATION:
            self.to_say += acks.confirmation(frame, self._carrier)

    def _is_late(self, ack: acks.Ack) -> bool:
        """Whether it is the application ACK of an earlier message, which may share its id."""
        if ack.code not in acks.APPLICATION or not self._committed:
            return False
        if self.commit and self._is_ours(ack):
            return False
        earlier = self._committed.pop(ack.control_id or next(iter(self._committed)), None)
        if earlier:
            self.has_heard_late = True
            if ack.code in acks.REJECTING:
                words = "destination %s: the receiver committed message %d, and later answered %s"
                log.warning(words, *earlier, ack.code)
        return bool(earlier)

    def _judge_ack(self, frame: bytes, ack: acks.Ack) -> Result | None:
        if not self._is_ours(ack):
            self.doubt = "the receiver's ACK did not name this message in MSA-2"
        elif ack.code == "CA":
            self.commit = Delivered(frame)
        elif ack.code == "AA":
            return Delivered(frame)
        elif ack.code in acks.REJECTING:
            return Rejected(frame, ack.code, ack.error_code, error_field=ack.error_field)
        else:
            self.doubt = "the receiver's ACK had an unknown code in MSA-1"
        return None

    def _judge_other(self, frame: bytes, outgoing: Outgoing) -> Result | None:
        if frame == COMMIT_NAK:
            return Transient("the receiver could not store the message")
        if frame == COMMIT_ACK:
            return Delivered(frame)
        if self.asked:
            self.doubt = "the receiver's reply was not an ACK"
        elif outgoing.format.name == "iso8583" and not _is_card_response(frame, outgoing):
            self.doubt = "the receiver's reply was not the response to this message"
        else:
            return Delivered(frame)
        return None

    def _is_ours(self, ack: acks.Ack) -> bool:
        if self.asked is None or ack.control_id == self.asked.control_id:
            return True
        return not ack.control_id and not self._is_strict


def _is_card_response(frame: bytes, outgoing: Outgoing) -> bool:
    """A host also sends requests, such as echo tests. A response type's third digit is odd."""
    with suppress(QuaylineError):
        request, reply = outgoing.format.parse(outgoing.body), outgoing.format.parse(frame)
        is_response = reply.get_value("mti")[2] in "13579"
        return is_response and reply.get_value("11") in ("", request.get_value("11"))
    return bool(frame)
