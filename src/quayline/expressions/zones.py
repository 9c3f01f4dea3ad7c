"""Time zones: the machine's, one by name, and the moment that a wall-clock time means in one."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from quayline.errors import ExpressionError, nearest

_OFFSET = re.compile(r"(?:GMT|UTC)?([+-])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?", re.IGNORECASE)
# Java's own short ids for the zones of the United States that the tz database lacks.
_JAVA_IDS = {"cst": "America/Chicago", "pst": "America/Los_Angeles"}


def local_zone() -> tzinfo:
    import tzlocal  # late: it brings logging with it

    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError, OSError) as error:
        raise ExpressionError(
            "this machine's time zone has no known name",
            place="the environment variable TZ",
            remedy="set it to a name such as America/Chicago or UTC",
        ) from error


def named_zone(name: str) -> tzinfo:
    """A zone of the tz database in any letter case, or an offset such as `GMT+5` or `-05:00`."""
    folded = name.strip().lower()
    if folded in ("utc", "z"):
        return UTC
    if found := _OFFSET.fullmatch(folded):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    if known := _names().get(folded):
        return ZoneInfo(known)
    close = nearest(folded, _names().values())
    raise ExpressionError(
        "no time zone has this name",
        place="time zone",
        remedy=f'did you mean "{close}"?' if close else "use one such as America/Chicago or +05:30",
        data=name,
    )


def offsets_at(wall: datetime, zone: tzinfo) -> tuple[timedelta, timedelta]:
    """The offsets before and after a change of the clocks that skips or repeats this time.

    At any other time the two are equal.
    """
    return offset_of(wall.replace(tzinfo=zone, fold=0)), offset_of(
        wall.replace(tzinfo=zone, fold=1)
    )


def on_the_clock(wall: datetime, zone: tzinfo) -> datetime:
    """As in Java, a skipped time moves on by the change, and a repeated one is its second turn."""
    before, after = offsets_at(wall, zone)
    if before < after:
        wall += after - before
    return wall.replace(tzinfo=zone, fold=int(before > after))


def offset_of(moment: datetime) -> timedelta:
    if (offset := moment.utcoffset()) is None:
        raise ValueError("the datetime has no time zone")
    return offset


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()} | _JAVA_IDS
