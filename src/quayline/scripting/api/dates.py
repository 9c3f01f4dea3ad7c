"""Reading and writing dates."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from typing import Annotated

from quayline import clock
from quayline.errors import ExpressionError
from quayline.expressions.dates import compile_date_pattern
from quayline.expressions.dates.fields import ZONE_LETTERS, Field
from quayline.expressions.zones import local_zone, named_zone, on_the_clock
from quayline.scripting.declare import script_function
from quayline.scripting.types import Moment

# Each gives year, month, day, hour, minute, second, fraction and offset.
_HL7 = re.compile(
    r"(\d{4})(?:(\d\d)(?:(\d\d)(?:T?(\d\d)(?:(\d\d)(?:(\d\d)(?:\.(\d+))?)?)?)?)?)?"
    r"(Z|[+-]\d\d:?\d\d)?",
    re.ASCII,
)
_ISO = re.compile(
    r"(\d{4})-(\d\d)(?:-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?"
    r" ?(Z|[+-]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_BLANK = ("", '""')
_TIME_LETTERS = frozenset("aHkKhmsS")


@script_function(
    "qie",
    "Write a date",
    example="return qie.formatDate('MM/dd/yyyy h:mm a', message.getValue('MSH-7'));",
    result="03/14/2026 10:15 AM",
)
def format_date(
    pattern: Annotated[str, "A Java date pattern, such as yyyyMMddHHmmss"],
    date: Annotated[
        Moment | str | None, "A Date, or an HL7 or ISO 8601 timestamp, read as parseDate reads it"
    ] = "now",
    zone: Annotated[
        str | None, "The zone to write it in; by default a timestamp's own, else the engine's"
    ] = None,
) -> str:
    """Writes a date by a pattern. A blank, null or undefined one gives empty text. One with no time
    of day, such as a birth date, stays the same day in every zone."""
    compiled, wanted = compile_date_pattern(pattern), named_zone(zone) if zone else None
    moment = clock.now(UTC) if date == "now" else date
    if isinstance(moment, str):
        moment = _timestamp(moment, local_zone())
    else:
        wanted = wanted or local_zone()
    if moment is None:
        return ""
    if not isinstance(moment, datetime):
        moment = on_the_clock(datetime.combine(moment, time()), wanted or local_zone())
    try:
        return compiled.format(moment.astimezone(wanted) if wanted else moment)
    except OverflowError:  # 0001-01-01 and 9999-12-31 stand for "never" in many systems
        return compiled.format(moment)


@script_function(
    "qie",
    "Read a date",
    example="""
        const sent = qie.parseDate(message.getValue('MSH-7'), null, 'America/Chicago');
        const born = qie.parseDate('2/29/1980', 'M/d/yyyy');
        return [sent?.toISOString(), qie.formatDate('yyyy-MM-dd', born, 'Pacific/Honolulu')];
    """,
    result=["2026-03-14T15:15:00.000Z", "1980-02-29"],
)
def parse_date(
    text: Annotated[str, "The date"],
    pattern: Annotated[
        str | None, "A Java date pattern; without one, HL7 or ISO 8601 of any precision"
    ] = None,
    zone: Annotated[
        str | None, "The zone of a text that names none; by default the engine's"
    ] = None,
) -> Moment | None:
    """Gives a Date, or null for blank text. A missing month or day counts as 1. A date with no time
    of day keeps its day in formatDate, toISOString and JSON. An impossible date is an error."""
    own_zone = named_zone(zone) if zone else local_zone()
    if not pattern:
        return _timestamp(text, own_zone)
    if "yy" in text and "yy" not in pattern:
        remedy = "write parseDate(text, pattern)"
        raise ExpressionError("the pattern stands where the date belongs", remedy=remedy)
    compiled = compile_date_pattern(pattern)
    letters = {part.letter for part in compiled.parts if isinstance(part, Field)}
    has_time = not letters.isdisjoint(_TIME_LETTERS)
    if not has_time and not letters.isdisjoint(ZONE_LETTERS):
        remedy = "cut the zone off the text, so that it cannot change the day"
        raise ExpressionError("the pattern has a time zone but no time", remedy=remedy)
    if text.strip() in _BLANK:
        return None
    moment = compiled.parse(text.strip(), own_zone if has_time else UTC)
    return moment if has_time else moment.date()


def _timestamp(text: str, zone: tzinfo) -> Moment | None:
    if (text := text.strip()) in _BLANK:
        return None
    if not (found := _HL7.fullmatch(text) or _ISO.fullmatch(text)):
        cause = "the date is no HL7 or ISO 8601 timestamp"
        remedy = "read it with a pattern, as in qie.parseDate(text, 'MM/dd/yyyy')"
        raise ExpressionError(cause, remedy=remedy, data=text)
    year, month, day, hour, minute, second, fraction, offset = found.groups()
    try:
        calendar_day = date(int(year), int(month or 1), int(day or 1))
        if hour is None:
            return calendar_day
        microseconds = int((fraction or "")[:6].ljust(6, "0"))
        of_day = time(int(hour), int(minute or 0), int(second or 0), microseconds)
        stated = named_zone(offset) if offset else zone
    except (ValueError, ExpressionError):
        remedy = "check that it runs year, month, day; if not, give qie.parseDate its pattern"
        raise ExpressionError("there is no such date or time", remedy=remedy, data=text) from None
    return on_the_clock(datetime.combine(calendar_day, of_day), stated)
