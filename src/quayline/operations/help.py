"""The manual's search, and the audited use of resources and prompts."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import MaxLen

from quayline.access.callers import Access, Caller, Right
from quayline.declarations import Declared
from quayline.errors import (
    AuditUnavailableError,
    InvalidError,
    NotFoundError,
    QuaylineError,
    suggest,
)
from quayline.help import resources
from quayline.help.prompts import PROMPTS
from quayline.help.search import LONGEST_QUERY, search, words_of
from quayline.operations.call import Call
from quayline.operations.declare import Effect, operation
from quayline.operations.engine import Engine
from quayline.operations.paging import Paged

log = logging.getLogger(__name__)

CHANNEL_ARGUMENT = "channelId"
_USUAL_PAGE = 10
_UNKNOWN = "(unknown)"


@dataclass(frozen=True, kw_only=True)
class SearchHelp(Paged):
    query: Annotated[str, MaxLen(LONGEST_QUERY)] = field(repr=False)
    """A few words, each taken literally, in any letter case."""

    def __post_init__(self) -> None:
        if not words_of(self.query):
            raise InvalidError("there is no word to find", place="query", remedy="give one or more")


@dataclass(frozen=True, kw_only=True)
class HelpMatch(Declared):
    name: str
    uri: str
    """Read this resource for the whole page."""
    title: str
    url: str
    """For a person's browser."""
    snippet: str


@dataclass(frozen=True, kw_only=True)
class HelpMatches(Declared):
    total: int
    matches: list[HelpMatch]
    next_cursor: str | None = None


@operation(Access.READ, Right.NONE, Effect.READS, tool=True)
async def search_help(call: Call, arguments: SearchHelp) -> HelpMatches:
    """Finds the manual's pages that have every word of the query, best first, 10 at a time unless
    you give a limit. Read a page as the resource at its uri, and cite its url."""
    hits = search(arguments.query)
    shown, cursor = arguments.page(call, hits, lambda hit: hit.page.name, usual=_USUAL_PAGE)
    matches = [
        HelpMatch(
            name=hit.page.name,
            uri=hit.page.uri,
            title=hit.page.title,
            url=call.engine.url + hit.page.address,
            snippet=hit.snippet,
        )
        for hit in shown
    ]
    return HelpMatches(total=len(hits), matches=matches, next_cursor=cursor)


def open_resource(engine: Engine, caller: Caller, uri: str) -> resources.Resource:
    with _audited(engine, caller, "RESOURCE_READ", resource=_UNKNOWN) as entry:
        found = resources.find(uri)
        entry["resource"] = found.uri
        return found


def use_prompt(engine: Engine, caller: Caller, name: str, arguments: Mapping[str, str]) -> str:
    """The prompt's text. It repeats no argument but the id of a channel that the caller can see."""
    known = name in PROMPTS
    with _audited(engine, caller, "PROMPT_USED", prompt=name if known else _UNKNOWN) as entry:
        if not known:
            raise NotFoundError("there is no such prompt", remedy=suggest(name, PROMPTS))
        prompt = PROMPTS[name]
        allowed = [CHANNEL_ARGUMENT] if prompt.takes_channel else []
        if set(arguments).difference(allowed):
            remedy = f"give only {CHANNEL_ARGUMENT}" if allowed else "give none"
            raise InvalidError("an argument is unknown", remedy=remedy)
        # Clients send a field that the person left empty.
        if not (channel_id := arguments.get(CHANNEL_ARGUMENT, "").strip()):
            return prompt.text
        saved = engine.configuration.objects.get("channel", channel_id)
        if saved is None or caller.right_in(saved.zone) < Right.VIEW:
            remedy = "check its id, or leave it out for every channel"
            raise NotFoundError("there is no such channel", place=CHANNEL_ARGUMENT, remedy=remedy)
        entry[CHANNEL_ARGUMENT] = saved.id
        return f'{prompt.text} Look only at the channel "{saved.id}".'


@contextmanager
def _audited(
    engine: Engine, caller: Caller, entry_type: str, **entry: str
) -> Iterator[dict[str, str]]:
    """Help holds no content and changes nothing, so it is given even if the log is unwritable."""
    outcome = "unavailable"
    try:
        yield entry
        outcome = "ok"
    except QuaylineError as error:
        outcome = error.code
        raise
    finally:
        try:
            engine.audit.record(entry_type, caller, **entry, outcome=outcome)
        except AuditUnavailableError as error:
            log.error("%s", error.cause)
