"""Which of a channel's outside calls a replay may make."""

import re
from enum import StrEnum

from quayline.connections.base import Query, Request
from quayline.connections.database.placeholders import bare
from quayline.errors import UnavailableError
from quayline.scripting.world import TaggedRequest

Question = Query | Request | TaggedRequest

_CHANGES = {"insert", "update", "delete", "merge"}
# SQL Server needs no semicolon between two statements.
_SIGNS_OF_WRITING = re.compile(
    rf"\b(?:{'|'.join(_CHANGES)}|into|nextval|setval|next\s+value|exec|execute|call"
    r"|create|alter|drop|truncate|grant|revoke)\b"
)
_ONLY_CHANGES = {*_CHANGES, "replace", "truncate"}
# SQL Server's OUTPUT clause names these two tables. Elsewhere "output" is a column's name.
_SIGNS_OF_ROWS = re.compile(r"\breturning\b|\b(?:inserted|deleted)\s*\.")


class Calls(StrEnum):
    NONE = "none"
    READS = "reads"
    ANY = "any"


class NotComparedError(UnavailableError):
    """No script can catch this. Its cause says why the message is left out of the comparison."""


def only_writes(query: Query) -> bool:
    """Such a statement gives no rows, so a replay can go on without running it."""
    sql = _bare(query)
    return _first_word(sql) in _ONLY_CHANGES and not _SIGNS_OF_ROWS.search(sql)


def require_allowed(calls: Calls, connection: str, question: Question) -> None:
    if calls is Calls.ANY:
        return
    if not only_reads(question):
        raise NotComparedError(f"a call to {connection} that may write needs calls set to any")
    if calls is Calls.NONE:
        raise NotComparedError(f"a lookup in {connection} needs calls set to reads")


def only_reads(question: Question) -> bool:
    if isinstance(question, Query):
        sql = _bare(question)
        return _first_word(sql) in ("select", "with") and not _SIGNS_OF_WRITING.search(sql)
    request = question if isinstance(question, Request) else question.settings
    return request.method in ("GET", "HEAD")


def _bare(query: Query) -> str:
    return bare(" ".join(query.pieces)).lower()


def _first_word(sql: str) -> str:
    return found[0] if (found := re.search(r"\w+", sql)) else ""
