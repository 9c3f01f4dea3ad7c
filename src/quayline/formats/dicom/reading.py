"""Finds the elements of a data set, without decoding any value.

pydicom's reader is not used: it accepts truncated input, recurses without limit, warns with
patients' values, and cannot write back the bytes that it read.
"""

import re
import struct
from dataclasses import dataclass

from quayline.errors import LimitError, ParseError
from quayline.formats.dicom.dictionary import META_GROUP, look_up
from quayline.formats.dicom.elements import (
    EXPLICIT,
    IMPLICIT,
    ITEM,
    ITEM_END,
    LONG_VRS,
    SEQUENCE_END,
    UNDEFINED_LENGTH,
    Bytes,
    DataSet,
    Element,
    Syntax,
    tag_text,
)
from quayline.limits import KIB, Limits

_IMPLICIT_HEADER = {"little": struct.Struct("<HHI"), "big": struct.Struct(">HHI")}
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_VRS = {(a + b).encode(): a + b for a in _LETTERS for b in _LETTERS}
_DELIMITER_GROUP = (b"\xfe\xff", b"\xff\xfe")
_BYTES_FOR_EACH_HEADER = 64
"""Millions of empty items deflate to almost nothing, but each costs memory once it is read."""
_ZEROS = re.compile(rb"\0*+")
_SEND_AGAIN = "the file is cut short or damaged, so have it sent again"


@dataclass(slots=True)
class _Open:
    """A sequence or an item whose end is still to come."""

    part: DataSet | Element
    end: int
    """Where it ends or, if a delimiter ends it, where the part round it does."""
    delimited: bool = False
    guessed_at: int = 0
    """Where the value starts, if only its look says that it is a sequence."""


def has_vr(data: bytes, at: int) -> bool:
    return data[at + 4 : at + 6] in _VRS


def _name(tag: int) -> str:
    """In damaged input, an unknown tag may really be four bytes of a patient's name."""
    return "an element" if look_up(tag)[0] == "UN" else f"element {tag_text(tag)}"


class Reader:
    def __init__(self, data: bytes, at: int, limits: Limits) -> None:
        self.data = data
        self.at = at
        self.limits = limits
        self.open: list[_Open] = []
        self.repeating: set[DataSet] = set()
        self.most_headers = max(limits.message_bytes // _BYTES_FOR_EACH_HEADER, 100_000)
        self.headers = 0

    def read_meta(self) -> DataSet:
        meta = DataSet(EXPLICIT)
        while self.data.startswith(META_GROUP.to_bytes(2, "little"), self.at):
            self._element(meta, _Open(meta, len(self.data)))
            self._finish_open_parts()
        self._let_last_repeats_count()
        return meta

    def read_data_set(self, syntax: Syntax) -> DataSet:
        """Senders mislabel their syntax, so the first element says whether VRs are written."""
        if self.data[self.at : self.at + 2].strip(b"\0"):
            syntax = Syntax(True, syntax.order) if has_vr(self.data, self.at) else IMPLICIT
        root = DataSet(syntax)
        self.open.append(_Open(root, len(self.data)))
        self._finish_open_parts()
        self._let_last_repeats_count()
        return root

    def _let_last_repeats_count(self) -> None:
        while self.repeating:
            data_set = self.repeating.pop()
            last = {each.tag: each for each in data_set.elements.values()}
            data_set.has_repeats = True
            data_set.elements = {
                each.tag if last[each.tag] is each else -at: each
                for at, each in enumerate(data_set.elements.values(), 1)
            }

    def _finish_open_parts(self) -> None:
        while self.open:
            top = self.open[-1]
            try:
                if self.at == top.end and not top.delimited:
                    self.open.pop()
                elif isinstance(top.part, DataSet):
                    self._element(top.part, top)
                else:
                    self._item(top.part, top)
            except ParseError:
                if not self._give_up_guess():
                    raise

    def _give_up_guess(self) -> bool:
        """A private value that only began like a sequence is plain bytes."""
        while self.open:
            top = self.open.pop()
            if top.guessed_at and isinstance(top.part, Element):
                self.at = top.guessed_at
                top.part.items, top.part.value = None, self._value(top.end)
                return True
        return False

    def _element(self, data_set: DataSet, within: _Open) -> None:
        data, start, syntax = self.data, self.at, data_set.syntax
        if self._takes_padding(data_set):
            return
        tag, length = self._header(syntax, within.end)
        if not tag and not length:
            raise self._error("zero bytes stand where an element is due", start)
        if tag >> 16 == 0xFFFE:
            self._close(within, tag == ITEM_END)
            return
        vr = _VRS.get(data[start + 4 : start + 6], "") if syntax.explicit else ""
        if vr in LONG_VRS:
            self.at = self._reach(4, within.end, tag)
            length = int.from_bytes(data[start + 8 : self.at], syntax.order)
        elif vr:
            length = int.from_bytes(data[start + 6 : self.at], syntax.order)
        element = Element(tag, vr, syntax, data[start : self.at])
        if data_set.elements.setdefault(tag, element) is not element:
            data_set.elements[-start] = element
            self.repeating.add(data_set)
        self._content(element, length, within.end)

    def _content(self, element: Element, length: int, limit: int) -> None:
        delimited = length == UNDEFINED_LENGTH
        end = limit if delimited else self._reach(length, limit, element.tag)
        vr = look_up(element.tag)[0] if element.vr in ("", "UN") else element.vr
        if vr == "SQ" or (vr == "UN" and (delimited or self._looks_like_item(end))):
            if len(self.open) > 2 * self.limits.nesting:
                raise self.limits.too_deep(f"offset {self.at}")
            element.items = []
            guessed = not delimited and (vr == "UN" or element.vr == "UN")
            self.open.append(_Open(element, end, delimited, self.at * guessed))
        else:
            element.value = self._value(self._end_of_fragments(element, end) if delimited else end)

    def _item(self, sequence: Element, within: _Open) -> None:
        start, syntax = self.at, sequence.inner_syntax
        tag, length = self._header(syntax, within.end)
        if tag != ITEM:
            self._close(within, tag == SEQUENCE_END)
            return
        delimited = length == UNDEFINED_LENGTH
        end = within.end if delimited else self._reach(length, within.end, sequence.tag)
        if sequence.vr and length and self.data[self.at : self.at + 2] not in _DELIMITER_GROUP:
            # Some gateways relabel a sequence, as UN or as SQ, and do not convert its items.
            explicit = has_vr(self.data, self.at)
            syntax = syntax if explicit == syntax.explicit else Syntax(explicit, syntax.order)
        item = DataSet(syntax, self.data[start : self.at])
        assert sequence.items is not None
        sequence.items.append(item)
        self.open.append(_Open(item, end, delimited))

    def _close(self, within: _Open, is_its_delimiter: bool) -> None:
        if not (is_its_delimiter and within.delimited):
            raise self._error("an item or a delimiter is missing or out of place", self.at - 8)
        within.part.trailer = self.data[self.at - 8 : self.at]
        self.open.pop()

    def _end_of_fragments(self, element: Element, limit: int) -> int:
        """Steps over compressed pixel data by its lengths, as its bytes may imitate a delimiter."""
        start = self.at
        while (header := self._header(element.inner_syntax, limit))[0] == ITEM:
            self.at = self._reach(header[1], limit, element.tag)
        if header[0] != SEQUENCE_END:
            raise self._error(f"the fragments of {_name(element.tag)} do not end", self.at - 8)
        end, self.at = self.at, start
        return end

    def _takes_padding(self, data_set: DataSet) -> bool:
        """Media and some writers leave zero bytes after the last element."""
        data, at = self.data, self.at
        if data_set.header or not data.startswith(b"\0\0", at) or not _ZEROS.fullmatch(data, at):
            return False
        data_set.trailer, self.at = data[at:], len(data)
        return True

    def _looks_like_item(self, end: int) -> bool:
        return self.data.startswith(b"\xfe\xff\x00\xe0", self.at, end)

    def _header(self, syntax: Syntax, limit: int) -> tuple[int, int]:
        if self.at + 8 > limit:
            raise self._error("the data stops where an element or a delimiter is due", self.at)
        self.headers += 1
        if self.headers > self.most_headers:
            cause = f"the message has more than {self.most_headers:,} elements and items"
            remedy = "send a smaller one, or raise the setting limits.messageBytes"
            raise LimitError(cause, place=f"offset {self.at}", remedy=remedy)
        group, number, length = _IMPLICIT_HEADER[syntax.order].unpack_from(self.data, self.at)
        self.at += 8
        return group << 16 | number, length

    def _reach(self, length: int, limit: int, tag: int) -> int:
        if self.at + length > limit:
            raise self._error(f"{_name(tag)} is longer than the data that is left for it", self.at)
        return self.at + length

    def _value(self, end: int) -> Bytes:
        """A large value is not copied."""
        start, self.at = self.at, end
        return self.data[start:end] if end - start < KIB else memoryview(self.data)[start:end]

    def _error(self, cause: str, at: int) -> ParseError:
        return ParseError(cause, place=f"offset {at}", remedy=_SEND_AGAIN)
