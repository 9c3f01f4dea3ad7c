"""Text as Java sees it, where that differs from Python."""

import re
from typing import Any

WHITESPACE = (
    "\t\n\x0b\x0c\r\x1c\x1d\x1e\x1f \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
    "\u2008\u2009\u200a\u2028\u2029\u205f\u3000"
)
"""No-break spaces are not among these."""
CONTROLS_AND_SPACE = "".join(map(chr, range(33)))

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


def in_units(value: Any) -> Any:
    """Java and JavaScript count a character beyond U+FFFF as two."""
    if isinstance(value, list):
        return [in_units(each) for each in value]
    if not isinstance(value, str) or value.isascii():
        return value
    return _BEYOND_16_BITS.sub(_halves, value)


def _halves(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def in_characters(value: Any) -> Any:
    """Half of a character that was cut in two is dropped, since nothing could store it."""
    if isinstance(value, list):
        return [in_characters(each) for each in value]
    if not isinstance(value, str) or value.isascii():
        return value
    return value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")


def folded(text: str) -> str:
    """For comparing without case. Java goes letter by letter, so ß is not ss."""
    if text.isascii():
        return text.lower()
    return "".join(one_for_one(each, each.upper()).lower()[0] for each in text)


def one_for_one(character: str, changed: str) -> str:
    return changed if len(changed) == 1 else character
