"""ASC X12, with its acknowledgements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from quayline import clock
from quayline.errors import QuaylineError
from quayline.formats.delimited.interchange.format import InterchangeFormat
from quayline.formats.delimited.interchange.message import InterchangeMessage
from quayline.formats.delimited.layout import PADDING
from quayline.formats.textual import TextOptions
from quayline.formats.x12.acks import Received
from quayline.formats.x12.message import X12Message
from quayline.formats.x12.syntax import STANDARD, X12Syntax, syntax_with

_NEW = (
    "ISA*00*          *00*          *ZZ*               *ZZ*               "
    "*%y%m%d*%H%M*^*00501*000000001*0*P*:~"
    "GS****%Y%m%d*%H%M*1*X*005010~ST**0001~SE*2*0001~GE*1*1~IEA*1*000000001~"
)


@dataclass(frozen=True, kw_only=True)
class X12Options(TextOptions):
    split_by: Literal["interchange", "transaction"] = "interchange"
    """What a batch is split into. Each transaction set gets a copy of the envelope it came in."""
    acknowledgement: Literal["auto", "TA1", "997", "999", 997, 999] = "auto"
    """The answer to a sender. `auto` is 999 from version 5010 on, and 997 before it."""


class X12(InterchangeFormat[X12Options]):
    name = "x12"
    extension = "x12"
    options_type = X12Options
    syntax_type = X12Syntax
    message_type = X12Message
    header_remedy = "give ISA 16 elements, the last the component separator, then the terminator"

    def create(self) -> InterchangeMessage:
        return self.parse_text(clock.stamp(_NEW))

    def escape(self, value: str, before: str) -> str:
        before = before.lstrip(PADDING)
        if syntax := X12Syntax.declared_in(before):
            return syntax.escape(value)
        # Inside ISA, only the element separator has been declared so far.
        field = before[3:4] if before.startswith("ISA") else ""
        return syntax_with(field or STANDARD.field, *STANDARD.delimiters[1:]).escape(value)

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return self.cut(chunks, into_transactions=self.options.split_by == "transaction")

    def acknowledge(self, data: bytes, refusal: QuaylineError | None) -> bytes:
        try:
            parts = list(self.cut([data], into_transactions=False))
        except QuaylineError as error:
            parts, refusal = [data[:4096]], refusal or error
        every = [self._received(part) for part in parts]
        readable = [each for each in every if each.is_readable]
        if refusal or not readable:
            refusal = refusal or QuaylineError("not X12")
            return self._encoded("".join(each.reject(refusal) for each in readable or every[:1]))
        kind = str(self.options.acknowledgement)
        return self._encoded("".join(each.accept(kind) for each in readable))

    def join_acknowledgements(self, batch: bytes, answers: list[bytes]) -> bytes:
        """Transaction sets that were handled apart are answered for the envelope they came in."""
        if self.options.split_by == "interchange":
            return b"".join(answers)
        try:
            return b"".join(map(self._answer_whole, self.cut([batch], into_transactions=False)))
        except QuaylineError:
            return b"".join(answers)

    def _answer_whole(self, interchange: bytes) -> bytes:
        numbers, refusals = count(), dict[int | None, QuaylineError]()
        any_accepted = False
        for member in self.split([interchange]):
            number = next(numbers) if self._received(member).has_transaction else None
            try:
                self.parse(member)
                any_accepted = True
            except QuaylineError as error:
                refusals[number] = error
        if not any_accepted:
            return self.acknowledge(interchange, refusals.popitem()[1])
        kind = str(self.options.acknowledgement)
        return self._encoded(self._received(interchange).accept(kind, refusals))

    def _received(self, data: bytes) -> Received:
        try:
            return Received(self.decode(data), self.carrier)
        except QuaylineError:
            return Received("", self.carrier)

    def _encoded(self, answer: str) -> bytes:
        return answer.encode(self.carrier, "surrogateescape") if answer else b""
