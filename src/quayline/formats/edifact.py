"""UN/EDIFACT (ISO 9735), in all four versions of its syntax."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType
from typing import Literal

from quayline import clock
from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.delimited.interchange.format import InterchangeFormat
from quayline.formats.delimited.interchange.message import InterchangeMessage
from quayline.formats.delimited.interchange.syntax import (
    DELIMITER,
    HEADER_REACH,
    TAG,
    WRAP,
    InterchangeSyntax,
    Wrapper,
    terminator_at,
    wrappable,
)
from quayline.formats.delimited.layout import PADDING, without_breaks
from quayline.formats.delimited.message import fixed_delimiters
from quayline.formats.delimited.paths import Path, PathRules, path_compiler
from quayline.formats.delimited.segments import Segment
from quayline.formats.edifact_groups import EdifactOutline
from quayline.formats.textual import TextOptions

# Code list 0001. UNOA and UNOB are parts of ASCII, so UTF-8 serves for them.
_CHARACTER_SETS = {
    f"UNO{level}": f"iso8859-{part}"
    for level, part in zip("CDEFGHIJKL", (1, 2, 5, 7, 3, 4, 6, 8, 9, 15), strict=True)
} | {"UNOW": "utf-8", "UNOY": "utf-8"}

_ADVICE = re.compile(wrappable("UNA") + f"[\r\n]*({DELIMITER})" * 2 + f"[\r\n]*({DELIMITER}| )" * 3)
_BARE_START = re.compile("(?i:UN[BGH]|UI[BH])([+\x1d])")
_IDENTIFIER = re.compile(r"(?ai)(?:UNA[\W_]*)?U[NI]B[\W_]([A-Z]*)(?:[\W_](\d))?")


class EdifactSyntax(InterchangeSyntax):
    compile_path = path_compiler(PathRules(TAG, 1, "NAD[2]-2.1 or DTM[@1.1=137]-1.2"))
    wrappers = (Wrapper("UNB", "UNZ", 5), Wrapper("UNG", "UNE", 5), Wrapper("UNH", "UNT", 1))
    advice = "UNA"
    sure_start = re.compile(
        f"U{WRAP}N{WRAP}"
        f"(?:A(?:{WRAP}(?:{DELIMITER}| )){{5,6}}{WRAP}U[NI]B|B[+\x1d]UNO[A-Z][:\x1f][1-4])"
    )
    delimiter_fields = MappingProxyType({"UNA": (1, 2, 3, 4, 5, 6), "UNB": (), "UIB": ()})
    headers = frozenset({"UNA", "UNB", "UNG", "UNH", "UIB", "UIH"})
    trailers = frozenset({"UNT", "UNE", "UNZ", "UIT", "UIZ"})
    group_leaders = frozenset({"CNI", "DOC", "EQD", "GID", "INV", "LIN", "NAD", "PNA", "TDT"})

    @classmethod
    def declared_in(cls, text: str) -> "EdifactSyntax | None":
        text = text[:HEADER_REACH]
        flat = without_breaks(text)
        if advice := _ADVICE.match(text):
            component, field, _, release, repetition = (each.strip(" ") for each in advice.groups())
            terminator = terminator_at(text[advice.end() :], "'")
        elif not (bare := _BARE_START.match(flat)):
            return None
        elif bare[1] == "+":
            component, field, release, repetition, terminator = ":", "+", "?", "*", "'"
        else:  # level B's information separators
            component, field, release, repetition, terminator = "\x1f", "\x1d", "", "", "\x1c"
        identifier = _IDENTIFIER.match(flat)
        # Before version 4 that place in UNA is reserved, and an asterisk is ordinary text.
        if not identifier or (identifier[2] or "1") < "4":
            repetition = ""
        delimiters = f"{field}{component}{repetition}{terminator}{release}"
        if not terminator or len(set(delimiters)) < len(delimiters):
            return None
        return _cached_syntax(field, component, repetition, terminator, release)

    def tag_of(self, segment: str) -> str:
        """A tag may have components, which say how the segment nests."""
        return super().tag_of(segment).partition(self.inner[0])[0]


_cached_syntax = lru_cache(maxsize=64)(EdifactSyntax)
_STANDARD = _cached_syntax("+", ":", "", "'", "?")


def _encoding_named(label: str) -> str:
    return _CHARACTER_SETS.get(label.upper(), charsets.DEFAULT)


class EdifactMessage(InterchangeMessage):
    outline_type = EdifactOutline

    def check(self) -> None:
        super().check()
        headers = [] if self.format.options.encoding else self.segments.named("UNB")
        encodings = [_encoding_named(header[0][4:8]) for header in headers]
        for header, encoding in zip(headers, encodings, strict=True):
            if encoding != encodings[0]:
                raise ParseError(
                    "this header declares another character set than the first",
                    place=f"segment {self.segments.position(header) + 1}",
                    remedy="split the batch into its messages first",
                )

    def declare_encoding(self, encoding: str) -> None:
        codec = codecs.lookup(encoding).name
        label = next((name for name, known in _CHARACTER_SETS.items() if known == codec), None)
        for number, current in enumerate(self.get_all_values("UNB-1[1].1"), 1):
            if label and _encoding_named(current) != codec:
                self.set_value(f"UNB[{number}]-1.1", label)

    def _is_verbatim(self, path: Path) -> bool:
        return path.tag == "UNA"

    def _nodes_in(self, segment: Segment, path: Path) -> Sequence[str | None]:
        if not path.field or path.tag != "UNA":
            return super()._nodes_in(segment, path)
        advice = self.syntax.field.join(segment)[3:8] + self.syntax.terminator
        return list(advice[path.field - 1 : path.field])

    def _fit_header(self, header: Segment, before: str) -> None:
        if self.syntax.tag_of(before) == "UNA":
            raise fixed_delimiters()


@dataclass(frozen=True, kw_only=True)
class EdifactOptions(TextOptions):
    split_by: Literal["interchange", "message"] = "interchange"
    """What a batch is split into. Each message gets a copy of the envelope that it came in."""


class Edifact(InterchangeFormat[EdifactOptions]):
    name = "edifact"
    extension = "edi"
    options_type = EdifactOptions
    syntax_type = EdifactSyntax
    message_type = EdifactMessage
    header_remedy = "start it with all nine characters of UNA:+.? ' or else with UNB+"

    def create(self) -> InterchangeMessage:
        now = clock.stamp("%y%m%d:%H%M")
        message = self.parse_text(f"UNA:+.? 'UNB+UNOC:3+++{now}+1'UNH+1'UNT+2+1'UNZ+1+1'")
        if self.options.encoding:
            message.declare_encoding(self.options.encoding)
        return message

    def escape(self, value: str, before: str) -> str:
        return (EdifactSyntax.declared_in(before.lstrip(PADDING)) or _STANDARD).escape(value)

    def declared_encoding(self, start: str) -> str | None:
        identifier = _IDENTIFIER.match(without_breaks(start.lstrip(PADDING)[:HEADER_REACH]))
        return _CHARACTER_SETS.get(identifier[1].upper()) if identifier else None

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return self.cut(chunks, into_transactions=self.options.split_by == "message")
