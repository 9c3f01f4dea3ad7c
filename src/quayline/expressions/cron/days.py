"""The ways in which a cron string picks days. Weekdays are Quartz's: Sunday is 1."""

import calendar
from collections.abc import Callable, Collection, Sequence

Days = Callable[[int, int], Sequence[int]]
"""Gives the chosen days of a year's month, in order."""

SUNDAY, SATURDAY = 1, 7


def numbered(days: Collection[int]) -> Days:
    return lambda year, month: [day for day in _whole(year, month) if day in days]


def before_last(count: int) -> Days:
    return lambda year, month: _whole(year, month)[::-1][count : count + 1]


def on_weekdays(weekdays: Collection[int]) -> Days:
    def days(year: int, month: int) -> list[int]:
        return [day for day in _whole(year, month) if _weekday(year, month, day) in weekdays]

    return days


def turn_of_weekday(weekday: int, turn: int) -> Days:
    """The first is turn 1, and the last is turn -1."""
    every = on_weekdays({weekday})
    chosen = slice(-1, None) if turn < 0 else slice(turn - 1, turn)
    return lambda year, month: every(year, month)[chosen]


def nearest_working_day(target: Days) -> Days:
    """The Monday to Friday nearest the target, without leaving its month."""
    working = on_weekdays(range(SUNDAY + 1, SATURDAY))

    def days(year: int, month: int) -> list[int]:
        choices = working(year, month)
        return [min((abs(each - day), each) for each in choices)[1] for day in target(year, month)]

    return days


def either(first: Days, second: Days) -> Days:
    return lambda year, month: sorted({*first(year, month), *second(year, month)})


def both(first: Days, second: Days) -> Days:
    return lambda year, month: sorted(set(first(year, month)) & set(second(year, month)))


def _whole(year: int, month: int) -> range:
    return range(1, calendar.monthrange(year, month)[1] + 1)


def _weekday(year: int, month: int, day: int) -> int:
    return (calendar.weekday(year, month, day) + 1) % 7 + 1
