"""Takes records out of the ASTM E1381 (CLSI LIS1) frames that a capture leaves in a file."""

import re
from typing import NamedTuple

from quayline.errors import ParseError
from quayline.formats.delimited.layout import PADDING

STX = "\x02"

_FRAME = re.compile(
    f"[{PADDING}]*+\x02([0-7]?)([^\x02\x03\x17]*+)([\x03\x17])((?:[0-9A-Fa-f]{{2}})?)"
)
_CAPTURE_AGAIN = "have the analyser send the message again"


class _Frame(NamedTuple):
    number: str
    text: str
    end: str
    checksum: str

    @property
    def is_intact(self) -> bool:
        """An editor may have changed the line endings since the sum was taken."""
        sent = self.number + self.text.replace("\r\n", "\r").replace("\n", "\r") + self.end
        sums = (sum(each.encode("latin-1")) % 256 for each in (sent, "".join(self[:3])))
        return not self.checksum or int(self.checksum, 16) in sums


def unframed(data: bytes) -> bytes:
    """The frames' texts, joined. This comes before decoding, as a frame may part a character."""
    frames = _frames(data.decode("latin-1"))
    texts, previous = [], ""
    for position, frame in enumerate(frames):
        place, following = f"frame {position + 1}", frames[position + 1 : position + 2]
        is_intact = frame.is_intact
        sent_again = frame.number and following and following[0].number == frame.number
        if sent_again and (not is_intact or following[0] == frame):
            continue
        if not is_intact:
            cause = "the frame's checksum is wrong, and it was not sent again"
            raise ParseError(cause, place=place, remedy=_CAPTURE_AGAIN, data=frame.text)
        if previous and frame.number not in ("1", previous, str((int(previous) + 1) % 8)):
            raise ParseError(
                "a frame is missing before this one", place=place, remedy=_CAPTURE_AGAIN
            )
        ends_record = frame.end == "\x03" and not frame.text.endswith(("\r", "\n"))
        texts.append(frame.text + "\r" if ends_record else frame.text)
        previous = frame.number
    return "".join(texts).encode("latin-1")


def _frames(text: str) -> list[_Frame]:
    frames, at = [], 0
    while found := _FRAME.match(text, at):
        frames.append(_Frame(*found.groups()))
        at = found.end()
    if rest := text[at:].lstrip(PADDING):
        cause = "the frame has no end" if rest[0] == STX else "there is text outside the frames"
        raise ParseError(
            cause, place=f"offset {len(text) - len(rest)}", remedy=_CAPTURE_AGAIN, data=rest
        )
    return frames
