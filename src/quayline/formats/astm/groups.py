"""How ASTM's records nest: results in an order, and orders in a patient."""

from types import MappingProxyType

from quayline.formats.delimited.outline import INNERMOST, MESSAGE, Child, Group, Kind, Outline

_KINDS = {"H": Kind(MESSAGE), "P": Kind(1), "Q": Kind(1), "O": Kind(2), "R": Kind(3)}
_ALONE = Kind(INNERMOST, frozenset(), is_detail=True)


class AstmOutline(Outline):
    closers = MappingProxyType({"L": MESSAGE})

    def kind_at(self, position: int, current: Group) -> Kind | None:
        tag = self.tags[position]
        return _KINDS.get(tag, _ALONE if tag == self.split_tag != "L" else None)

    def mend(self, child: Child, group: Group) -> None:
        """Sequence numbers start at 1 on each level, and receivers check them."""
        for each in group.and_outer():
            if each.kind.rank > MESSAGE:
                self.put(child, each.own[0], 1, 1)
