"""What every saved object has."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Len, MaxLen

from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError
from quayline.limits import MIB

DEFAULT_ZONE = "default"
LONGEST_CACHE_KEY = 1000
Json = dict[str, Any]


def check_id(text: str) -> None:
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,63}", text):
        remedy = "use up to 64 lower-case letters, digits, - and _, and do not start with -"
        raise InvalidError("this is not a valid id", remedy=remedy, data=text)


Id = Annotated[str, Checked(check_id)]
Description = Annotated[str, MaxLen(2000)]
NodePath = Annotated[str, Checked("path")]
Tagged = Annotated[str, MaxLen(16 * MIB), Checked("template")]
CacheKey = Annotated[str, Len(1, LONGEST_CACHE_KEY)]
Script = Annotated[str, MaxLen(MIB), Checked("script")]


@dataclass(frozen=True, kw_only=True)
class Document(Declared):
    kind: str
    id: Id
    """Lower-case letters, digits, - and _."""
    zone: Id = DEFAULT_ZONE
    """Decides who may see and change the object."""
    description: Description = ""
    """Assistants can read this, so name no patient."""
