"""The times that one part of a cron string names, and the moments that they are in a zone."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from quayline.expressions.cron.days import Days
from quayline.expressions.zones import offset_of, offsets_at, on_the_clock

_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Schedule:
    """Each sequence is in rising order."""

    seconds: Sequence[int]
    minutes: Sequence[int]
    hours: Sequence[int]
    days: Days
    months: Sequence[int]
    years: Sequence[int]
    names_its_hours: bool
    """It runs at set times of day, not every so many hours, so a skipped time is made up."""

    def next_after(self, moment: datetime) -> datetime | None:
        if (zone := moment.tzinfo) is None:
            raise ValueError("the datetime has no time zone")
        now = moment.timestamp()
        runs = []
        for wall in self._wall_times_after(_earliest_still_to_come(moment, zone)):
            before, after = offsets_at(wall, zone)
            is_skipped = before < after
            if is_skipped and not self.names_its_hours:
                continue
            if (run := on_the_clock(wall, zone)).timestamp() > now:
                runs.append(run)
                # A time that is made up moves later, so it may fall behind the next one.
                if not is_skipped:
                    break
        return min(runs, key=datetime.timestamp, default=None)

    def dates_from(self, first: date) -> Iterator[date]:
        for year in _from(self.years, first.year):
            for month in _from(self.months, first.month if year == first.year else 1):
                dates = (date(year, month, day) for day in self.days(year, month))
                yield from (each for each in dates if each >= first)

    def _wall_times_after(self, start: datetime) -> Iterator[datetime]:
        for day in self.dates_from(start.date()):
            passed = (start.hour, start.minute, start.second) if day == start.date() else (-1, 0, 0)
            for hour in _from(self.hours, passed[0]):
                for minute in _from(self.minutes, passed[1] if hour == passed[0] else 0):
                    earliest = passed[2] + 1 if (hour, minute) == passed[:2] else 0
                    for second in _from(self.seconds, earliest):
                        yield datetime.combine(day, time(hour, minute, second))


def _from(values: Sequence[int], lowest: int) -> Sequence[int]:
    return values[bisect_left(values, lowest) :]


def _earliest_still_to_come(moment: datetime, zone: tzinfo) -> datetime:
    """Around a change of the clocks, a time that they have passed may not have had its run."""
    wall = moment.replace(tzinfo=None)
    if not 1 < wall.year < 9999:
        return wall
    lowest = min(offset_of(moment + shift) for shift in (-_DAY, _DAY))
    earlier = wall - max(offset_of(moment) - lowest, timedelta())
    is_near_change = any(len(set(offsets_at(each, zone))) > 1 for each in (wall, earlier))
    return earlier if is_near_change else wall
