"""Which segments belong together in an HL7 message, as its standard structures nest them."""

from collections import Counter
from itertools import takewhile
from types import MappingProxyType

from quayline.formats.delimited.outline import INNERMOST, MESSAGE, Child, Group, Kind, Outline

_RECORD, _PATIENT, _VISIT, _SUBJECT, _CONTAINER, _ORDER, _REQUEST, _DETAIL = range(1, 9)


def _detail(rank: int, members: str = "") -> Kind:
    return Kind(rank, frozenset(members.split()), is_detail=True)


_USUAL = {
    "FHS": Kind(MESSAGE - 2),
    "BHS": Kind(MESSAGE - 1),
    "MSH": Kind(MESSAGE),
    "MFE": Kind(_RECORD),
    "PID": Kind(_PATIENT),
    "RGS": _detail(_SUBJECT, "AIS AIG AIL AIP APR"),
    "ORC": Kind(_ORDER),
    "OBR": Kind(_REQUEST),
    "IN1": _detail(_DETAIL, "IN2 IN3 ROL"),
    "PR1": _detail(_DETAIL, "ROL GP2"),
    "SPM": _detail(_DETAIL, "OBX SAC INV"),
    "OBX": _detail(_DETAIL + 2, "TCD SID INV"),
}
_WHEN_SPLIT_AT = {
    "PV1": Kind(_VISIT),
    **dict.fromkeys(("GOL", "PRB", "PTH"), Kind(_SUBJECT)),
    **dict.fromkeys(("AIS", "AIG", "AIL", "AIP"), _detail(_DETAIL, "APR")),
    "SAC": _detail(_DETAIL + 1, "OBX INV"),
    "PRD": _detail(_DETAIL, "CTD"),
    "RXA": _detail(_DETAIL, "RXR OBX"),
    "RXG": _detail(_DETAIL, "TQ1 TQ2 RXR RXC OBX"),
    "TQ1": _detail(_DETAIL, "TQ2"),
}
_ALONE = _detail(INNERMOST)
_IN_A_CHARGE = frozenset({"PR1", "ROL", "ORC", "TQ1", "TQ2", "OBR", "OBX"})
_REQUEST_FIRST = ("R22", "R23", "R24", "R25")
"""Events whose ORC follows its OBR."""
_ORDERS_IN_CONTAINERS = ("R21", "R23", "O35", "O36")


class Hl7Outline(Outline):
    closers = MappingProxyType({"FTS": MESSAGE - 2, "BTS": MESSAGE - 1})
    summaries = MappingProxyType({"DSC": MESSAGE})
    _kinds = _USUAL

    def kind_at(self, position: int, current: Group) -> Kind | None:
        tag = self.tags[position]
        if tag == "MSH":
            self._kinds = self._kinds_of_message(position)
        if tag in self._kinds or tag != self.split_tag or tag in self.closers:
            return self._kinds.get(tag)
        return _WHEN_SPLIT_AT.get(tag, _ALONE)

    def holder_at(self, position: int, kind: Kind | None, current: Group) -> Group:
        holder = super().holder_at(position, kind, current)
        in_order = kind and kind.rank == _REQUEST and holder.tag == "ORC" != self.split_tag
        if in_order and holder.outer and self._is_another_order(position, holder):
            return holder.outer
        return holder

    def admits(self, group: Group, tag: str) -> bool:
        """A site's own segment goes with what it follows."""
        return super().admits(group, tag) or (tag.startswith("Z") and tag != self.split_tag)

    def wrapping(self, envelope: Group) -> list[int]:
        return []

    def mend(self, child: Child, group: Group) -> None:
        """Set ids stay as they are, since they tell the children of one message apart."""

    def _is_another_order(self, position: int, order: Group) -> bool:
        """ORC is optional, so a second request stands alone unless it shares an order number."""
        if not order.inner or order.inner[-1].kind.rank != _REQUEST:
            return False
        numbers = ((self.element(position, at), self.element(order.own[0], at)) for at in (2, 3))
        return not any(ours and ours == theirs for ours, theirs in numbers)

    def _kinds_of_message(self, header: int) -> dict[str, Kind]:
        later = (self.tags[at] for at in range(header + 1, len(self.tags)))
        tags = list(takewhile("MSH".__ne__, later))
        code, event, *_ = [*self.element(header, 8).upper().split(self.syntax.inner[0]), ""]
        kinds = dict(_USUAL)
        if opener := _opener_of_patients(tags):
            kinds[opener] = Kind(_RECORD)
        if next((tag for tag in tags if tag in ("SPM", "ORC", "OBR")), "") == "SPM":
            kinds["SPM"] = Kind(_SUBJECT)
        if event in _ORDERS_IN_CONTAINERS:
            kinds["SAC"] = Kind(_CONTAINER)
        if event in _REQUEST_FIRST:
            del kinds["ORC"]
        if code == "BAR":
            kinds["PV1"] = Kind(_VISIT)
        if code == "VXU":
            kinds["RXA"] = Kind(_REQUEST)
        if code == "DFT":
            kinds["FT1"] = _charge(tags, event)
        return kinds


def _opener_of_patients(tags: list[str]) -> str | None:
    """A segment that comes once before each of several PIDs, and so belongs with the next."""
    counts = Counter(tags)
    if (patients := counts["PID"]) < 2:
        return None
    for opener in tags[: tags.index("PID")]:
        if (opener in ("EVN", "SCH") or opener.startswith("Z")) and counts[opener] == patients:
            alternates = [tag for tag in tags if tag in (opener, "PID")][::2] == [opener] * patients
            return opener if alternates else None
    return None


def _charge(tags: list[str], event: str) -> Kind:
    """Diagnoses and insurance after the last FT1 are everyone's, unless other charges have some."""
    charges = [at for at, tag in enumerate(tags) if tag == "FT1"] or [0]
    members = _IN_A_CHARGE.union(tags[charges[0] : charges[-1]])
    return Kind(_SUBJECT, None if event == "P11" else members, is_detail=True)
