"""Resubmits or discards errors, and backfills a destination from stored messages."""

import time
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal, NamedTuple

from annotated_types import Interval, Len, MaxLen

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.errors import ConfirmationRequiredError, InvalidError, LimitError
from quayline.formats.base import from_base64
from quayline.operations.call import Call, OnChannel, QuestionError, view_of
from quayline.operations.declare import Effect, operation
from quayline.operations.searching import MessageId, Searching, messages_of
from quayline.operations.viewed import Edits, Viewed, fetch, to_store
from quayline.runtime.search import ChannelSearch
from quayline.runtime.specimens import Specimen
from quayline.storage.stored_messages import Filter

_MOST_MESSAGES = 2_000_000
_MOST_LISTED = 20
_SECONDS_TO_ANSWER = 900


class _Question(NamedTuple):
    digest: str
    until: float
    arguments: "ResolveErrors"
    ids: list[int]
    overtaken: dict[int, list[int]]


_open_questions: dict[str, _Question] = {}
"""By token. A yes is for the messages that were counted, and no later ones."""


@dataclass(frozen=True, kw_only=True)
class Choosing(Searching):
    message_ids: Annotated[tuple[MessageId, ...], MaxLen(10_000)] = ()
    all: bool = False
    """Needed to take every message, when no other argument narrows them."""
    dry_run: bool = False
    """Only count."""

    def __post_init__(self) -> None:
        narrowing = [each.name for each in fields(Searching) if each.name != "channel_id"]
        if not (self.all or self.message_ids or any(getattr(self, name) for name in narrowing)):
            raise InvalidError("say which messages", remedy="give ids or a search, or ask for all")

    async def chosen(self, search: ChannelSearch, wanted: Filter) -> list[int]:
        """Oldest first."""
        criteria = self.criteria(search.plan)
        if ids := list(map(int, self.message_ids)):
            return sorted(each.id for each in await search.among(ids, wanted, criteria, len(ids)))
        found = await search.find(wanted, criteria, None, _MOST_MESSAGES, float("inf"))
        if found.go_on_below:
            raise LimitError(
                f"over {_MOST_MESSAGES:,} messages match", remedy="take a shorter time"
            )
        return sorted(each.id for each in found.matches)


@dataclass(frozen=True, kw_only=True)
class ResolveErrors(Choosing):
    action: Literal["resubmit", "discard"]
    out_of_order: bool = False
    """Outside MCP: resubmit even if a patient's later messages have been delivered."""

    def locate(self, call: Call) -> None:
        call.ids["action"] = self.action
        super().locate(call)


@dataclass(frozen=True, kw_only=True)
class Resolved(Declared):
    count: int
    overtaken: int = 0
    """How many have a later message of the same patient that was already delivered."""
    done: bool


@operation(Access.MANAGE, Right.MANAGE, Effect.CHANGES, tool=True)
async def resolve_errors(call: Call, arguments: ResolveErrors) -> Resolved:
    """Resubmits or discards messages in the error queue, once the person confirms. Choose them by
    messageIds, or as a group by errorKind and errorNode. They run again under the deployed
    revision, in their original order, and go only to destinations that have not had them."""
    return await _resolve(call, arguments, None)


@dataclass(frozen=True, kw_only=True)
class ResubmitEdited(OnChannel):
    message_id: MessageId
    content: str | None = field(default=None, repr=False)
    """The corrected message's bytes in Base64."""
    text: str | None = field(default=None, repr=False)
    """Or its text, which is written in the channel's character set."""
    edits: Edits = field(default=(), repr=False)
    """Or changes to its nodes."""
    out_of_order: bool = False

    def __post_init__(self) -> None:
        if [self.content, self.text, self.edits or None].count(None) != 2:
            raise InvalidError("give one of content, text and edits")

    async def corrected(self, call: Call) -> bytes:
        if self.content is not None:
            return from_base64(self.content)
        stored = Viewed(message_id=self.message_id, which="edited", edits=self.edits)
        found = await fetch(call, self.channel_id, stored)
        if (text := self.text) is not None:
            found = found.map(lambda each: Specimen(each.format, text))
        return await to_store(call, Specimen.to_bytes, found)


@operation(Access.MANAGE, Right.MANAGE, Effect.CHANGES, tool=False)
async def resubmit_edited(call: Call, arguments: ResubmitEdited) -> Resolved:
    """Resubmits a corrected message. Its bytes as received are kept too."""
    edit = await arguments.corrected(call)
    call.engine.settings.limits.check_size(len(edit))
    chosen = ResolveErrors(
        channel_id=arguments.channel_id,
        message_ids=(arguments.message_id,),
        action="resubmit",
        out_of_order=arguments.out_of_order,
    )
    return await _resolve(call, chosen, edit)


async def _resolve(call: Call, arguments: ResolveErrors, edit: bytes | None) -> Resolved:
    asked = _open_questions.get(call.caller.token_id)
    if asked and (asked.digest, asked.arguments) == (call.confirmed, arguments):
        del _open_questions[call.caller.token_id]
        ids, overtaken = asked.ids, asked.overtaken
    else:
        async with messages_of(call, arguments.channel_id) as search:
            ids = await arguments.chosen(search, arguments.filter("error"))
            overtaken = await search.overtaken(ids) if arguments.action == "resubmit" else {}
        arguments.require_allowed(call)  # the switch may have been turned off meanwhile
        if arguments.dry_run or not ids:
            return Resolved(count=len(ids), overtaken=len(overtaken), done=False)
        _confirm(call, arguments, ids, overtaken)
    call.ids["messages"] = f"{len(ids)} from {ids[0]} to {ids[-1]}"
    count = await call.engine.workers.ask(
        arguments.channel_id, "resolve", arguments.action, ids, edit, call.caller.user.name
    )
    return Resolved(count=count, overtaken=len(overtaken), done=True)


def _confirm(
    call: Call, arguments: ResolveErrors, ids: list[int], overtaken: dict[int, list[int]]
) -> None:
    warning = (
        f"For {len(overtaken):,} of them a later message of the same patient has been delivered, "
        "which the older one could undo."
    )
    if overtaken and not call.caller.is_assistant and not arguments.out_of_order:
        pairs = [
            f"{own} (then {later[0]})" for own, later in list(overtaken.items())[:_MOST_LISTED]
        ]
        remedy = "look at those, then go ahead with --out-of-order"
        raise ConfirmationRequiredError(f"{warning[:-1]}: {', '.join(pairs)}", remedy=remedy)
    consequence = {
        "resubmit": "They go to the live destinations that have not had them.",
        "discard": "They will never be delivered to the destinations that have not had them.",
    }[arguments.action]
    which = f'{len(ids):,} in the error queue of the channel "{arguments.channel_id}"'
    lines = [f"{arguments.action.capitalize()} {which} (ids {ids[0]} to {ids[-1]})?", consequence]
    try:
        question = "\n".join(lines + [warning] * bool(overtaken))
        call.confirm(
            question,
            otherwise=f"run: quayline messages {arguments.action} {arguments.channel_id}",
            view=view_of("channel", arguments.channel_id, "errors"),
        )
    except QuestionError as asked:
        now = time.monotonic()
        for token_id in [key for key, each in _open_questions.items() if each.until < now]:
            del _open_questions[token_id]
        _open_questions[call.caller.token_id] = _Question(
            asked.digest, now + _SECONDS_TO_ANSWER, arguments, ids, overtaken
        )
        raise


@dataclass(frozen=True, kw_only=True)
class Backfill(Choosing):
    destinations: Annotated[tuple[str, ...], Len(1, 100)]
    per_second: Annotated[float, Interval(ge=0.01, le=100_000)] = 10


@operation(Access.MANAGE, Right.MANAGE, Effect.CHANGES, tool=False)
async def start_backfill(call: Call, arguments: Backfill) -> Resolved:
    """Runs copies of stored messages through the deployed revision, to some destinations only."""
    async with messages_of(call, arguments.channel_id) as search:
        ids = await arguments.chosen(search, arguments.filter(None, arrivals_only=True))
    if ids and not arguments.dry_run:
        call.ids |= {"messages": f"{len(ids)} from {ids[0]} to {ids[-1]}"}
        job = (ids, list(arguments.destinations), arguments.per_second)
        await call.engine.workers.ask(arguments.channel_id, "backfill", *job)
    return Resolved(count=len(ids), done=bool(ids) and not arguments.dry_run)


@operation(Access.MANAGE, Right.MANAGE, Effect.CHANGES, tool=False)
async def cancel_backfill(call: Call, arguments: OnChannel) -> Resolved:
    """Stops a backfill. The few copies that are already queued still go."""
    await call.engine.workers.ask(arguments.channel_id, "backfill", [], [], 1)
    return Resolved(count=0, done=True)
