"""Date patterns that mean what they mean to Java's `SimpleDateFormat` in the US locale."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache

from quayline.errors import ExpressionError, LimitError
from quayline.expressions.dates.fields import LETTERS, Field
from quayline.expressions.dates.parsing import parse

LONGEST_PATTERN = 1000

_TOKEN = re.compile(r"([A-Za-z])\1*|''|'((?:[^']|'')*+)'|[^A-Za-z']+")


@dataclass(frozen=True, slots=True)
class DatePattern:
    pattern: str
    parts: tuple[str | Field, ...]

    def format(self, moment: datetime) -> str:
        """The moment as the clocks of its own zone show it."""
        return "".join(
            [part if isinstance(part, str) else part.write(moment) for part in self.parts]
        )

    def parse(self, text: str, zone: tzinfo) -> datetime:
        """The moment in `zone`, which is also the zone of a text that names none."""
        return parse(self.parts, text, zone)


@lru_cache(maxsize=1024)
def compile_date_pattern(pattern: str) -> DatePattern:
    if len(pattern) > LONGEST_PATTERN:
        raise LimitError(
            f"the date pattern is longer than {LONGEST_PATTERN:,} characters",
            remedy="keep only the date in it",
        )

    def error(cause: str, remedy: str) -> ExpressionError:
        return ExpressionError(cause, place=f"column {at + 1}", remedy=remedy, data=pattern)

    parts: list[str | Field] = []
    at = 0
    while at < len(pattern):
        if not (token := _TOKEN.match(pattern, at)):
            raise error("a quote is not closed", "close it, or write '' for an apostrophe")
        letter, quoted = token.groups()
        if not letter:
            parts.append((quoted or token[0]).replace("''", "'"))
        elif letter not in LETTERS:
            raise error(
                "this letter has no meaning in a date pattern",
                "put plain text in single quotes, as in yyyy-MM-dd'T'HH:mm",
            )
        elif letter == "X" and len(token[0]) > 3:
            raise error("an ISO 8601 offset has too many letters", "use X, XX or XXX")
        else:
            parts.append(Field(letter, len(token[0])))
        at = token.end()
    return DatePattern(pattern, tuple(parts))
