"""Reads one stored message: its history, its error and its content."""

import base64
import json
from dataclasses import dataclass
from typing import Any, Literal

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Declared
from quayline.errors import InvalidError, NotFoundError, QuaylineError, suggest
from quayline.formats import Format
from quayline.formats.textual import TextFormat
from quayline.operations.call import Call, OnChannel
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Part, count_parts, part_of
from quayline.operations.searching import MessageId, messages_of, patient_hashes, time_text
from quayline.pipeline.failures import EXPLANATIONS, Facts, FailureKind
from quayline.runtime.search import ChannelSearch
from quayline.scripting.scope import Context
from quayline.storage.stored_messages import Filter, Summary

_MOST_CHILDREN = 100
_OUTPUTS = """
    SELECT id, node, queued_at,
        EXISTS (SELECT 1 FROM outbound WHERE (outbound.node, outbound.rank, output_id)
            = (outputs.node, outputs.rank, id)),
        (SELECT max(time) FROM responses WHERE output_id = id AND accepted = 1),
        (SELECT max(attempts) FROM responses WHERE output_id = id)
    FROM outputs WHERE message_id = ? ORDER BY id"""
_ERRORS = """
    SELECT time, facts, text, stack,
        (SELECT max(attempts) FROM responses WHERE responses.output_id = errors.output_id)
    FROM errors WHERE message_id = ? ORDER BY id LIMIT 20"""


@dataclass(frozen=True, kw_only=True)
class OnMessage(OnChannel):
    message_id: MessageId

    async def summary(self, call: Call, search: ChannelSearch) -> Summary:
        found = await search.read(search.stored.summaries, [int(self.message_id)], Filter())
        if not found:
            remedy = "it may have been pruned; see " + call.words(
                "search_messages", "quayline messages search"
            )
            raise NotFoundError("the channel has no such message", remedy=remedy)
        call.ids["messageId"] = str(found[0].id)
        return found[0]

    async def about(self, call: Call, search: ChannelSearch) -> dict[str, str]:
        """For the audit log, should any of the message's content leave."""
        number = (await self.summary(call, search)).id
        found = await search.patients_in(number) if call.gate.lets_through() else []
        patients = patient_hashes(call.engine, found)
        return {"channelId": self.channel_id, "messageId": str(number), "patients": patients}


@dataclass(frozen=True, kw_only=True)
class OutputHistory(Declared):
    node: str
    state: str
    """waiting, delivered or failed."""
    queued_at: str
    delivered_at: str | None = None
    attempts: int | None = None


@dataclass(frozen=True, kw_only=True)
class History(Declared):
    message_id: str
    queue: str
    received_at: str
    revision: str | None = None
    path: list[str]
    """The nodes that it went through."""
    discarded_by: str | None = None
    outputs: list[OutputHistory]
    parent_id: str | None = None
    child_ids: list[str]
    """The first 100."""
    edited: bool
    metadata: Content[dict[str, str]] | None = None


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT_IF_ON, tool=True)
async def get_message_history(call: Call, arguments: OnMessage) -> History:
    """Gives a message's path through the nodes, what became of it at each destination, and its
    parent and children. With the content switch on, also its metadata, such as a file name."""
    async with messages_of(call, arguments.channel_id) as search:
        summary, about = await arguments.summary(call, search), await arguments.about(call, search)

        async def rows(statement: str) -> list[Any]:
            return await search.read(search.stored.rows, statement, summary.id)

        routes = await rows("SELECT revision, path, discarded_by FROM routes WHERE message_id = ?")
        children = await rows(f"SELECT id FROM messages WHERE parent_id = ? LIMIT {_MOST_CHILDREN}")
        metadata = await rows("SELECT metadata FROM messages WHERE id = ?")
        outputs, edits = (
            await rows(_OUTPUTS),
            await rows("SELECT 1 FROM edits WHERE message_id = ?"),
        )
    revision, path, discarded_by = routes[0] if routes else (None, "", None)
    return History(
        message_id=str(summary.id),
        queue=summary.queue,
        received_at=time_text(summary.received_at),
        revision=revision or None,
        path=path.split(),
        discarded_by=discarded_by,
        outputs=[
            OutputHistory(
                node=node,
                state="waiting" if is_waiting else "delivered" if delivered_at else "failed",
                queued_at=time_text(queued_at),
                delivered_at=delivered_at and time_text(delivered_at),
                attempts=attempts,
            )
            for _, node, queued_at, is_waiting, delivered_at, attempts in outputs
        ],
        parent_id=str(summary.parent_id) if summary.parent_id else None,
        child_ids=[str(each) for (each,) in children],
        edited=bool(edits),
        metadata=Content(json.loads(metadata[0][0]) if metadata else {}, "metadata", about),
    )


@dataclass(frozen=True, kw_only=True)
class MessageError(Facts, Declared):
    explanation: str
    time: str | None = None
    attempts: int | None = None
    text: Content[str | None] | None = None
    stack: Content[str | None] | None = None


@dataclass(frozen=True, kw_only=True)
class FirstError(MessageError):
    others: list[MessageError] | None = None
    """If several of its branches failed."""


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT_IF_ON, tool=True)
async def get_message_error(call: Call, arguments: OnMessage) -> FirstError:
    """Says where and how a message failed: node, function, line, column, and codes. With the
    content switch on, also the error's text and stack."""
    async with messages_of(call, arguments.channel_id) as search:
        about = await arguments.about(call, search)
        rows = await search.read(search.stored.rows, _ERRORS, int(arguments.message_id))
    if not rows:
        remedy = 'search_messages with queue "error" lists those that have one'
        raise NotFoundError("the message has no error", remedy=remedy)
    first, *others = (
        MessageError(
            **(facts := json.loads(stored)),
            explanation=EXPLANATIONS[FailureKind(facts["kind"])],
            time=time_text(time),
            attempts=attempts or 1,
            text=Content(text or None, "error", about),
            stack=Content(stack or None, "error", about),
        )
        for time, stored, text, stack, attempts in rows
    )
    return FirstError(**vars(first), others=others or None)


@dataclass(frozen=True, kw_only=True)
class GetMessageContent(OnMessage):
    which: Literal["message", "response", "source"] = "message"
    """The message as it was sent, the receiver's response, or the source as it was received."""
    node_id: str | None = None
    """Which destination's. By default the first."""
    encoding: Literal["base64"] | None = None
    """Asks for the exact bytes."""
    part: Part = 1
    whole: bool = False
    """Outside MCP: in one part."""

    def locate(self, call: Call) -> None:
        super().locate(call)
        remedy = "use get_message_error and get_message_history, or test with an invented sample"
        call.gate.require_open("a message", remedy)


@dataclass(frozen=True, kw_only=True)
class MessageContent(Declared):
    body: Content[str]
    encoding: Content[str]
    """text, base64 or dicom_json."""
    node_id: str | None = None
    part: int
    parts: Content[int]


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=True)
async def get_message_content(call: Call, arguments: GetMessageContent) -> MessageContent:
    """Reads a stored message, in parts. Refused while the content switch is off. Where a message
    reached no destination, which: message gives it as received, or as a person edited it."""
    async with messages_of(call, arguments.channel_id) as search:
        about = await arguments.about(call, search)
        node, own, data = await search.read(stored_content, search, arguments)
        shown = Content(
            await search.read(_shown, own, data, arguments.encoding), arguments.which, about
        )
    arguments.locate(call)  # the switch may have been turned off meanwhile
    whole = arguments.whole and not call.caller.is_assistant
    return MessageContent(
        body=shown.map(lambda each: each[0] if whole else part_of(each[0], arguments.part)),
        encoding=shown.map(lambda each: each[1]),
        node_id=node,
        part=arguments.part,
        parts=shown.map(lambda each: 1 if whole else count_parts(each[0])),
    )


def stored_content(
    search: ChannelSearch, asked: GetMessageContent
) -> tuple[str | None, Format[Any], bytes]:
    rows, plan, number = search.stored.rows, search.plan, int(asked.message_id)
    outputs = rows(
        "SELECT node, max(id) FROM outputs WHERE message_id = ? GROUP BY 1 ORDER BY min(id)", number
    )
    latest: dict[str, int] = dict(outputs if asked.which != "source" else ())
    if asked.node_id is not None and asked.which != "source" and asked.node_id not in latest:
        cause = "the message did not reach this destination"
        raise InvalidError(cause, place="nodeId", remedy=suggest(asked.node_id, latest))
    if node := (asked.node_id or next(iter(latest))) if latest else None:
        [(name, body)] = rows("SELECT format, body FROM outputs WHERE id = ?", latest[node])
        settings = plan.channel.destinations.get(node)
        own = plan.format_named(name, settings.encoding if settings else None)
        statement = "SELECT body FROM responses WHERE output_id = ? ORDER BY time DESC LIMIT 1"
        found = rows(statement, latest[node]) if asked.which == "response" else [(body,)]
        own = plan.format_named("text") if asked.which == "response" and name != "hl7" else own
    else:
        [(context, body)] = rows("SELECT context, body FROM messages WHERE id = ?", number)
        own = plan.format_named(Context.of(context).format or plan.format.name)
        table = {"response": "replies", "message": "edits"}.get(asked.which)
        found = rows(f"SELECT body FROM {table} WHERE message_id = ?", number) if table else []
        found = found or ([] if asked.which == "response" else [(body,)])
    if not found:
        raise NotFoundError("the message has no response", remedy="it may still be waiting")
    return node, own, found[0][0]


def _shown(own: Format[Any], data: bytes, encoding: str | None) -> tuple[str, str]:
    try:
        if encoding is None and (isinstance(own, TextFormat) or len(data) < 1_000_000):
            return own.to_sample(data), own.sample_encoding
    except QuaylineError:
        pass  # bytes that do not decode can still be shown
    return base64.b64encode(data).decode(), "base64"
