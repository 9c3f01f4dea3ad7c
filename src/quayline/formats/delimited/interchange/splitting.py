"""Gathers a stream's pieces into interchanges, or into transactions in envelopes of their own."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from quayline.formats.delimited.interchange.envelopes import GROUP, INTERCHANGE, TRANSACTION
from quayline.formats.delimited.interchange.pieces import Piece
from quayline.formats.delimited.interchange.syntax import InterchangeSyntax
from quayline.formats.delimited.layout import CLOSING, PADDING, Scan
from quayline.limits import Limits


class _Held:
    """The text of a member that is not yet whole."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._texts: list[str] = []
        self._size = 0

    def add(self, text: str) -> None:
        self._size += len(text)
        self._limits.check_size(self._size)
        self._texts.append(text)

    def release(self) -> str:
        texts, self._texts, self._size = self._texts, [], 0
        return "".join(texts)


def interchanges(pieces: Iterable[Piece], limits: Limits) -> Iterator[str]:
    held = _Held(limits)
    for tag, text, syntax in pieces:
        if not syntax or tag == syntax.wrappers[INTERCHANGE].header:
            yield held.release()
        held.add(text)
        if not syntax or tag == syntax.wrappers[INTERCHANGE].trailer:
            yield held.release()
    yield held.release()


def transactions(pieces: Iterable[Piece], limits: Limits) -> Iterator[str]:
    """What lies in an interchange but in no transaction set is enveloped too, and so is kept."""
    current: _Rewrapper | None = None
    for tag, text, syntax in pieces:
        if current and syntax and tag != syntax.wrappers[INTERCHANGE].header:
            yield from current.take(tag, text)
            continue
        if current:
            yield from current.close(INTERCHANGE)
        current = _Rewrapper(syntax, text, limits) if syntax else None
        if not syntax:
            yield text
    if current:
        yield from current.close(INTERCHANGE)


class _Rewrapper:
    """Puts each transaction set of one interchange between copies of the headers above it."""

    def __init__(self, syntax: InterchangeSyntax, opening: str, limits: Limits) -> None:
        self._syntax = syntax
        self._held = _Held(limits)
        self._opening, self._group = opening, ""
        self._in_transaction = False
        # The depth of an envelope that no member has shown yet: an empty one is a member itself.
        self._unshown: int | None = INTERCHANGE

    def take(self, tag: str, text: str) -> Iterator[str]:
        interchange, group, transaction = self._syntax.wrappers
        if tag == transaction.header:
            yield from self.close(TRANSACTION)
            self._held.add(text)
            self._in_transaction = True
        elif tag == group.header:
            yield from self.close(GROUP)
            self._group, self._unshown = text, GROUP
        elif tag in (group.trailer, interchange.trailer) and self._is_plain_trailer(text):
            yield from self.close(GROUP if tag == group.trailer else INTERCHANGE)
            self._group = ""
        else:
            self._held.add(text)
            if tag == transaction.trailer and self._in_transaction:
                yield self._member(self._held.release(), sets=1)

    def close(self, depth: int) -> Iterator[str]:
        content = self._held.release()
        if self._in_transaction:
            # With no trailers, a set that was cut short cannot pass for a whole one.
            yield self._member(content, sets=None)
        elif content.strip(PADDING) or (self._unshown is not None and depth <= self._unshown):
            yield self._member(content, sets=0)

    def _member(self, content: str, sets: int | None) -> str:
        self._in_transaction, self._unshown = False, None
        text = self._opening + self._group + content
        if sets is None or not self._syntax.endings.closes(text[len(text.rstrip(CLOSING)) - 1 :]):
            return text
        text += _trailer(self._syntax, self._group, GROUP, sets)
        return text + _trailer(self._syntax, self._opening, INTERCHANGE, 1 if self._group else sets)

    def _is_plain_trailer(self, text: str) -> bool:
        """Whether it holds only a count and a control number, so that a new one loses nothing."""
        field = re.escape(self._syntax.field)
        plain = rf"\w+(?:{field} *\d* *(?:{field}[^\s{field}]{{0,35}} *)?)?{field}*"
        return bool(re.fullmatch(plain, Scan(text, self._syntax.endings).read().texts[0]))


@lru_cache(maxsize=8)
def _trailer(syntax: InterchangeSyntax, opening: str, depth: int, count: int) -> str:
    """The segment that closes the header with which `opening` ends, if it ends with one."""
    scan, wrapper = Scan(opening, syntax.endings).read(), syntax.wrappers[depth]
    if not scan.texts or syntax.tag_of(scan.texts[-1]) != wrapper.header:
        return ""
    control = syntax.split(scan.texts[-1], syntax.field)[wrapper.control : wrapper.control + 1]
    gap = syntax.endings.usual_gap(scan.tail)
    return syntax.field.join([wrapper.trailer, str(count), *control]) + gap
