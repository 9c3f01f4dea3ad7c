"""HL7 version 2, in its usual pipe-delimited encoding."""

from collections.abc import Iterable, Iterator

from quayline import clock
from quayline.errors import ParseError, QuaylineError
from quayline.formats import charsets
from quayline.formats.delimited.segments import Segments
from quayline.formats.hl7 import acks, lines
from quayline.formats.hl7.message import CHARACTER_SETS, Hl7Message
from quayline.formats.hl7.syntax import STANDARD, Hl7Syntax, declared_syntax
from quayline.formats.textual import TextFormat, TextOptions

_ESCAPE = 0x1B


class Hl7(TextFormat[TextOptions]):
    name = "hl7"
    extension = "hl7"
    options_type = TextOptions
    parses_lazily = True

    def parse_text(self, text: str) -> Hl7Message:
        if lines.is_plain(text):
            syntax, texts = STANDARD, text.removesuffix("\r").split("\r")
            tags = [line[:3] for line in texts]
        else:
            syntax, texts = lines.read_segments(text)
            tags = [line[:9].partition(syntax.field)[0].upper() for line in texts]
            if tags[0] != "MSH" or tags.count("MSH") > 1:
                lines.check_later_headers(texts, tags, syntax)
        return Hl7Message(self, syntax, Segments([[line] for line in texts], tags))

    def decode(self, data: bytes) -> str:
        """Every set that a header can declare keeps ASCII as it is, until an escape shifts it."""
        is_ascii = not self.options.encoding and data.isascii() and _ESCAPE not in data
        return data.decode() if is_ascii else super().decode(data)

    def encode(self, text: str) -> bytes:
        is_ascii = not self.options.encoding and text.isascii()
        return text.encode() if is_ascii else super().encode(text)

    def create(self) -> Hl7Message:
        return self.parse_text(f"MSH|^~\\&|||||{clock.stamp('%Y%m%d%H%M%S%z')}||||P|2.5.1")

    def check_path(self, path: str) -> None:
        Hl7Syntax.compile_path(path)

    def escape(self, value: str, before: str) -> str:
        return (declared_syntax(before[:200].lstrip(lines.PADDING)) or STANDARD).escape(value)

    def declared_encoding(self, start: str) -> str | None:
        if start.startswith("MSH|") and start.partition("\r")[0].count("|") < 17:
            return None  # most headers end before MSH-18
        if not (header := lines.header_fields(start)):
            return None
        syntax, fields = header
        first, _, others = fields[18].upper().partition(syntax.repetition)
        # Japanese senders leave the first repetition as ASCII, and name their set in the second.
        alternate = others.partition(syntax.repetition)[0] if "ISO IR" in others else ""
        return CHARACTER_SETS.get(first.strip()) or CHARACTER_SETS.get(alternate.strip())

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return lines.split_messages(chunks, self.options.encoding, self.limits)

    def is_plain(self, frame: bytes) -> bool:
        if not frame.startswith(b"MSH") or len(frame) > self.limits.message_bytes:
            return False
        try:
            return lines.is_plain(self.decode(frame))
        except ParseError:
            return False

    def acknowledge(self, data: bytes, refusal: QuaylineError | None) -> bytes:
        carrier = charsets.carrier(self.options.encoding)
        answer = acks.acknowledge(data[:8192].decode(carrier, "replace"), refusal)
        return answer.encode(carrier, "replace") if answer else b""

    def join_acknowledgements(self, batch: bytes, answers: list[bytes]) -> bytes:
        carrier = charsets.carrier(self.options.encoding)
        texts = [answer.decode(carrier) for answer in answers if answer]
        start = batch[:8192].decode(carrier, "replace")
        return acks.wrap_batch(start, "".join(texts), len(texts)).encode(carrier, "replace")
