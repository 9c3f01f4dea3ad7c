"""Gives rates and queue depths over time."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

from annotated_types import Interval

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.runtime.trends import Counts, Reading

_MOST_POINTS = 60
_NOTHING = Counts(0, 0, 0, 0)


@dataclass(frozen=True, kw_only=True)
class GetTrends(Arguments):
    channel_id: str | None = None
    """Leave it out for the sum of every channel that you can view."""
    minutes: Annotated[int, Interval(ge=1, le=1440)] = 60

    def locate(self, call: Call) -> None:
        if self.channel_id is not None:
            call.find("channel", self.channel_id)


@dataclass(frozen=True, kw_only=True)
class TrendLines(Declared):
    times: list[int]
    """In seconds since 1970. Each other list has a value for each."""
    received_per_second: list[float]
    """Since the time before."""
    delivered_per_second: list[float]
    waiting: list[int]
    errors: list[int]
    received_by_channel: dict[str, list[float]]
    """Without the channels that received nothing."""


@operation(Access.READ, Right.VIEW, Effect.READS, tool=False)
async def get_trends(call: Call, arguments: GetTrends) -> TrendLines:
    """Gives rates, and the depths of queues, at up to 60 times in the last minutes. They begin
    when the engine started."""
    wanted, watching = arguments.channel_id, call.engine.duties.watching
    names = [each.id for each in call.visible("channel")] if wanted is None else [wanted]
    readings = watching.trends.over(arguments.minutes * 60, _MOST_POINTS) if watching else []
    steps = list(pairwise(readings))
    received = {name: [_rate(*step, name, "received") for step in steps] for name in names}
    depths = [[after.channels.get(name, _NOTHING) for name in names] for _, after in steps]
    return TrendLines(
        times=[round(after.time) for _, after in steps],
        received_per_second=[
            sum(rates[at] for rates in received.values()) for at in range(len(steps))
        ],
        delivered_per_second=[
            sum(_rate(*step, name, "delivered") for name in names) for step in steps
        ],
        waiting=[sum(each.waiting for each in counts) for counts in depths],
        errors=[sum(each.errors for each in counts) for counts in depths],
        received_by_channel={name: rates for name, rates in received.items() if any(rates)},
    )


def _rate(before: Reading, after: Reading, name: str, count: str) -> float:
    if name not in before.channels or name not in after.channels:
        return 0
    rise: int = getattr(after.channels[name], count) - getattr(before.channels[name], count)
    return round(max(rise, 0) / (after.time - before.time), 4)
