"""What each letter of a date pattern stands for, and how it is written."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime

from quayline.expressions.dates import zone_text

_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


@dataclass(frozen=True, slots=True)
class Quantity:
    title: str
    lowest: int
    highest: int
    of: Callable[[datetime], int]
    names: tuple[str, ...] = ()
    """From the lowest value on. The short form of a name is its first three letters."""


def week_start(day: date) -> int:
    """The ordinal of the Sunday on or before a day, since US weeks start on Sunday."""
    return day.toordinal() - day.isoweekday() % 7


def _week_year(day: date) -> int:
    """Week 1 is the one that holds 1 January."""
    return day.year + (day.month == 12 and day.day - day.isoweekday() % 7 > 25)


def _week_since(first: date, day: date) -> int:
    return (week_start(day) - week_start(first)) // 7 + 1


def _week_of_year(day: date) -> int:
    return 1 if _week_year(day) > day.year else _week_since(date(day.year, 1, 1), day)


_MONTH = Quantity("month", 1, 12, lambda at: at.month, tuple(_MONTHS.split()))
_WEEKDAY = Quantity("day of the week", 1, 7, date.isoweekday, tuple(_WEEKDAYS.split()))
QUANTITIES = {
    "G": Quantity("era", 1, 1, lambda _: 1, ("AD",)),
    "y": Quantity("year", 1, 9999, lambda at: at.year),
    "Y": Quantity("week year", 1, 9999, _week_year),
    "M": _MONTH,
    "L": _MONTH,
    "w": Quantity("week of the year", 1, 53, _week_of_year),
    "W": Quantity("week of the month", 1, 6, lambda at: _week_since(at.replace(day=1), at)),
    "D": Quantity("day of the year", 1, 366, lambda at: at.timetuple().tm_yday),
    "d": Quantity("day of the month", 1, 31, lambda at: at.day),
    "F": Quantity("weekday's turn in the month", 1, 5, lambda at: (at.day + 6) // 7),
    "E": _WEEKDAY,
    "u": _WEEKDAY,
    "a": Quantity("half of the day", 0, 1, lambda at: at.hour // 12, ("AM", "PM")),
    "H": Quantity("hour", 0, 23, lambda at: at.hour),
    "k": Quantity("hour", 1, 24, lambda at: at.hour or 24),
    "K": Quantity("hour of the 12-hour clock", 0, 11, lambda at: at.hour % 12),
    "h": Quantity("hour of the 12-hour clock", 1, 12, lambda at: at.hour % 12 or 12),
    "m": Quantity("minute", 0, 59, lambda at: at.minute),
    "s": Quantity("second", 0, 59, lambda at: at.second),
    "S": Quantity("number of milliseconds", 0, 999, lambda at: at.microsecond // 1000),
}
ZONE_LETTERS = "zZX"
LETTERS = frozenset([*QUANTITIES, *ZONE_LETTERS])


@dataclass(frozen=True, slots=True)
class Field:
    """A run of one letter, such as `yyyy`."""

    letter: str
    width: int

    @property
    def is_number(self) -> bool:
        return self.width < 3 if self.letter in "ML" else self.letter not in "GEazZX"

    def write(self, moment: datetime) -> str:
        if self.letter in ZONE_LETTERS:
            return zone_text.write(self.letter, self.width, moment)
        quantity = QUANTITIES[self.letter]
        value = quantity.of(moment)
        if not self.is_number:
            name = quantity.names[value - quantity.lowest]
            return name if self.width > 3 else name[:3]
        if self.width == 2 and self.letter in "yY":
            value %= 100
        return str(value).zfill(self.width)
