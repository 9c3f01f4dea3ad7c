"""Parsing and splitting, for a format made of interchanges."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.delimited.interchange import splitting
from quayline.formats.delimited.interchange.envelopes import EnvelopedSegments
from quayline.formats.delimited.interchange.message import InterchangeMessage
from quayline.formats.delimited.interchange.pieces import cut_pieces
from quayline.formats.delimited.interchange.syntax import HEADER_REACH, InterchangeSyntax
from quayline.formats.delimited.layout import PADDING, members, without_breaks
from quayline.formats.streams import Window
from quayline.formats.textual import TextFormat, TextOptionsT


class InterchangeFormat(TextFormat[TextOptionsT]):
    parses_lazily = True
    syntax_type: ClassVar[type[InterchangeSyntax]]
    message_type: ClassVar[type[InterchangeMessage]]
    header_remedy: ClassVar[str]
    """What a sound header looks like."""

    @property
    def carrier(self) -> str:
        """A set to read a stream in. UTF-8 gives back the very same bytes, whatever they are."""
        return self.options.encoding or charsets.DEFAULT

    def parse_text(self, text: str) -> InterchangeMessage:
        syntax = self._required_syntax(text.lstrip(PADDING)[:HEADER_REACH])
        segments = EnvelopedSegments(syntax.scan(text, self.carrier), syntax)
        message = self.message_type(self, syntax, segments)
        message.check()
        return message

    def check_path(self, path: str) -> None:
        self.syntax_type.compile_path(path)

    def cut(self, chunks: Iterable[bytes], *, into_transactions: bool) -> Iterator[bytes]:
        window = Window(charsets.decode_stream(chunks, self.carrier), self.limits)
        pieces = cut_pieces(window, self.syntax_type, self.carrier, 3 if into_transactions else 1)
        gather = splitting.transactions if into_transactions else splitting.interchanges
        return members(gather(pieces, self.limits), self.carrier, self.limits)

    def _required_syntax(self, start: str) -> InterchangeSyntax:
        if syntax := self.syntax_type.declared_in(start):
            return syntax
        headers = self.syntax_type.delimiter_fields
        if without_breaks(start)[:3].upper() in headers:
            cause, remedy = "the header does not declare sound delimiters", self.header_remedy
        else:
            missing = f"the message does not start with {self.syntax_type.wrappers[0].header}"
            cause = missing if start else "the message is empty"
            remedy = "check the sender and the format"
        raise ParseError(cause, place="segment 1", remedy=remedy, data=start)
