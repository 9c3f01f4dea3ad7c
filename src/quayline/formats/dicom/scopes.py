"""A data set seen from the top of its file: what it inherits, and which lengths enclose it."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from quayline.errors import NodeError, QuaylineError
from quayline.formats.dicom import values
from quayline.formats.dicom.character_sets import CharacterSet, declared_by
from quayline.formats.dicom.dictionary import (
    CHARACTER_SET,
    PIXEL_DATA,
    PIXEL_REPRESENTATION,
    creator_tag,
    look_up,
)
from quayline.formats.dicom.elements import (
    DataSet,
    Element,
    lengthen,
    new_element,
    size_of,
    tag_text,
)


@dataclass(slots=True)
class Scope:
    data_set: DataSet
    encoding: str | None
    """The character set that the channel's options impose."""
    outer: "Scope | None" = None
    sequence: Element | None = None
    """What holds the data set in `outer`. None while it is being built apart."""
    depth: int = 0

    def enter(self, item: DataSet, sequence: Element | None = None) -> "Scope":
        return Scope(item, self.encoding, self, sequence, self.depth + 1)

    def walk(self) -> Iterator["Scope"]:
        """This scope, and all that are nested in it."""
        pending = [self]
        while pending:
            yield (scope := pending.pop())
            elements = scope.data_set.current()
            pending += [scope.enter(item, each) for each in elements for item in each.items or ()]

    def nearest(self, tag: int) -> "Scope":
        """The innermost scope that has the element, or else the top one."""
        scope = self
        while scope.outer and tag not in scope.data_set.elements:
            scope = scope.outer
        return scope

    @property
    def character_set(self) -> CharacterSet:
        if self.encoding:
            return CharacterSet(self.encoding)
        return declared_by(self.nearest(CHARACTER_SET)._label(CHARACTER_SET))

    def entry(self, tag: int) -> tuple[str, str]:
        creator = creator_tag(tag)
        return look_up(tag, self._label(creator) if creator else "")

    def vr_of(self, tag: int, named: str = "") -> str:
        """The VR that is written, else the one that a path names, else the dictionary's."""
        element = self.data_set.elements.get(tag)
        if element and element.items is not None:
            return "SQ"
        if element and element.vr in values.VRS and element.vr != "UN":
            return element.vr
        vr = named or self.entry(tag)[0]
        if vr == "US or SS":
            signed = self.nearest(PIXEL_REPRESENTATION)._label(PIXEL_REPRESENTATION)
            return "SS" if signed else "US"
        if element and not _could_be(element, vr):
            return "UN"
        return vr if vr in values.VRS else "OW" if "OW" in vr else "UN"

    def text_of(self, element: Element, vr: str) -> str:
        try:
            _check_not_pixels(element.tag)
            return values.to_text(element.value, vr, element.inner_syntax, self.character_set)
        except QuaylineError as error:
            raise error.within(f"element {tag_text(element.tag)}") from None

    def element_for(self, tag: int, vr: str, text: str) -> Element:
        """An element that holds the text, written as the one that it would replace is."""
        old = self.data_set.elements.get(tag)
        syntax = old.inner_syntax if old else self.data_set.syntax
        try:
            _check_not_pixels(tag)
            data = values.to_data(text, vr, syntax, self.character_set)
            return old.with_value(data) if old else new_element(tag, vr, syntax, data)
        except QuaylineError as error:
            raise error.within(f"element {tag_text(tag)}") from None

    def put(self, element: Element) -> None:
        elements, tag = self.data_set.elements, element.tag
        self._drop_repeats(tag)
        change = size_of(element) - size_of(elements.get(tag))
        later = []
        while tag not in elements and elements and next(reversed(elements.values())).tag > tag:
            later.append(elements.popitem())
        elements[tag] = element
        elements.update(reversed(later))
        self._lengthen(tag, change)

    def drop(self, tag: int) -> None:
        self._drop_repeats(tag)
        self._lengthen(tag, -size_of(self.data_set.elements.pop(tag)))

    def splice(self, sequence: Element, start: int, stop: int, items: list[DataSet]) -> None:
        """Put items in the place of a range of a sequence's own."""
        self._drop_repeats(sequence.tag)
        held = sequence.items = sequence.items or []
        change = sum(map(size_of, items)) - sum(map(size_of, held[start:stop]))
        held[start:stop] = items
        lengthen(sequence, change, sequence.syntax)
        self._lengthen(sequence.tag, change)

    def _drop_repeats(self, tag: int) -> None:
        """Some readers take an element's first copy, so an edit must not leave one behind."""
        if self.data_set.has_repeats:
            elements = self.data_set.elements
            for key in [key for key, each in elements.items() if key < 0 and each.tag == tag]:
                self._lengthen(tag, -size_of(elements.pop(key)))

    def _lengthen(self, tag: int, change: int) -> None:
        """Correct each length that counts an element: its group's, and those of all round it."""
        scope = self
        while True:
            group = scope.data_set.elements.get(tag & 0xFFFF0000)
            if group and group.tag != tag and len(group.value) == 4:
                order = group.inner_syntax.order
                length = (int.from_bytes(group.value, order) + change) % (1 << 32)
                group.value = length.to_bytes(4, order)
            if not (scope.outer and scope.sequence):
                return
            lengthen(scope.data_set, change, scope.sequence.inner_syntax)
            lengthen(scope.sequence, change, scope.sequence.syntax)
            tag, scope = scope.sequence.tag, scope.outer
            scope._drop_repeats(tag)

    def _label(self, tag: int) -> str:
        element = self.data_set.elements.get(tag)
        return bytes(element.value[:400]).decode("latin-1").strip("\0 ") if element else ""


def _could_be(element: Element, vr: str) -> bool:
    """Dictionaries can be wrong, above all about private elements."""
    if vr == "SQ":
        return not element.value and element.vr in ("", "UN")
    return not len(element.value) % struct.calcsize(values.NUMBERS.get(vr, "B"))


def _check_not_pixels(tag: int) -> None:
    if tag in PIXEL_DATA:
        raise NodeError("pixel data is neither read nor set", remedy="it passes through as it is")
