"""What the standard, or a known maker, says that a tag holds."""

from functools import lru_cache

from pydicom import datadict

CHARACTER_SET = 0x00080005
PIXEL_REPRESENTATION = 0x00280103
PIXEL_DATA = frozenset({0x7FE00008, 0x7FE00009, 0x7FE00010})
META_GROUP = 2
TRANSFER_SYNTAX = 0x00020010


@lru_cache(maxsize=16384)
def look_up(tag: int, creator: str = "") -> tuple[str, str]:
    """The VR, which may be a choice such as "US or SS", and the multiplicity."""
    is_private, number = tag >> 16 & 1, tag & 0xFFFF
    if not number:
        return "UL", "1"
    if is_private and 0x10 <= number <= 0xFF:
        return "LO", "1"
    try:
        entry = datadict.get_private_entry(tag, creator) if is_private else datadict.get_entry(tag)
    except KeyError:
        return "UN", "1"
    return entry[0], entry[1]


def creator_tag(tag: int) -> int | None:
    """The element that names the maker of a private one."""
    block = tag >> 8 & 0xFF
    return tag & 0xFFFF0000 | block if tag >> 16 & 1 and block >= 0x10 else None
