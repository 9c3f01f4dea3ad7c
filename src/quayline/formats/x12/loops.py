"""The loops of X12's transaction sets, and the hierarchy that HL segments declare."""

from collections.abc import Mapping
from types import MappingProxyType

from quayline.errors import NodeError
from quayline.formats.delimited.interchange.outline import InterchangeOutline
from quayline.formats.delimited.outline import MESSAGE, Child, Group, Kind

_LEVEL, _OUTER, _MIDDLE, _INNER = range(1, 5)
_LOOPS = {
    "270": {"EQ": _OUTER},
    "271": {"EB": _OUTER},
    "276": {"TRN": _OUTER, "SVC": _MIDDLE},
    "277": {"TRN": _OUTER, "SVC": _MIDDLE},
    "278": {"HL": _LEVEL},
    "810": {"IT1": _OUTER},
    "820": {"ENT": _OUTER, "RMR": _MIDDLE},
    "834": {"INS": _OUTER, "HD": _MIDDLE},
    # A provider's adjustment may name another patient's claim, so it goes with no claim.
    "835": {"LX": _OUTER, "PLB": _OUTER, "CLP": _MIDDLE, "SVC": _INNER},
    "837": {"CLM": _OUTER, "LX": _MIDDLE},
    "850": {"PO1": _OUTER},
    "855": {"PO1": _OUTER},
    "997": {"AK2": _OUTER},
    "999": {"AK2": _OUTER},
}
_PATIENTS = ("22", "23")
"""HL03 for a subscriber and a dependent, who always stand under another level."""
_ABOVE_PATIENTS = ("19", "20", "21")
"""HL03 for a provider, an information source and its receiver. Their TRN is no claim's."""
_LINE_ITEMS = ("HL", "IT1", "PO1", "POC", "LIN")
"""What CTT01 counts: the first of these that the set has."""


class X12Outline(InterchangeOutline):
    openers = MappingProxyType({"ISA": MESSAGE - 2, "GS": MESSAGE - 1, "ST": MESSAGE})
    closers = MappingProxyType({"IEA": MESSAGE - 2, "GE": MESSAGE - 1, "SE": MESSAGE})
    summaries = MappingProxyType(dict.fromkeys(("AK9", "CTT", "L3", "TDS"), MESSAGE))
    parties = ("N1", "NM1")
    _set = ""
    _levels: dict[str, Group] | None = None

    def loops_from(self, header: int) -> Mapping[str, int]:
        self._set, self._levels = self.element(header, 1), {}
        return _LOOPS.get(self._set, {})

    def kind_at(self, position: int, current: Group) -> Kind | None:
        tag = self.tags[position]
        if tag == "HL":
            return Kind(_LEVEL)
        at_level = tag == "TRN" and current.tag == "HL" and self._set in _LOOPS
        if at_level and self.element(current.own[0], 3) in _ABOVE_PATIENTS:
            return None
        return super().kind_at(position, current)

    def holder_at(self, position: int, kind: Kind | None, current: Group) -> Group:
        tag, levels = self.tags[position], self._levels
        if levels is not None and current.tag == "HL" and current.own[-1] == current.own[0]:
            levels[_number(self.element(current.own[0], 1))] = current
        if tag == "LS" and current.tag == "HD" and current.outer:
            return current.outer  # a member's reporting categories follow the last coverage
        if tag != "HL":
            return super().holder_at(position, kind, current)
        parent = _number(self.element(position, 2))
        if not parent and not (levels and self.element(position, 3) in _PATIENTS):
            return super().holder_at(position, kind, current)
        if not parent or levels is None or parent not in levels:
            cause = "HL02 names no HL before it, so whose this level is cannot be told"
            remedy = "have the sender correct it, or split with no path"
            raise NodeError(cause, place=f"segment {position + 1}", remedy=remedy)
        return levels[parent]

    def mend(self, child: Child, group: Group) -> None:
        super().mend(child, group)
        if group.kind.rank > MESSAGE:
            self._renumber_levels(child)
            self._recount_lines(child)
        if group.tag == "LX":
            self.put(child, group.own[0], 1, 1)

    def _renumber_levels(self, child: Child) -> None:
        numbered: dict[str, tuple[int, int]] = {}
        for number, position in enumerate((at for at in child if self.tags[at] == "HL"), 1):
            self.put(child, position, 1, number)
            self.put(child, position, 4, 0)
            if parent := _number(self.element(position, 2)):
                parent_number, parent_position = numbered[parent]
                self.put(child, position, 2, parent_number)
                self.put(child, parent_position, 4, 1)
            numbered[_number(self.element(position, 1))] = number, position

    def _recount_lines(self, child: Child) -> None:
        tags = [self.tags[position] for position in child]
        if "CTT" in tags and (count := next(filter(None, map(tags.count, _LINE_ITEMS)), 0)):
            self.put(child, list(child)[tags.index("CTT")], 1, count)


def _number(text: str) -> str:
    """Senders pad with zeros, and some write 0 for no parent."""
    return text.lstrip("0")
