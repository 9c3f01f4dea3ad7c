"""What the formats made of text share: a character set, and a form that people can type."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from quayline.formats import charsets
from quayline.formats.base import Format, FormatOptions, Message


@dataclass(frozen=True, kw_only=True)
class TextOptions(FormatOptions):
    encoding: charsets.Encoding | None = None
    """The sender's character set. By default the one that the message declares, else UTF-8."""


TextOptionsT = TypeVar("TextOptionsT", bound=TextOptions)


class TextFormat(Format[TextOptionsT]):
    sample_encoding = "text"

    @abstractmethod
    def parse_text(self, text: str) -> "TextMessage":
        """Raises `ParseError` or `LimitError`, and nothing else, whatever the text."""

    @abstractmethod
    def escape(self, value: str, before: str) -> str:
        """A value, made safe to stand in a template after the template's fixed text `before`.

        `before` shows the delimiters that the template declares, and whether a quote is open.
        """

    def declared_encoding(self, start: str) -> str | None:
        """The known character set that a message declares. Only ASCII in `start` is reliable."""
        return None

    def parse(self, data: bytes) -> "TextMessage":
        self.limits.check_size(len(data))
        return self.parse_text(self.decode(data))

    def decode(self, data: bytes) -> str:
        return charsets.decode(data, self.encoding_of(data[:4096].decode("latin-1")))

    def encode(self, text: str) -> bytes:
        return charsets.encode(text, self.encoding_of(text[:4096]))

    def encoding_of(self, start: str) -> str:
        return self.options.encoding or self.declared_encoding(start) or charsets.DEFAULT

    def from_sample(self, body: str) -> bytes:
        return self.encode(body.removeprefix(charsets.BOM))

    def to_sample(self, data: bytes) -> str:
        return charsets.readable(self.decode(data))


class TextMessage(Message):
    format: TextFormat[Any]

    @abstractmethod
    def to_text(self) -> str:
        """The whole message, with any undecoded bytes as lone surrogates."""

    def escape(self, value: str, before: str) -> str:
        """A value, made safe to stand in a node's text after the fixed text `before`."""
        return self.format.escape(value, before)

    def declare_encoding(self, encoding: str) -> None:
        """Correct the message's own label, if it has one, for going out in another set."""

    def to_bytes(self, encoding: str | None = None) -> bytes:
        if encoding:
            relabelled = self.copy()
            relabelled.declare_encoding(encoding)
            return charsets.encode(relabelled.to_text(), encoding)
        return self.format.encode(self.to_text())

    def _each_encoded(self, texts: Iterable[str]) -> Iterator[bytes]:
        """Parts of the message, in its own character set."""
        encoding = self.format.encoding_of(self.to_text()[:4096])
        return (charsets.encode(text, encoding) for text in texts)

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return self.format.parse_text, (self.to_text(),)
