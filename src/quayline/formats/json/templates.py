"""Keeps a tag's value one value in a JSON template."""

import re
from functools import lru_cache

from quayline.errors import NodeError
from quayline.formats.json import syntax

_CLOSED = re.compile(rf'(?:[^"]++|{syntax.STRING})*+')
_WHOLE_ESCAPES = re.compile(r"(?:[^\\]++|\\u.{4}|\\[^u])*+", re.DOTALL)


def escape(value: str, before: str) -> str:
    if _is_in_string(before):
        return syntax.quote(value)[1:-1]
    is_bare = value in syntax.BOOLEANS or syntax.NUMBER.fullmatch(value)
    return value if is_bare else syntax.quote(value)


@lru_cache(maxsize=1024)
def _is_in_string(before: str) -> bool:
    open_string = _CLOSED.sub("", before, count=1)
    if not _WHOLE_ESCAPES.fullmatch(open_string):
        raise NodeError("a tag cannot stand inside an escape", remedy="write the backslash twice")
    return bool(open_string)
