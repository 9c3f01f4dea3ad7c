"""Hours of the week, by the clocks of a time zone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Annotated

from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError
from quayline.expressions.zones import local_zone, named_zone

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def _weekday(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= 3 and day.startswith(name.lower()):
            return number
    raise InvalidError("this is not a day", remedy="list each, such as [mon, tue]", data=name)


def _since_midnight(text: str) -> timedelta:
    if not re.fullmatch(r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9]|24:00", text):
        remedy = 'write it by the 24-hour clock, such as "07:30"'
        raise InvalidError("this is not a time of day", remedy=remedy, data=text)
    hours, minutes = map(int, text.split(":"))
    return timedelta(hours=hours, minutes=minutes)


@dataclass(frozen=True, kw_only=True)
class Hours(Declared):
    days: tuple[Annotated[str, Checked(_weekday)], ...] = _DAYS
    """The days on which the hours begin, such as [mon, tue]."""
    from_: Annotated[str, Checked(_since_midnight)] = "00:00"
    to: Annotated[str, Checked(_since_midnight)] = "24:00"
    """Unless it is later than from, it is on the next day."""
    time_zone: Annotated[str, Checked(named_zone)] | None = None
    """Such as America/Chicago. By default the server's."""

    def __post_init__(self) -> None:
        if not self.days:
            raise InvalidError("no day is listed", place="days", remedy="leave it out for all")

    def seconds_between(self, start: float, end: float) -> float:
        """Those that lie within these hours."""
        spans = self._spans(start, end)
        return sum(max(min(closes, end) - max(opens, start), 0) for opens, closes in spans)

    def _spans(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        zone = named_zone(self.time_zone) if self.time_zone else local_zone()
        days = set(map(_weekday, self.days))
        opens, closes = _since_midnight(self.from_), _since_midnight(self.to)
        closes += timedelta(days=closes <= opens)
        eve = datetime.fromtimestamp(start, zone).date() - timedelta(days=1)
        midnight = datetime.combine(eve, time(), zone)
        while midnight.timestamp() <= end:
            if midnight.weekday() in days:  # adding to an aware datetime goes by the wall clock
                yield (midnight + opens).timestamp(), (midnight + closes).timestamp()
            midnight += timedelta(days=1)
