"""Coverage-guided fuzzing of cron strings, date patterns or regular expressions.

python -m fuzz.expressions cron|dates|regex -max_total_time=600
"""

import contextlib
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import atheris

from fuzz.running import run
from tests.expressions.oracle.record import recorded

with atheris.instrument_imports(include=["quayline"]):
    from quayline.errors import ExpressionError, LimitError
    from quayline.expressions.cron import compile_cron
    from quayline.expressions.dates import compile_date_pattern
    from quayline.expressions.java_regex import compile_regex

THEN_TEXT = "\x01"
ZONE = ZoneInfo("America/New_York")
BEFORE_CLOCK_CHANGES = [datetime(2026, 3, 8, 1, 59, 59), datetime(2026, 11, 1, 0, 59, 59)]
MOMENTS = [wall.replace(tzinfo=ZONE) for wall in BEFORE_CLOCK_CHANGES]


def try_cron(expression: str, _: str) -> None:
    cron = compile_cron(expression)
    for moment in MOMENTS:
        following = cron.next_after(moment)
        assert following is None or following.timestamp() > moment.timestamp()


def try_dates(pattern: str, text: str) -> None:
    compiled = compile_date_pattern(pattern)
    for each in (text, compiled.format(MOMENTS[0])):
        with contextlib.suppress(ExpressionError):
            compiled.format(compiled.parse(each, ZONE))


def try_regex(pattern: str, text: str) -> None:
    compiled = compile_regex(pattern)
    compiled.fullmatch(text, timeout=0.05)
    starts = [match.start() for match in compiled.finditer(text, timeout=0.05)]
    assert starts == sorted(set(starts))


TARGETS = {
    "cron": (try_cron, "cron"),
    "dates": (try_dates, "date-parse"),
    "regex": (try_regex, "regex"),
}

if __name__ == "__main__":
    target, kind = TARGETS[sys.argv.pop(1)]

    def try_input(data: bytes) -> None:
        expression, _, text = data.decode(errors="surrogateescape").partition(THEN_TEXT)
        with contextlib.suppress(ExpressionError, LimitError):
            target(expression, text)

    run(try_input, [f"{case[0]}{THEN_TEXT}{case[-2]}".encode() for case in recorded(kind)])
