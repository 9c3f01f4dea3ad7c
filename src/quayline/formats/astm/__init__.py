"""ASTM E1394 (CLSI LIS2), the records that laboratory analysers send."""

import re
from collections.abc import Iterable, Iterator

from quayline import clock
from quayline.errors import NodeError, ParseError
from quayline.formats import charsets
from quayline.formats.astm import frames, splitting
from quayline.formats.astm.groups import AstmOutline
from quayline.formats.astm.syntax import STANDARD, AstmSyntax, declared_syntax
from quayline.formats.delimited.layout import (
    PADDING,
    Endings,
    Scan,
    SpacedMessage,
    SpacedSegments,
    members,
    other_delimiters,
)
from quayline.formats.delimited.paths import Path
from quayline.formats.streams import Window
from quayline.formats.textual import TextFormat, TextOptions

_LINES = Endings("\r")


class AstmMessage(SpacedMessage):
    outline_type = AstmOutline

    def _check_settable(self, path: Path) -> None:
        super()._check_settable(path)
        if path.field == 1:
            raise NodeError("field 1 is the record's type", remedy="insert a new record")


class Astm(TextFormat[TextOptions]):
    name = "astm"
    extension = "astm"
    options_type = TextOptions
    parses_lazily = True

    def decode(self, data: bytes) -> str:
        is_framed = frames.STX.encode() in data and not charsets.is_wide(self.encoding_of(""))
        return super().decode(frames.unframed(data) if is_framed else data)

    def parse_text(self, text: str) -> AstmMessage:
        scan = Scan(text, _LINES)
        syntax = _required_syntax(scan.source[:80])
        segments = SpacedSegments(scan.read(), syntax)
        message = AstmMessage(self, syntax, segments)
        message.check_segments("record")
        for header in segments.named("H")[1:]:
            other = declared_syntax(header[0])
            if not other or other.encoding_characters != syntax.encoding_characters:
                raise other_delimiters(f"record {segments.position(header) + 1}")
        return message

    def create(self) -> AstmMessage:
        return self.parse_text(f"H|\\^&||||||||||P|LIS2-A2|{clock.stamp('%Y%m%d%H%M%S')}\rL|1|N\r")

    def check_path(self, path: str) -> None:
        AstmSyntax.compile_path(path)

    def escape(self, value: str, before: str) -> str:
        return (declared_syntax(before.lstrip(PADDING)) or STANDARD).escape(value)

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        carrier = charsets.carrier(self.options.encoding)
        window = Window(charsets.decode_stream(chunks, carrier), self.limits)
        return members(splitting.messages(window), carrier, self.limits)


def _required_syntax(start: str) -> AstmSyntax:
    if syntax := declared_syntax(start):
        return syntax
    if re.match(r"[Hh]\W", start):
        cause, remedy = "the header does not declare four delimiters", "start it with H|\\^&"
    else:
        cause = "the message does not start with an H record" if start else "the message is empty"
        remedy = "check the sender and the format"
    raise ParseError(cause, place="record 1", remedy=remedy, data=start)
