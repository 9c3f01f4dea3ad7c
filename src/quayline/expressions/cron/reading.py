"""Reads one part of a cron string. What Quartz would pass over in silence is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from quayline.errors import ExpressionError
from quayline.expressions.cron import days
from quayline.expressions.cron.schedule import Schedule

_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_WEEKDAYS = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY"
_EVERY_YEAR = range(1, 9999)
_EVERY_KIND_OF_YEAR = range(2000, 2028)
"""In these years each date falls on each weekday."""

_ITEM = re.compile(r"(?:\*?|([0-9]+)(?:-([0-9]+))?|([A-Z]{3})(?:-([A-Z]{3}))?)(?:/([0-9]+))?")
_LAST_OR_NEAREST = re.compile(r"L(?:-([0-9]+))?(W)?|([0-9]+)W")
_TURN = re.compile(r"([0-9]|[A-Z]{3})(?:L|#([0-9]+))")


@dataclass(frozen=True, slots=True)
class _Field:
    title: str
    lowest: int
    highest: int
    example: str
    names: Sequence[str] = ()
    is_unix: bool = False

    def values(self, text: str) -> list[int]:
        return sorted({value for item in text.split(",") for value in self._item(item)})

    def value(self, text: str) -> int:
        for value, name in enumerate(self.names, self.lowest):
            if text in (name, name[:3]):
                return value
        if not text.isdigit():
            raise self.error("a name is unknown", text)
        if not self.lowest <= int(text) <= self.highest:
            raise self.error(f"a value is not from {self.lowest} to {self.highest}", text)
        return int(text)

    def error(self, cause: str, text: str, remedy: str = "") -> ExpressionError:
        remedy = remedy or f"write it like {self.example}"
        return ExpressionError(cause, place=f"{self.title} field", remedy=remedy, data=text)

    def _item(self, item: str) -> Sequence[int]:
        if item in self.names:
            return [self.value(item)]
        if not item or not (found := _ITEM.fullmatch(item)):
            raise self.error("this is not a value, a range, a step or a list of those", item)
        start, end, step = found[1] or found[3], found[2] or found[4], found[5]
        first = self.value(start) if start else self.lowest
        last = self.value(end) if end else first if start and not step else self.highest
        if step and found[3] and not self.is_unix:
            raise self.error("Quartz ignores a step after a name", item, "use numbers with a step")
        longest_step = self.highest + self.is_unix
        if step and not 1 <= int(step) <= longest_step:
            remedy = "a step cannot reach past its field; put a longer one in the next field"
            raise self.error(f"a step is not from 1 to {longest_step}", item, remedy)
        return self._span(first, last, item)[:: int(step or 1)]

    def _span(self, first: int, last: int, item: str) -> Sequence[int]:
        if first <= last:
            return range(first, last + 1)
        if self is _YEAR:
            raise self.error("a range runs backwards", item)
        # Unix has Sunday at both ends of its week, and a range passes it once.
        restart = self.lowest + (self is _UNIX_WEEKDAY)
        return [*range(first, self.highest + 1), *range(restart, last + 1)]


_SECOND = _Field("second", 0, 59, "0, 0,30, 10-20 or 0/15")
_MINUTE = _Field("minute", 0, 59, "0, 0,30, 10-20 or */15")
_HOUR = _Field("hour", 0, 23, "6, 6,18, 9-17 or */2")
_DAY = _Field("day-of-month", 1, 31, "1,15 or 1-7, or as one of ?, L, L-2, LW and 15W alone")
_MONTH = _Field("month", 1, 12, "3, MAR, JAN-JUN or 1/3", _MONTHS.split())
_WEEKDAY = _Field(
    "day-of-week",
    1,
    7,
    "MON-FRI or 2,4 (Sunday is 1), or as one of ?, 6L and 6#3 alone",
    _WEEKDAYS.split(),
)
_YEAR = _Field("year", 1970, 2199, "2030 or 2030-2035")
_UNIX_MINUTE, _UNIX_HOUR, _UNIX_MONTH = (
    replace(field, is_unix=True) for field in (_MINUTE, _HOUR, _MONTH)
)
_UNIX_DAY = _Field("day-of-month", 1, 31, "1,15 or 1-7; L and W need six fields", is_unix=True)
_UNIX_WEEKDAY = _Field(
    "day-of-week", 0, 7, "MON-FRI or 1,3; L and # need six fields", _WEEKDAYS.split(), is_unix=True
)


def read_schedule(part: str) -> Schedule:
    texts = part.upper().split()
    if not 5 <= len(texts) <= 7:
        raise ExpressionError(
            f"a cron string has five, six or seven fields, not {len(texts)}",
            place=f"field {min(len(texts), 7) + 1}",
            remedy="write second, minute, hour, day of month, month, day of week: 0 30 6 * * ?",
            data=part,
        )
    schedule = _unix(*texts) if len(texts) == 5 else _quartz(*texts)
    years = _EVERY_KIND_OF_YEAR if schedule.years is _EVERY_YEAR else schedule.years
    if not any(replace(schedule, years=years).dates_from(date.min)):
        field = _WEEKDAY if texts[3] == "?" else _DAY
        cause = "the schedule can never run, because none of its months has such a day"
        raise field.error(cause, part, "choose another day or month; L is a month's last day")
    return schedule


def _quartz(
    second: str, minute: str, hour: str, day: str, month: str, weekday: str, year: str = "*"
) -> Schedule:
    if (day == "?") == (weekday == "?"):
        cause = "exactly one of the day of the month and the day of the week must be ?"
        remedy = "put ? in the one that does not matter, as in 0 30 6 * * ? or 0 30 6 ? * MON"
        raise _WEEKDAY.error(cause, weekday, remedy)
    return Schedule(
        _SECOND.values(second),
        _MINUTE.values(minute),
        hours := _HOUR.values(hour),
        _days_of_month(day) if weekday == "?" else _days_of_week(weekday),
        _MONTH.values(month),
        _EVERY_YEAR if year == "*" else _YEAR.values(year),
        _names_its_hours(hour, hours),
    )


def _unix(minute: str, hour: str, day: str, month: str, weekday: str) -> Schedule:
    if "?" in (day, month, weekday):
        raise _SECOND.error(
            "five fields are read as Unix cron, which has no ?",
            " ".join((minute, hour, day, month, weekday)),
            "put the seconds first for Quartz, or write * for Unix cron",
        )
    # When both day fields are restricted, Unix cron runs on a day that fits either.
    combine = days.both if "*" in (day[0], weekday[0]) else days.either
    return Schedule(
        [0],
        _UNIX_MINUTE.values(minute),
        hours := _UNIX_HOUR.values(hour),
        combine(
            days.numbered(_UNIX_DAY.values(day)),
            days.on_weekdays({value % 7 + 1 for value in _UNIX_WEEKDAY.values(weekday)}),
        ),
        _UNIX_MONTH.values(month),
        _EVERY_YEAR,
        _names_its_hours(hour, hours),
    )


def _names_its_hours(text: str, hours: Sequence[int]) -> bool:
    return len(hours) == 1 or ("/" not in text and len(hours) < 24)


def _days_of_month(text: str) -> days.Days:
    if not (found := _LAST_OR_NEAREST.fullmatch(text)):
        return days.numbered(_DAY.values(text))
    count, nearest, day = found.groups()
    if day:
        return days.nearest_working_day(days.numbered([_DAY.value(day)]))
    last = days.before_last(int(count or 0))
    return days.nearest_working_day(last) if nearest else last


def _days_of_week(text: str) -> days.Days:
    if text == "L":
        return days.on_weekdays([days.SATURDAY])
    if not (found := _TURN.fullmatch(text)):
        return days.on_weekdays(_WEEKDAY.values(text))
    turn = int(found[2] or -1)
    if found[2] and not 1 <= turn <= 5:
        raise _WEEKDAY.error("the number after # is not from 1 to 5", text)
    return days.turn_of_weekday(_WEEKDAY.value(found[1]), turn)
