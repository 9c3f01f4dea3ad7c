"""The envelopes and line items of an EDIFACT interchange."""

from collections.abc import Mapping
from types import MappingProxyType

from quayline.formats.delimited.interchange.outline import InterchangeOutline
from quayline.formats.delimited.outline import MESSAGE, Child, Group

_INTERCHANGE, _GROUP = MESSAGE - 2, MESSAGE - 1
_WITH_LINES = ("DESADV", "INVOIC", "ORDCHG", "ORDERS", "ORDRSP", "QUOTES", "RECADV", "REQOTE")
_LINE_COUNT = "2"
"""The qualifier with which CNT counts line items."""


class EdifactOutline(InterchangeOutline):
    openers = MappingProxyType(
        {"UNA": _INTERCHANGE - 1, "UNB": _INTERCHANGE, "UNG": _GROUP, "UNH": MESSAGE}
        | {"UIB": _INTERCHANGE, "UIH": MESSAGE}
    )
    closers = MappingProxyType(
        {"UNZ": _INTERCHANGE, "UNE": _GROUP, "UNT": MESSAGE, "UIZ": _INTERCHANGE, "UIT": MESSAGE}
    )
    count_elements = MappingProxyType({"UIT": 2, "UIZ": 2})
    summaries = MappingProxyType({"UNS": MESSAGE, "CNT": MESSAGE})
    parties = ("NAD", "PNA")

    def loops_from(self, header: int) -> Mapping[str, int]:
        message_type, _, _ = self.element(header, 2).partition(self.syntax.inner[0])
        return {"CPS": 1, "LIN": 2} if message_type.upper() in _WITH_LINES else {}

    def mend(self, child: Child, group: Group) -> None:
        super().mend(child, group)
        if group.tag not in ("CPS", "LIN"):
            return
        field, component = self.syntax.field, self.syntax.inner[0]
        lines = sum(self.tags[position] == "LIN" for position in child)
        for position in child:
            if self.tags[position] == "CNT":
                qualifier, _, _ = self.element(position, 1).partition(component)
                if qualifier == _LINE_COUNT:
                    child[position] = f"CNT{field}{qualifier}{component}{lines}"
