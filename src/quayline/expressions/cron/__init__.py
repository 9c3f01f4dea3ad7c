"""Cron strings that mean what they mean to Quartz or, with five fields, to Unix cron."""

import math
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from quayline.errors import ExpressionError, LimitError
from quayline.expressions.cron.reading import read_schedule
from quayline.expressions.cron.schedule import Schedule
from quayline.expressions.zones import local_zone

LONGEST_EXPRESSION = 2000


@dataclass(frozen=True, slots=True)
class Cron:
    expression: str
    schedules: tuple[Schedule, ...]

    def next_after(self, moment: datetime) -> datetime | None:
        """The first run after an aware moment, by the clocks of its zone, if any is left."""
        runs = (schedule.next_after(moment) for schedule in self.schedules)
        return min(filter(None, runs), key=datetime.timestamp, default=None)


@lru_cache(maxsize=1024)
def compile_cron(expression: str) -> Cron:
    if len(expression) > LONGEST_EXPRESSION:
        raise LimitError(
            f"the cron string is longer than {LONGEST_EXPRESSION:,} characters",
            remedy="use ranges and steps in place of long lists",
        )
    parts = expression.split("|")
    schedules = []
    for number, part in enumerate(parts, 1):
        try:
            schedules.append(read_schedule(part))
        except ExpressionError as error:
            raise error.within(f"part {number}" if len(parts) > 1 else "") from None
    return Cron(expression, tuple(schedules))


def first_after(expression: str, moment: float) -> float:
    """The first run after a moment, by the server's clocks. Infinity if there is none."""
    following = compile_cron(expression).next_after(datetime.fromtimestamp(moment, local_zone()))
    return following.timestamp() if following else math.inf
