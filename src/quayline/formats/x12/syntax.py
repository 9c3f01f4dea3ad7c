"""X12's delimiters, which have their places in ISA (X12.5)."""

import re
from functools import cached_property, lru_cache
from types import MappingProxyType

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
from quayline.formats.delimited.layout import BREAKS, Scan, without_breaks
from quayline.formats.delimited.paths import PathRules, path_compiler
from quayline.formats.streams import Window
from quayline.formats.x12.binary import DATA_ELEMENTS, BinarySegments

ISA_WIDTHS = (3, 2, 10, 2, 10, 2, 15, 2, 15, 6, 4, 1, 5, 9, 1, 1, 1)
"""Of the segment's name, then of each element."""

_ISA = re.compile(f"{wrappable('ISA')}[\r\n]*({DELIMITER})")
_DELIMITER = re.compile(DELIMITER)
_FIRST_WITH_REPETITIONS = "00402"


class X12Syntax(InterchangeSyntax):
    compile_path = path_compiler(PathRules(TAG, 1, "CLM-5.1 or NM1[@1=IL]-3"))
    wrappers = (Wrapper("ISA", "IEA", 13), Wrapper("GS", "GE", 6), Wrapper("ST", "SE", 2))
    sure_start = re.compile(
        WRAP.join(["I", "S", "A", f"(?P<field>{DELIMITER})", "0", "[0-6]", "(?P=field)"])
        + "(?:(?:(?!(?P=field)).|\n){0,20}(?P=field)){10}[0-9\r\n]{5,9}(?P=field)"
    )
    counted = tuple(DATA_ELEMENTS)
    delimiter_fields = MappingProxyType({"ISA": (16,)})
    headers = frozenset({"ISA", "GS", "ST"})
    trailers = frozenset({"SE", "GE", "IEA"})
    group_leaders = frozenset(
        {"CLM", "CLP", "EB", "HD", "HL", "INS", "IT1", "LX", "N1", "NM1", "PO1", "SBR", "SVC"}
    )

    @classmethod
    def declared_in(cls, text: str) -> "X12Syntax | None":
        """Separators are counted, not columns, because people trim the spaces in ISA."""
        if not (start := _ISA.match(text)):
            return None
        field = start[1]
        *elements, rest = text[:HEADER_REACH].split(field, 16)
        rest = rest.lstrip(BREAKS)
        component = rest[:1].strip(" ")
        terminator = terminator_at(rest[1:], f"~{component}")
        if len(elements) < 16 or not terminator or terminator in (field, component):
            return None
        if terminator in "".join(elements) or component == field:
            return None
        if component and not _DELIMITER.match(component):
            return None
        repetition, version = without_breaks(elements[11]), without_breaks(elements[12])
        repeats = version >= _FIRST_WITH_REPETITIONS and _DELIMITER.fullmatch(repetition)
        if not repeats or repetition == component:
            repetition = ""
        return syntax_with(field, component, repetition, terminator)

    @cached_property
    def binary(self) -> BinarySegments:
        return BinarySegments(self.field, self.endings)

    def scan(self, text: str, encoding: str) -> Scan:
        return self.binary.scan(text, encoding)

    def counted_span(self, window: Window, at: int, encoding: str) -> int:
        length = self.binary.stated_length(window.peek(at))
        text = window.peek_on_trust(at, min(2 * length, window.limits.message_bytes) + HEADER_REACH)
        end, _ = self.binary.read(text, 0, encoding) or (0, "")
        return end


syntax_with = lru_cache(maxsize=64)(X12Syntax)
STANDARD = syntax_with("*", ":", "^", "~")


def isa_element(number: int, text: str) -> str:
    """Padded to its fixed width: a control number with zeros, and the rest with spaces."""
    width = ISA_WIDTHS[number]
    return text.zfill(width) if number == 13 else text.ljust(width)
