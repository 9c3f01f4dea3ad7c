"""Searches the audit log from its end."""

import asyncio
from dataclasses import dataclass, field
from itertools import islice

from quayline.documents.base import Json
from quayline.operations.administration import MOST_ENTRIES_READ, AuditPage
from quayline.operations.call import Call
from quayline.operations.declare import Effect, administration
from quayline.operations.paging import Paged
from quayline.operations.searching import patient_hashes

_AT_A_TIME = 1000


@dataclass(frozen=True, kw_only=True)
class SearchAudit(Paged):
    words: str = field(default="", repr=False)
    """Each must be part of some field of the entry, in any letter case."""
    via: str | None = None
    patient: str | None = field(default=None, repr=False)
    """Only the entries that concern this patient's id."""


@administration(Effect.READS)
async def search_audit(call: Call, arguments: SearchAudit) -> AuditPage:
    """Gives the audit log's entries that match, newest first. A call reads 50,000 at most, so a
    page can be short, or empty, and still have a nextCursor."""
    audit, size = call.engine.audit, arguments.page_size(call, 100)
    mark = patient_hashes(call.engine, [arguments.patient]) if arguments.patient else ""
    words = arguments.words.casefold().split()

    def matches(entry: Json) -> bool:
        text = " ".join(map(str, entry.values())).casefold()
        is_wanted = arguments.via in (None, entry.get("via")) and mark in entry.get("patients", "")
        return is_wanted and all(word in text for word in words)

    last = audit.rows.last()
    top = start = arguments.place(call)[0] or (last.number if last else 0)
    found: list[Json] = []
    while top > 0 and len(found) < size and start - top < MOST_ENTRIES_READ:
        bottom = max(top - _AT_A_TIME, 0)
        some = [each for each in islice(audit.entries(bottom), top - bottom) if matches(each)]
        found += [each for each in reversed(some) if each["number"] <= top]
        top = bottom
        await asyncio.sleep(0)  # a long log must not hold up other calls
    if len(found) > size:
        top = found[size]["number"]
    cursor = arguments.cursor_at(call, top) if top else None
    return AuditPage(entries=found[:size], next_cursor=cursor)
