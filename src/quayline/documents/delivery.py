"""How a destination retries, and how long a channel keeps its messages."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Interval, MinLen

from quayline.connectors.base import Rejected
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError

_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_SMALLEST_SIZE = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Retry(Declared):
    """An outage is always retried. This says which rejections are too, and what follows one."""

    ack_codes: tuple[Literal["AE", "AR", "CE", "CR"], ...] = ()
    """Retry an ACK with one of these in MSA-1."""
    texts: tuple[Annotated[str, MinLen(1)], ...] = ()
    """Retry a rejection that holds one of these, in any letter case."""
    statuses: tuple[str, ...] = ()
    """Retry these HTTP statuses, SQLSTATEs, and ERR-3 or DICOM codes."""
    max_attempts: Annotated[int, Ge(1)] | None = None
    """After this many tries a message counts as rejected. By default there is no end."""
    on_reject: Literal["error", "hold", "holdKey"] = "error"
    """The message goes to the error queue, and then the queue goes on (error), stops (hold), or
    stops only for messages of the same orderKey (holdKey)."""

    def covers(self, rejection: Rejected) -> bool:
        statuses = (rejection.http_status, rejection.sql_state, rejection.error_code)
        said = rejection.response.decode(errors="replace").casefold() if self.texts else ""
        return (
            rejection.ack_code in self.ack_codes
            or any(str(each) in self.statuses for each in statuses if each is not None)
            or any(text.casefold() in said for text in self.texts)
        )


def bytes_in(size: str) -> int:
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) *([kmgt]?)(i?)b?", size.strip().lower())
    count = int(float(found[1]) * (1024 if found[3] else 1000) ** _UNITS[found[2]]) if found else 0
    if count < _SMALLEST_SIZE:
        remedy = "write it like 500 MB or 20 GiB"
        raise InvalidError("this is not a size of 1 MB or more", remedy=remedy, data=size)
    return count


@dataclass(frozen=True, kw_only=True)
class Retention(Declared):
    """Messages that wait or have an error are never pruned."""

    days: Annotated[float, Interval(ge=0, le=36_500)] = 30
    """How long to keep a finished message, from when it arrived."""
    max_size: Annotated[str, Checked(bytes_in)] | None = None
    """Such as 20 GB. Past it the oldest finished messages go, however young."""
