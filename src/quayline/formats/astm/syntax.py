"""ASTM's delimiters, which H declares. Its escape sequences are the ones that HL7 has."""

import re
from collections.abc import Container
from functools import lru_cache
from types import MappingProxyType

from quayline.formats.delimited.paths import PathRules, path_compiler
from quayline.formats.delimited.syntax import Level
from quayline.formats.hl7.syntax import Hl7Syntax

TYPE = "[A-Za-z]"
_DELIMITER = r"[^\w\s\x00-\x1f]"
HEADER = (
    rf"[Hh](?P<field>{_DELIMITER})((?:(?!(?P=field)){_DELIMITER}){{3,4}})"
    r"(?=(?P=field)|[\r\n\x03\x17]|\Z)"
)

_HEADER = re.compile(HEADER)
# The link layer gives control characters a meaning, so none but the tab is written as it is.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f]")
_RANKS = {"H": 0, "P": 1, "Q": 1, "O": 2, "R": 3}


class AstmSyntax(Hl7Syntax):
    compile_path = path_compiler(PathRules(TYPE, 1, "R[2]-4 or R[@3.4=GLU]-4"))
    first_field = 2
    first_field_of = MappingProxyType({})
    delimiter_fields = MappingProxyType({"H": (2,)})
    headers = frozenset("H")
    trailers = frozenset("L")
    group_leaders = frozenset("PO")
    notes = frozenset("CM")

    def __init__(self, field: str, repetition: str, component: str, mark: str) -> None:
        super().__init__(field, component + repetition + mark)
        self.inner = (component,)
        del self._meanings[".br"]
        self._escapes["\n"] = f"{mark}X0A{mark}"

    def escape(self, value: str) -> str:
        return self._without_controls(super().escape(value))

    def confine(self, node: str, level: Level) -> str:
        return super().confine(self._without_controls(node), level)

    def group_enders(self, leader: str) -> Container[str]:
        return {tag for tag, rank in _RANKS.items() if rank <= _RANKS.get(leader, len(_RANKS))}

    def _without_controls(self, text: str) -> str:
        return _CONTROL.sub(lambda found: f"{self.mark}X{ord(found[0]):02X}{self.mark}", text)


_cached_syntax = lru_cache(maxsize=64)(AstmSyntax)
STANDARD = _cached_syntax("|", "\\", "^", "&")


def declared_syntax(text: str) -> AstmSyntax | None:
    """The syntax that the H record at the start of `text` declares, if it is a sound one."""
    header = _HEADER.match(text)
    # Senders who paste from source code double the backslash, and mean it once.
    declared = dict.fromkeys(header[2]) if header else ()
    return _cached_syntax(header[1], *declared) if header and len(declared) == 3 else None
