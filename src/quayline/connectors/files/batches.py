"""Joins messages into one file, in the way that each format has for that."""

import codecs
import re
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from quayline.connectors.base import Outgoing
from quayline.connectors.files.base import PIECE
from quayline.formats import charsets
from quayline.formats.csv.layout import CsvLayout
from quayline.formats.hl7 import lines
from quayline.formats.table import TableFormat
from quayline.formats.textual import TextFormat

_LINE_ENDINGS = {"hl7": "\r", "astm": "\r", "x12": "", "edifact": ""}
_XML_DECLARATION = re.compile(r"<\?xml\s.*?\?>\s*", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Member:
    """A message as it stands in a batch."""

    outgoing: Outgoing
    kind: Hashable
    """Neighbours share a file if this is the same: format, character set, delimiters, columns."""
    text: str
    encoding: str
    head: str = ""
    between: str = ""
    tail: Callable[[int], str] = lambda count: ""


def member_of(outgoing: Outgoing) -> Member:
    form = outgoing.format
    if not isinstance(form, TextFormat):  # nothing could part it from its neighbours again
        return Member(outgoing, object(), outgoing.body.decode("latin-1"), "latin-1")
    if form.name == "hl7":
        return _hl7_member(outgoing)
    encoding = form.encoding_of(outgoing.body[:4096].decode("latin-1"))
    text, kind = form.decode(outgoing.body), (form.name, encoding)
    if isinstance(form, TableFormat):
        layout = form.layout_of(text)
        columns = (
            (layout.header, layout.dialect.separator) if isinstance(layout, CsvLayout) else None
        )
        mark = charsets.BOM * (outgoing.body.startswith(codecs.BOM_UTF8) and encoding == "utf-8")
        rows, head = (
            _ended(each, layout.newline) for each in (text[len(layout.head) :], layout.head)
        )
        return Member(outgoing, (kind, columns), rows, encoding, mark + head)
    if form.name == "json":
        return Member(outgoing, kind, text.strip(), encoding, "[\n", ",\n", lambda _: "\n]\n")
    if form.name == "xml":
        if "<!DOCTYPE" in text:  # it can stand only at the top of a file
            return Member(outgoing, object(), text, encoding)
        declared = found[0] if (found := _XML_DECLARATION.match(text)) else ""
        root, head = text.removeprefix(declared).strip() + "\n", f"{declared}<batch>\n"
        return Member(outgoing, kind, root, encoding, head, tail=lambda _: "</batch>\n")
    return Member(outgoing, kind, _ended(text, _LINE_ENDINGS.get(form.name, "\n")), encoding)


def joined(first: Member, others: Iterable[Member]) -> Iterator[bytes]:
    encoder = codecs.getincrementalencoder(first.encoding)("surrogateescape")
    held, count = bytearray(encoder.encode(first.head)), 0
    for member in chain([first], others):
        held += encoder.encode(member.between * bool(count) + member.text)
        count += 1
        if len(held) >= PIECE:
            yield bytes(held)
            held.clear()
    yield bytes(held + encoder.encode(first.tail(count), final=True))


def _hl7_member(outgoing: Outgoing) -> Member:
    """Its envelope is the same each time that the batch is offered, and no other batch's."""
    carrier = charsets.carrier(outgoing.format.options.encoding)
    text = _ended(outgoing.body.decode(carrier, "surrogateescape").lstrip(lines.PADDING), "\r")
    header = lines.header_fields(text[:8192]) if text.startswith("MSH") else None
    if header is None:  # such as a whole batch, which brings its own envelope
        return Member(outgoing, object(), text, carrier)
    bar, fields = header[0].field, header[1]
    when = time.strftime("%Y%m%d%H%M%S%z", time.localtime(outgoing.queued_at))
    envelope = bar.join(["", *fields[2:7], when, "", "", "", str(outgoing.number)])
    return Member(
        outgoing,
        ("hl7", carrier, bar, fields[2]),
        text,
        carrier,
        f"FHS{envelope}\rBHS{envelope}\r",
        tail=lambda count: f"BTS{bar}{count}\rFTS{bar}1\r",
    )


def _ended(text: str, newline: str) -> str:
    return text if not text or text.endswith(("\r", "\n")) else text + newline
