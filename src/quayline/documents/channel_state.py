"""What a channel keeps and does apart from its graph: its cache, and its scheduled scripts."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from quayline.connectors.base import Cron
from quayline.declarations import Declared
from quayline.documents.base import CacheKey, Description, Id, Script
from quayline.errors import InvalidError


@dataclass(frozen=True, kw_only=True)
class CacheEntry(Declared):
    """A key of the channel cache."""

    key: CacheKey
    type: Literal["string", "number", "boolean", "json"] | None = None
    """What is written to the key is converted to this, or else refused."""
    description: Description = ""
    value: Any = field(default=None, repr=False)
    """What the key holds until it is first written."""

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "value", self.converted(self.value))
        except InvalidError as error:
            raise error.within("value") from None

    def converted(self, value: Any) -> Any:
        if value is None or self.type in (None, "json"):
            return value
        text = value if isinstance(value, str) else json.dumps(value)
        if self.type == "string":
            return text
        if self.type == "boolean" and text.strip().lower() in ("true", "false"):
            return text.strip().lower() == "true"
        if self.type == "number" and (number := as_number(text)) is not None:
            return number
        cause = f"this cache key is declared to hold a {self.type}"
        raise InvalidError(cause, remedy="give one, or change the key's type", data=text)


def as_number(text: str) -> float | None:
    with suppress(ValueError):
        number = int(text) if re.fullmatch(r"\s*[+-]?[0-9]{1,30}\s*", text) else float(text)
        return number if math.isfinite(number) else None
    return None


@dataclass(frozen=True, kw_only=True)
class ScheduledScript(Declared):
    """JavaScript that runs without a message."""

    id: Id
    description: Description = ""
    when: Literal["beforeStart", "afterStop", "cron"]
    """beforeStart, afterStop or cron."""
    cron: Cron | None = None
    """For when: cron, in the server's time zone."""
    script: Script

    def __post_init__(self) -> None:
        if (self.when == "cron") != (self.cron is not None):
            raise InvalidError("cron and when: cron go together", remedy="give both")
