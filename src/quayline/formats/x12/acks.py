"""Writes the TA1, 997 and 999 that answer one interchange.

A message with a faulty envelope is still stored and processed, so its answer is E, "accepted, but
errors were noted". R is kept for what was refused, because a sender sends that again.
"""

import re
import time
from collections.abc import Collection, Iterator
from itertools import count

from quayline import clock
from quayline.errors import ParseError, QuaylineError
from quayline.formats.delimited.interchange.envelopes import GROUP, Envelope, EnvelopedSegments
from quayline.formats.delimited.layout import PADDING, Scan
from quayline.formats.x12 import faults
from quayline.formats.x12.syntax import ISA_WIDTHS, STANDARD, X12Syntax, isa_element

Row = list[str]

_UNREADABLE = "ISA*00**00**ZZ*UNKNOWN*ZZ*UNKNOWN*%y%m%d*%H%M*^*00501*000000000*0*P*:~"
_GUIDE_OF_999 = "005010X231A1"


class Received:
    """An interchange, read as far as it can be, whether or not it parses."""

    def __init__(self, text: str, encoding: str) -> None:
        syntax = X12Syntax.declared_in(text.lstrip(PADDING))
        self.is_readable = syntax is not None
        if not syntax:
            syntax, text = STANDARD, clock.stamp(_UNREADABLE)
        try:
            scan = syntax.scan(text, encoding)
        except ParseError:
            scan = Scan(text, syntax.endings).read()
        self._syntax = syntax
        self._segments = EnvelopedSegments(scan, syntax)
        self._interchange = self._segments.envelopes()[0]
        self._isa = [self._segments.element(self._interchange.header, n) for n in range(17)]
        self._now = time.localtime(clock.seconds())

    @property
    def has_transaction(self) -> bool:
        return "ST" in self._segments.tags

    @property
    def is_ta1(self) -> bool:
        """Answering an answer would never end."""
        return "TA1" in self._interchange.others and not self._interchange.children

    def reject(self, refusal: QuaylineError) -> str:
        """A rejected interchange gets a TA1 alone: none of its groups was taken in."""
        if not self.is_readable:
            note = faults.INVALID_STRUCTURE
        elif not isinstance(refusal, ParseError):
            note = faults.NO_ERROR
        else:
            note = faults.INVALID_CONTENT if self._interchange.trailer else faults.PREMATURE_END
        return "" if self.is_ta1 else self._written([self._ta1("R", note)])

    def accept(self, kind: str, refused: Collection[int | None] = ()) -> str:
        """`refused` numbers transaction sets from 0. None stands for text outside any."""
        if self.is_ta1:
            return ""
        note = faults.interchange_fault(self._segments, self._interchange)
        if note == faults.NO_ERROR and (None in refused or (refused and kind == "TA1")):
            note = faults.INVALID_CONTENT
        rows: list[Row] = []
        wanted = kind == "TA1" or self._isa[14] == "1" or not self._interchange.children
        if wanted or note != faults.NO_ERROR:
            rows.append(self._ta1("A" if note == faults.NO_ERROR else "E", note))
        if kind != "TA1":
            rows += self._groups(kind, refused)
        return self._written(rows) if rows else ""

    def _ta1(self, code: str, note: str) -> Row:
        control, date, hour = (self._fitted(number, self._isa[number]) for number in (13, 9, 10))
        return ["TA1", control, date, hour, code, note]

    def _groups(self, kind: str, refused: Collection[int | None]) -> Iterator[Row]:
        numbers, controls = count(), count(_new_control_number())
        for group in self._interchange.children:
            sets = group.children if group.depth == GROUP else [group]
            refusals = [next(numbers) in refused for _ in sets]
            gs = [self._segments.element(group.header, number) for number in range(9)]
            if group.depth != GROUP or gs[1] == "FA":
                continue
            version = gs[8][:6] or f"{self._isa[12]}0"
            is_999 = kind == "999" or (kind == "auto" and version >= "005010")
            date = time.strftime("%Y%m%d" if is_999 or version >= "004" else "%y%m%d", self._now)
            hour, control = time.strftime("%H%M", self._now), str(next(controls))
            guide = _GUIDE_OF_999 if is_999 else version
            rows = [
                ["ST", "999", "0001", guide] if is_999 else ["ST", "997", "0001"],
                ["AK1", gs[1], gs[6], gs[8] if is_999 else ""],
                *self._verdicts(group, refusals, is_999=is_999),
            ]
            yield ["GS", "FA", gs[3], gs[2], date, hour, control, "X", guide]
            yield from (*rows, ["SE", str(len(rows) + 1), "0001"], ["GE", "1", control])

    def _verdicts(self, group: Envelope, refusals: list[bool], *, is_999: bool) -> Iterator[Row]:
        segments = self._segments
        found = list(faults.transaction_faults(segments, group))
        for transaction, codes, is_refused in zip(group.children, found, refusals, strict=True):
            numbers = (1, 2, 3) if is_999 else (1, 2)
            yield ["AK2", *(segments.element(transaction.header, number) for number in numbers)]
            verdict = ["E", *codes] if codes else ["A"]
            if is_refused:
                verdict = ["R", *(codes or [faults.SEGMENTS_IN_ERROR])]
            yield ["IK5" if is_999 else "AK5", *verdict]
        codes = faults.group_faults(segments, group)
        code = "E" if codes or any(found) else "A"
        if any(refusals):
            code = "R" if all(refusals) else "P"
        stated = segments.element(group.trailer, 1) if group.trailer else ""
        included = int(stated) if re.fullmatch("[0-9]{1,6}", stated) else len(refusals)
        yield ["AK9", code, *map(str, (included, len(refusals), refusals.count(False))), *codes]

    def _written(self, rows: list[Row]) -> str:
        old, syntax, control = self._isa, self._syntax, str(_new_control_number())
        repetition, version = old[11], old[12]
        if version < "00501" and any(row[:2] == ["ST", "999"] for row in rows):
            free = next(mark for mark in "^{}!" if mark not in syntax.delimiters)
            repetition, version = syntax.repetition or free, "00501"
        date, hour = time.strftime("%y%m%d %H%M", self._now).split()
        isa = ["ISA", "00", "", "00", "", *old[7:9], *old[5:7], date, hour]
        isa += [repetition, version, control, "0", old[15], old[16]]
        isa = [self._fitted(number, text) for number, text in enumerate(isa)]
        iea = ["IEA", str(sum(row[0] == "GS" for row in rows)), isa[13]]
        texts = (syntax.field.join(row).rstrip(syntax.field) for row in (isa, *rows, iea))
        return "".join(text + self._segments.gap for text in texts)

    @staticmethod
    def _fitted(number: int, text: str) -> str:
        return isa_element(number, text[: ISA_WIDTHS[number]])


def _new_control_number() -> int:
    """Random, as processes share no counter. It leaves room to count groups up from it."""
    return int.from_bytes(clock.random_bytes(8, "control")) % 990_000_000 + 1
