"""Writes and reads the time zone in a date's text: the letters `z`, `Z` and `X`."""

import re
from datetime import datetime, timedelta, timezone, tzinfo

from quayline.expressions.zones import offset_of

# An abbreviation, its hours from UTC, and its long name. Of two that share an abbreviation, a text
# means its own zone's, else the first.
_NAMES = [
    (short, timedelta(hours=hours), long)
    for short, hours, long in (
        ("UTC", 0, "Coordinated Universal Time"),
        ("GMT", 0, "Greenwich Mean Time"),
        ("NST", -3.5, "Newfoundland Standard Time"),
        ("NDT", -2.5, "Newfoundland Daylight Time"),
        ("AST", -4, "Atlantic Standard Time"),
        ("ADT", -3, "Atlantic Daylight Time"),
        ("EST", -5, "Eastern Standard Time"),
        ("EDT", -4, "Eastern Daylight Time"),
        ("CST", -6, "Central Standard Time"),
        ("CDT", -5, "Central Daylight Time"),
        ("MST", -7, "Mountain Standard Time"),
        ("MDT", -6, "Mountain Daylight Time"),
        ("PST", -8, "Pacific Standard Time"),
        ("PDT", -7, "Pacific Daylight Time"),
        ("AKST", -9, "Alaska Standard Time"),
        ("AKDT", -8, "Alaska Daylight Time"),
        ("HST", -10, "Hawaii-Aleutian Standard Time"),
        ("BST", 1, "British Summer Time"),
        ("WET", 0, "Western European Standard Time"),
        ("WEST", 1, "Western European Summer Time"),
        ("CET", 1, "Central European Standard Time"),
        ("CEST", 2, "Central European Summer Time"),
        ("EET", 2, "Eastern European Standard Time"),
        ("EEST", 3, "Eastern European Summer Time"),
        ("SAST", 2, "South Africa Standard Time"),
        ("IST", 5.5, "India Standard Time"),
        ("CST", 8, "China Standard Time"),
        ("JST", 9, "Japan Standard Time"),
        ("KST", 9, "Korean Standard Time"),
        ("AWST", 8, "Australian Western Standard Time"),
        ("AWDT", 9, "Australian Western Daylight Time"),
        ("ACST", 9.5, "Australian Central Standard Time"),
        ("ACDT", 10.5, "Australian Central Daylight Time"),
        ("AEST", 10, "Australian Eastern Standard Time"),
        ("AEDT", 11, "Australian Eastern Daylight Time"),
        ("NZST", 12, "New Zealand Standard Time"),
        ("NZDT", 13, "New Zealand Daylight Time"),
    )
]
_LONG_NAMES = {(short, offset): long for short, offset, long in _NAMES}
# India, Ireland and Israel all say IST, so alone it names no offset.
_OFFSETS = {
    name.lower(): offset
    for short, offset, long in reversed(_NAMES)
    for name in (short, long)
    if name != "IST"
}

_HOURS = "(?P<sign>[+-])(?P<hours>[01][0-9]|2[0-3])"
_MINUTES = "(?P<minutes>[0-5][0-9])"
_ISO = [re.compile(f"Z|{_HOURS}{rest}") for rest in ("", _MINUTES, f":{_MINUTES}")]
_RFC_822 = re.compile(_HOURS + _MINUTES)
_FROM_GMT = re.compile(f"(?i:GMT)(?P<sign>[+-])(?P<hours>[01]?[0-9]|2[0-3]):{_MINUTES}")


def write(letter: str, width: int, moment: datetime) -> str:
    offset = offset_of(moment)
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    signed_hours = f"{'-' if offset < timedelta() else '+'}{hours:02}"
    if letter == "Z":
        return f"{signed_hours}{minutes:02}"
    if letter == "X":
        return signed_hours + ("", f"{minutes:02}", f":{minutes:02}")[width - 1] if offset else "Z"
    short = moment.tzname() or ""
    name = short if width < 4 else _LONG_NAMES.get((short, offset))
    return name if name and short.isalpha() else f"GMT{signed_hours}:{minutes:02}"


def read(letter: str, width: int, text: str, at: int) -> tuple[tzinfo, int] | None:
    """A zone that is written as an offset, and where it ends."""
    forms = [_ISO[width - 1]] if letter == "X" else [_RFC_822, _FROM_GMT]
    for form in forms:
        if found := form.match(text, at):
            hours, minutes = found["hours"] or 0, found.groupdict().get("minutes") or 0
            offset = timedelta(hours=int(hours), minutes=int(minutes))
            return timezone(-offset if found["sign"] == "-" else offset), found.end()
    return None


def read_name(text: str, at: int, zone: tzinfo) -> tuple[str, int] | None:
    """The longest name that starts here, in lower case, and where it ends."""
    names = [*_OFFSETS, *_own_offsets(zone, datetime.now().year)]
    found = [name for name in names if text[at : at + len(name)].lower() == name]
    return (name := max(found, key=len), at + len(name)) if found else None


def zone_called(name: str, zone: tzinfo, wall: datetime) -> tzinfo:
    """What a name from `read_name` means on a date: a zone may keep a name for a new offset."""
    offsets = _OFFSETS | _own_offsets(zone, datetime.now().year) | _own_offsets(zone, wall.year)
    return timezone((offsets | _named_offset(wall.replace(tzinfo=zone)))[name])


def _own_offsets(zone: tzinfo, year: int) -> dict[str, timedelta]:
    january, july = (datetime(year, month, 1, tzinfo=zone) for month in (1, 7))
    return _named_offset(january) | _named_offset(july)


def _named_offset(moment: datetime) -> dict[str, timedelta]:
    name = moment.tzname() or ""
    return {name.lower(): offset_of(moment)} if name.isalpha() else {}
