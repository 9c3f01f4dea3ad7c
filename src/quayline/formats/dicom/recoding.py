"""Changes a data set's character set together with all the text that is in it."""

from quayline.errors import NodeError
from quayline.formats.charsets import readable
from quayline.formats.dicom.character_sets import CharacterSet, declared_by
from quayline.formats.dicom.dictionary import CHARACTER_SET
from quayline.formats.dicom.elements import Element
from quayline.formats.dicom.scopes import Scope
from quayline.formats.dicom.values import NATIONAL, to_data

Changes = list[tuple[Scope, Element]]


def relabelling(top: Scope, label: str, *, strict: bool, everywhere: bool = False) -> Changes:
    """The elements to put, so that nothing changes unless all of it can.

    Text that does not decode is an error if `strict`. If not, it stays: the label may be its cure.
    `everywhere` includes the items that declare a set of their own.
    """
    changes, target = [], declared_by(label)
    governing = top.nearest(CHARACTER_SET)
    for scope in top.walk():
        if not everywhere and scope.nearest(CHARACTER_SET) is not governing:
            continue
        if scope is top or CHARACTER_SET in scope.data_set.elements:
            changes.append((scope, scope.element_for(CHARACTER_SET, "CS", label)))
        for element in scope.data_set.current():
            if recoded := _recoded(scope, element, target, strict):
                changes.append((scope, recoded))
    return changes


def leaves_ascii(top: Scope) -> bool:
    """Whether any text that takes its character set from this scope needs one."""
    return any(
        scope.vr_of(element.tag) in NATIONAL and not bytes(element.value).isascii()
        for scope in top.walk()
        if scope.nearest(CHARACTER_SET) is top
        for element in scope.data_set.current()
    )


def _recoded(scope: Scope, element: Element, target: CharacterSet, strict: bool) -> Element | None:
    if (vr := scope.vr_of(element.tag)) not in NATIONAL:
        return None
    data = bytes(element.value)
    if scope.character_set == target or (data.isascii() and b"\x1b" not in data):
        return None
    try:
        text = readable(scope.character_set.decode(data)).rstrip("\0 ")
    except NodeError:
        if strict:
            raise
        return None
    return element.with_value(to_data(text, vr, element.syntax, target))
