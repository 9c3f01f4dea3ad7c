"""Reads a text by a date pattern. Unlike Java's default, a value never rolls over into the next."""

import re
from collections.abc import Sequence
from datetime import date, datetime, tzinfo

from quayline import clock
from quayline.errors import ExpressionError
from quayline.expressions.dates import zone_text
from quayline.expressions.dates.fields import QUANTITIES, ZONE_LETTERS, Field, week_start
from quayline.expressions.zones import on_the_clock

_BLANKS = re.compile("[ \t]*")
_DIGITS = re.compile("[0-9]{1,1000}")
_SAME_AS = {"L": "M", "u": "E", "k": "H", "K": "h"}
_CHECK_BOTH = "check the text against the pattern"
_ZONE_EXAMPLES = ("-05 or Z", "-0500 or Z", "-05:00 or Z")


def parse(parts: Sequence[str | Field], text: str, zone: tzinfo) -> datetime:
    reader = _Reader(text, zone)
    for part, following in zip(parts, [*parts[1:], ""], strict=False):
        if isinstance(part, str):
            reader.literal(part)
        elif part.letter in ZONE_LETTERS:
            reader.time_zone(part)
        elif part.is_number:
            reader.number(part, abuts=isinstance(following, Field) and following.is_number)
        else:
            reader.name(part)
    if reader.at < len(text):
        raise reader.error(
            "the text goes on after the date", "remove the rest, or extend the pattern"
        )
    return reader.moment()


class _Reader:
    def __init__(self, text: str, zone: tzinfo) -> None:
        self.text = text
        self.zone = zone
        self.at = 0
        self.stated_zone: tzinfo | str | None = None
        self.values: dict[str, int] = {}
        self.stated: list[tuple[str, int, int]] = []
        """Each letter, its value, and where that starts in the text."""
        self.century_is_open = False

    def literal(self, expected: str) -> None:
        if not self.text.startswith(expected, self.at):
            raise self.error("the text lacks the pattern's separator or plain text", _CHECK_BOTH)
        self.at += len(expected)

    def number(self, field: Field, *, abuts: bool) -> None:
        """A number takes every digit there is, unless another follows it at once."""
        quantity = QUANTITIES[field.letter]
        end = self.at + field.width if abuts else len(self.text)
        self.skip_blanks()
        found = _DIGITS.match(self.text, self.at, end)
        if not found or end > len(self.text):
            raise self.error(f"the text needs the {quantity.title} in digits here", _CHECK_BOTH)
        value = int(found[0])
        if field.letter in "yY" and field.width <= 2 and len(found[0]) == 2:
            earliest = clock.now(self.zone).year - 80
            value = earliest + (value - earliest) % 100
            self.century_is_open = value == earliest
        if not quantity.lowest <= value <= quantity.highest:
            raise self.error(
                f"the {quantity.title} is not from {quantity.lowest} to {quantity.highest}",
                "use HH for the 24-hour clock" if field.letter in "hK" else _CHECK_BOTH,
            )
        self.keep(field.letter, value, self.at)
        self.at = found.end()

    def name(self, field: Field) -> None:
        quantity = QUANTITIES[field.letter]
        for value, name in enumerate(quantity.names, quantity.lowest):
            for form in (name, name[:3]):
                if self.text[self.at : self.at + len(form)].lower() == form.lower():
                    self.keep(field.letter, value, self.at)
                    self.at += len(form)
                    return
        remedy = f"write it like {quantity.names[0]}"
        raise self.error(f"the text needs the {quantity.title} by name here", remedy)

    def time_zone(self, field: Field) -> None:
        self.skip_blanks()
        is_iso = field.letter == "X"
        found = zone_text.read(field.letter, field.width, self.text, self.at) or (
            None if is_iso else zone_text.read_name(self.text, self.at, self.zone)
        )
        if not found:
            example = _ZONE_EXAMPLES[field.width - 1] if is_iso else "-0500, GMT-05:00 or EST"
            raise self.error("the text needs a known time zone here", f"write it like {example}")
        self.stated_zone, self.at = found

    def skip_blanks(self) -> None:
        if blanks := _BLANKS.match(self.text, self.at):
            self.at = blanks.end()

    def keep(self, letter: str, value: int, start: int) -> None:
        self.stated.append((letter, value, start))
        self.values[_SAME_AS.get(letter, letter)] = value

    def moment(self) -> datetime:
        wall = self.wall_time()
        if self.century_is_open and self.is_before_window(wall):
            self.add_century()
            wall = self.wall_time()
        for letter, value, at in self.stated:
            if QUANTITIES[letter].of(wall) != value:
                self.at = at
                cause = f"the {QUANTITIES[letter].title} does not fit the rest of the date"
                raise self.error(cause, _CHECK_BOTH)
        if self.stated_zone is None:
            return on_the_clock(wall, self.zone)
        if isinstance(self.stated_zone, str):
            self.stated_zone = zone_text.zone_called(self.stated_zone, self.zone, wall)
        moment = wall.replace(tzinfo=self.stated_zone)
        try:
            return moment.astimezone(self.zone)
        except OverflowError:  # 0001-01-01 and 9999-12-31 stand for "never" in many systems
            return moment

    def is_before_window(self, wall: datetime) -> bool:
        """A two-digit year is within the hundred that began 80 years ago today."""
        now = clock.now(self.zone)
        return wall.timetuple()[1:6] < now.timetuple()[1:6]

    def add_century(self) -> None:
        stated, self.stated = self.stated, []
        for letter, value, start in stated:
            self.keep(letter, min(value + 100, 9999) if letter in "yY" else value, start)

    def wall_time(self) -> datetime:
        value = self.values.get
        day = self.day()
        hour = value("H", value("h", 0) % 12 + 12 * value("a", 0)) % 24
        time = (hour, value("m", 0), value("s", 0), value("S", 0) * 1000)
        return datetime(day.year, day.month, day.day, *time)

    def day(self) -> date:
        values = self.values
        by_weeks = "Y" in values and "y" not in values
        if by_weeks and "w" not in values:
            self.move_to("Y")
            cause = "the pattern has a week year (Y) but no week (w)"
            raise self.error(cause, "use yyyy for the calendar year")
        first = date(values.get("y", 1970), values.get("M", 1), 1)
        if by_weeks or "d" not in values or ("D" in values and "M" not in values):
            # A day beyond the calendar's ends then fails the check that each field fits.
            return date.fromordinal(min(max(self.counted_day(first), 1), date.max.toordinal()))
        try:
            return first.replace(day=values["d"])
        except ValueError:
            self.move_to("d")
            raise self.error("the month has no such day", "correct the date") from None

    def counted_day(self, first: date) -> int:
        """The ordinal of a day that is given by some count other than the day of the month."""
        values = self.values
        weekday = values.get("E", 7) % 7
        if "D" in values:
            return first.replace(month=1).toordinal() + values["D"] - 1
        if "w" in values:
            new_year = date(values.get("Y", first.year), 1, 1)
            return week_start(new_year) + 7 * (values["w"] - 1) + weekday
        if "W" in values:
            return week_start(first) + 7 * (values["W"] - 1) + weekday
        if "F" in values or "E" in values:
            wait = (weekday - first.isoweekday()) % 7
            return first.toordinal() + wait + 7 * (values.get("F", 1) - 1)
        return first.toordinal()

    def move_to(self, wanted: str) -> None:
        self.at = next(at for letter, _, at in self.stated if letter == wanted)

    def error(self, cause: str, remedy: str) -> ExpressionError:
        place = f"column {self.at + 1} of the date"
        return ExpressionError(cause, place=place, remedy=remedy, data=self.text)
