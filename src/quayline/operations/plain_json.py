"""Refuses what Python's JSON reader accepts, but the rest of the engine could not handle."""

import math
import re
from typing import Any

from quayline.errors import InvalidError, LimitError

_DEEPEST = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


def require_plain(value: Any) -> None:
    """Copying a deep value would exhaust the stack, and no JSON result can hold a NaN."""
    level = [value]
    for _ in range(_DEEPEST + 1):
        below: list[Any] = []
        for each in level:
            if isinstance(each, dict | list):
                below += each.values() if isinstance(each, dict) else each
            elif isinstance(each, float) and not math.isfinite(each):
                raise InvalidError("a number is infinite or NaN", remedy="write it as text")
        if not (level := [each for each in below if not isinstance(each, str)]):
            return
    raise LimitError(f"a value is nested more than {_DEEPEST} deep", remedy="flatten it")


def require_unicode(arguments: dict[str, Any]) -> None:
    """No database can look up text with half of a surrogate pair. The keys must be known ones."""
    for key, value in arguments.items():
        if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
            raise InvalidError("this text is not valid Unicode", place=key, remedy="use UTF-8")
