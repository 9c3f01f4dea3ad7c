"""XML 1.0 with namespaces, kept just as it was written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Annotated

from quayline.declarations import Checked
from quayline.errors import InvalidError
from quayline.formats import charsets
from quayline.formats.json.document_text import members_or_whole
from quayline.formats.streams import preview
from quayline.formats.textual import TextFormat, TextOptions
from quayline.formats.xml import labels, markup, templates
from quayline.formats.xml.editing import NEW_DOCUMENT
from quayline.formats.xml.message import XmlMessage
from quayline.formats.xml.splitting import Elements, compile_split
from quayline.formats.xml.xpath import compile_xpath

_PREVIEW_BYTES = 4096


def _check_namespaces(namespaces: dict[str, str]) -> None:
    for prefix, uri in namespaces.items():
        if not re.fullmatch(markup.LOCAL_NAME, prefix) or not re.fullmatch("[!#-;=?-z~]+", uri):
            remedy = "write each like cda: urn:hl7-org:v3"
            raise InvalidError("this is not a prefix and a URI", remedy=remedy, data=prefix)


@dataclass(frozen=True, kw_only=True)
class XmlOptions(TextOptions):
    split_by: Annotated[str, Checked(compile_split)] | None = None
    """The elements that are the messages: a name among the root's children, or a path of names
    such as /Bundle/entry. By default a document is one message."""
    namespaces: Annotated[dict[str, str], Checked(_check_namespaces)] = field(
        default_factory=dict, hash=False
    )
    """Prefixes for paths, each with its URI, that hold whatever prefixes a sender uses."""


class Xml(TextFormat[XmlOptions]):
    name = "xml"
    extension = "xml"
    options_type = XmlOptions

    def parse(self, data: bytes) -> XmlMessage:
        self.limits.check_size(len(data))
        return XmlMessage(self, self.decode(data), self._marked(data))

    def parse_text(self, text: str) -> XmlMessage:
        return XmlMessage(self, text)

    def decode(self, data: bytes) -> str:
        return charsets.decode(data, self._encoding_of_bytes(data))

    def create(self) -> XmlMessage:
        return XmlMessage(self, labels.relabelled(NEW_DOCUMENT, self.encoding_of("")))

    def check_path(self, path: str) -> None:
        compile_xpath(path)

    def escape(self, value: str, before: str) -> str:
        return templates.escape(value, before)

    def declared_encoding(self, start: str) -> str | None:
        label = labels.declared(start)
        return None if label == "ascii" else label

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        if self.options.split_by is None:
            yield from super().split(chunks)
            return
        start, rest = preview(chunks, _PREVIEW_BYTES)
        names = compile_split(self.options.split_by)
        mark = charsets.BOM if self._marked(start) else ""
        yield from members_or_whole(
            self,
            chain([start], rest),
            self._encoding_of_bytes(start),
            lambda stream: Elements(stream, names, mark).members(),
        )

    def _encoding_of_bytes(self, data: bytes) -> str:
        return self._marked(data) or self.encoding_of(data[:_PREVIEW_BYTES].decode("latin-1"))

    def _marked(self, data: bytes) -> str | None:
        """The set that a byte order mark names, if nothing else does (XML 1.0, appendix F)."""
        marked = None if self.options.encoding else labels.marked(data)
        is_needed = marked and marked != self.encoding_of(data[:_PREVIEW_BYTES].decode("latin-1"))
        return marked if is_needed else None
