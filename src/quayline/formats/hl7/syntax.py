"""HL7's delimiters and escape sequences (HL7 v2.8, sections 2.5.4 and 2.7)."""

import re
from collections.abc import Callable
from functools import lru_cache
from types import MappingProxyType

from quayline.errors import NodeError, ParseError
from quayline.formats.delimited.paths import PathRules, path_compiler
from quayline.formats.delimited.syntax import Level, Syntax
from quayline.formats.hl7.segment_names import SEGMENT_NAMES

HEADERS = ("MSH", "BHS", "FHS")
TAG = "(?:[Zz][A-Za-z0-9]{2,7}|[A-Za-z][A-Za-z0-9]{2})"

_DELIMITER = r"[^\w\s\x00-\x1f\x7f-\U0010ffff]"
# Text copied from a PDF has a small tilde, U+02DC, wherever a tilde was printed.
_HEADER = re.compile(
    rf"(?i:MSH|BHS|FHS)({_DELIMITER})((?:(?!\1){_DELIMITER}|\u02dc){{3,5}})(?:\1|\r|\n|$)"
)
# These would end the segment or, for the last two, the MLLP frame.
_BREAKS = "\r\x0b\x1c"


class Hl7Syntax(Syntax):
    compile_path = path_compiler(PathRules(TAG, 2, "PID-3[2].4.1 or OBX[@3.1=8867-4]-5"))
    first_field_of = MappingProxyType(dict.fromkeys(HEADERS, 2))
    delimiter_fields = MappingProxyType(dict.fromkeys(HEADERS, (1, 2)))
    headers = frozenset(HEADERS)
    trailers = frozenset({"BTS", "FTS"})
    group_leaders = frozenset(
        {"FT1", "IN1", "MFE", "OBR", "ORC", "PID", "PR1", "RGS", "RXA", "RXE", "RXO", "SPM"}
    )
    notes = frozenset({"NTE", "ADD", "PRT"})
    terminator = "\r"

    def __init__(self, field: str, encoding_characters: str) -> None:
        # Senders who paste from source code double the escape character, and mean it once.
        declared = "".join(dict.fromkeys(encoding_characters))
        component, self.repetition, self.mark = list(declared[:3])
        subcomponent, truncation = declared[3:4], declared[4:5]
        self.field = field
        self.inner = (component, subcomponent)
        self.encoding_characters = declared

        characters = (field, component, self.repetition, self.mark, subcomponent, truncation)
        named = {code: each for code, each in zip("FSRETP", characters, strict=True) if each}
        self._meanings = named | {".br": "\n"}
        codes = {each: code for code, each in self._meanings.items()}
        codes |= {each: f"X{ord(each):02X}" for each in _BREAKS}
        self._escapes = {each: f"{self.mark}{code}{self.mark}" for each, code in codes.items()}
        self._special = _any_of("".join(self._escapes))
        self._spilling = [_any_of(self.separators(level) + _BREAKS) for level in Level]

        mark, separators = re.escape(self.mark), re.escape(self.separators(Level.SUBCOMPONENT))
        self._sequence = re.compile(f"{mark}([^{mark}{separators}]*){mark}")
        self.unusual_line = re.compile(rf"\r(?!{TAG}[{re.escape(field)}\r]|\Z)")
        self.segment_start = re.compile(rf"{TAG}(?:{re.escape(field)}|\Z)")
        self._line_feed_end = re.compile(
            rf"\n(?=[ \t\x0b\ufeff]*([A-Z][A-Z0-9]{{2}})(?:{re.escape(field)}|\r|\n|\Z))"
        )

    def unescape(self, node: str, encoding: Callable[[], str]) -> str:
        if self.mark not in node:
            return node

        def meaning(sequence: re.Match[str]) -> str:
            code = sequence[1]
            if re.fullmatch("X(?:[0-9A-Fa-f]{2})+", code):
                try:
                    return bytes.fromhex(code[1:]).decode(encoding(), "surrogateescape")
                except UnicodeError:
                    raise NodeError("a hexadecimal escape is not text in this set") from None
            # Highlighting, layout and local sequences have no plain text, so they stay visible.
            return self._meanings.get(code, sequence[0])

        return self._sequence.sub(meaning, node)

    def escape(self, value: str) -> str:
        return value if value.isalnum() else self._special.sub(self._escaped, value)

    def confine(self, node: str, level: Level) -> str:
        if node.isalnum():
            return node
        node = self._spilling[level].sub(self._escaped, node)
        if "\n" in node and self._may_end_segment(node):
            return node.replace("\n", f"{self.mark}X0A{self.mark}")
        return node

    def end_segments_at_line_feeds(self, text: str) -> str:
        """Among CR endings, a line feed is data unless a segment that HL7 knows comes next."""

        def ending(found: re.Match[str]) -> str:
            return "\r" if found[1] in SEGMENT_NAMES or found[1][0] == "Z" else "\n"

        return self._line_feed_end.sub(ending, text)

    def _may_end_segment(self, node: str) -> bool:
        ends_blank = not node.rpartition("\n")[2].strip()
        return ends_blank or self.end_segments_at_line_feeds(node) != node

    def _escaped(self, found: re.Match[str]) -> str:
        return self._escapes[found[0]]


def _any_of(characters: str) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(characters)}]")


_cached_syntax = lru_cache(maxsize=64)(Hl7Syntax)
STANDARD = _cached_syntax("|", "^~\\&")


def declared_syntax(text: str) -> Hl7Syntax | None:
    """The syntax that the header at the start of `text` declares, if it is a sound one."""
    if text.startswith("MSH|^~\\&|"):
        return STANDARD
    header = _HEADER.match(text)
    if not header or len(set(header[2][:3])) < 3:
        return None
    return _cached_syntax(header[1], header[2])


def required_syntax(text: str, place: str) -> Hl7Syntax:
    if syntax := declared_syntax(text):
        return syntax
    if "&amp;" in text[:13]:
        cause = "the message is still escaped for XML or HTML"
        raise ParseError(cause, place=place, remedy="turn each &amp; back into &", data=text)
    if text[:3].upper() in HEADERS:
        cause = "the header does not declare its delimiters"
        raise ParseError(cause, place=place, remedy="start it with MSH|^~\\&|", data=text)
    cause = "the message does not start with an MSH segment" if text else "the message is empty"
    raise ParseError(cause, place=place, remedy="check the sender and the format", data=text)
