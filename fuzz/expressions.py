"""Coverage-guided fuzzing of cron strings, date patterns, regular expressions or node tags.

python -m fuzz.expressions cron|dates|regex|tags -max_total_time=600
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
    from quayline.expressions.escaping import as_statement, for_file_name, for_header, for_url
    from quayline.expressions.java_regex import compile_regex
    from quayline.expressions.tags import compile_template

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


def try_tags(text: str, value: str) -> None:
    template = compile_template(text)
    fixed = "".join(part for part in template.parts if isinstance(part, str))
    assert len(template.fill(lambda _: "{a}")) == len(fixed) + 3 * len(template.tags)
    for escape in (for_url, for_header, for_file_name):
        # A tag's value has been read from a message, so it holds no undecoded byte.
        template.fill(lambda _: value.encode(errors="replace").decode() + "x", escape)
    statement = as_statement(template)
    assert [tag for each in statement.parameters for tag in each.tags] == template.tags
    assert len(statement.pieces) == len(statement.parameters) + 1


def recorded_seeds(kind: str) -> list[str]:
    return [f"{case[0]}{THEN_TEXT}{case[-2]}" for case in recorded(kind)]


TEMPLATES = [
    '{"id": "{PID-3[@5=MR].1}", "at": {"time": "{SYSTEM_DATE[yyyyMMdd]}"}}',
    "/{m[required]:/name/[1]}/{s[raw, default=a,b]:OBX[2]-5}?id={MESSAGE_ID}{OPEN_BRACE}",
    "SELECT \"a\", `b` FROM t /* c */ WHERE d LIKE '%{sc:e/f}''s' -- g\nAND h = {v-pass:i}",
]
TARGETS = {
    "cron": (try_cron, recorded_seeds("cron")),
    "dates": (try_dates, recorded_seeds("date-parse")),
    "regex": (try_regex, recorded_seeds("regex")),
    "tags": (try_tags, [f"{template}{THEN_TEXT}../a\r\n" for template in TEMPLATES]),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv.pop(1)]

    def try_input(data: bytes) -> None:
        expression, _, text = data.decode(errors="surrogateescape").partition(THEN_TEXT)
        with contextlib.suppress(ExpressionError, LimitError):
            target(expression, text)

    run(try_input, [seed.encode() for seed in seeds])
