"""An HL7 message: its character set's label, and a short way to most fields."""

import codecs

from quayline.formats import charsets
from quayline.formats.delimited.message import DelimitedMessage
from quayline.formats.delimited.paths import Path
from quayline.formats.delimited.segments import Segment
from quayline.formats.hl7.groups import Hl7Outline
from quayline.formats.hl7.syntax import HEADERS, Hl7Syntax

# HL7 table 0211, then labels that senders use though the table lacks them. The table's UTF-16 and
# UTF-32 are absent: a header that could be read as ASCII is in neither.
CHARACTER_SETS = {
    "UNICODE UTF-8": "utf-8",
    **{f"8859/{part}": f"iso8859-{part}" for part in (*range(1, 10), 15)},
    "ISO IR100": "iso8859-1",
    "ISO IR14": "shift_jis",
    "ISO IR87": "iso2022_jp",
    "ISO IR159": "iso2022_jp_1",
    "GB 18030-2000": "gb18030",
    "KS X 1001": "euc_kr",
    "BIG-5": "big5",
    **{
        f"{spelling}{part}": f"iso8859-{part}"
        for spelling in ("ISO-8859-", "ISO8859-", "ISO_8859-", "ISO 8859-", "ISO 8859/", "8859-")
        for part in (*range(1, 10), 15)
    },
    **{f"WINDOWS-{page}": f"cp{page}" for page in range(1250, 1259)},
    **{f"CP{page}": f"cp{page}" for page in range(1250, 1259)},
}
_OTHER_LABELS = {"ascii": "ASCII", "utf-16": "UNICODE UTF-16", "utf-32": "UNICODE UTF-32"}


class Hl7Message(DelimitedMessage):
    outline_type = Hl7Outline
    syntax: Hl7Syntax

    def declare_encoding(self, encoding: str) -> None:
        codec = codecs.lookup(encoding).name
        label = self.get_node("MSH-18")
        if label.strip() and CHARACTER_SETS.get(label.strip().upper(), charsets.DEFAULT) != codec:
            labels = (name for name, known in CHARACTER_SETS.items() if known == codec)
            self.set_value("MSH-18", next(labels, _OTHER_LABELS.get(codec, codec.upper())))

    def get_value(self, path: str) -> str:
        compiled = self._compile(path)
        if (segment := self._segment_with_lone_field(compiled)) is None:
            return super().get_value(path)
        node = segment[compiled.field]
        if compiled.inner:
            node = self._descend(node, compiled.inner) or ""
        return (
            self._value(node, compiled) if self.syntax.mark in node or not node.isascii() else node
        )

    def _set_in_field(self, path: Path, node: str) -> None:
        if (segment := self._segment_with_lone_field(path)) is None:
            super()._set_in_field(path, node)
        elif path.inner:
            segment[path.field] = self._replaced(segment[path.field], path.inner, node)
        else:
            segment[path.field] = node

    def _segment_with_lone_field(self, path: Path) -> Segment | None:
        """If positions alone lead to a field that is there, once, and outside a header."""
        if (rank := path.rank) is None or not path.field or path.repetition or path.tag in HEADERS:
            return None
        if rank >= len(named := self.segments.named(path.tag)):
            return None
        if len(segment := named[rank]) == 1:
            segment[:] = segment[0].split(self.syntax.field)
        if path.field >= len(segment) or self.syntax.repetition in segment[path.field]:
            return None
        return segment
