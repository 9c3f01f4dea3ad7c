"""Passes a tool's call to an engine, and its answer back. Neither is stored or logged here."""

import logging
from collections import ChainMap
from typing import Any

from quayline.access.callers import Caller
from quayline.documents.base import Json
from quayline.errors import (
    AuditUnavailableError,
    InvalidError,
    QuaylineError,
    UnavailableError,
)
from quayline.hub.hub import HUB_OPERATIONS, Hub
from quayline.hub.link import NoAnswerError
from quayline.hub.operations import find_engine
from quayline.hub_link.frames import Answer, Request
from quayline.operations import OPERATIONS
from quayline.operations.call import QuestionError
from quayline.operations.declare import Effect, Operation
from quayline.operations.invoke import find_operation, invoke
from quayline.operations.plain_json import require_plain
from quayline.storage.fleet import Member

log = logging.getLogger(__name__)

ENGINE_ID = "engineId"

# A code that is not one of these could be any text, and must not reach the audit log.
_REFUSALS = {each.code: each for each in QuaylineError.__subclasses__() if "code" in vars(each)}
_REFUSALS[InvalidError.code] = InvalidError


async def call_tool(
    hub: Hub, caller: Caller, name: str, raw: Json, confirmed: str | None = None
) -> Json:
    tool = find_operation(hub, caller, name, ChainMap(OPERATIONS, HUB_OPERATIONS))
    if name not in OPERATIONS:
        return await invoke(hub, caller, name, raw, confirmed)
    entry: dict[str, Any] = {"tool": name}
    outcome = "cancelled"
    try:
        member = _addressee(hub, caller, raw)
        entry[ENGINE_ID] = member.id
        request = _request(caller, member, name, raw, confirmed)
        if tool.effect not in (Effect.READS, Effect.READS_CONTENT_IF_ON):
            entry["call"] = hub.audit.record("TOOL_CALL", caller, **entry, outcome="started")
        result = _unpacked(await _ask(hub, member, tool, request), member)
        outcome = "ok"
    except QuaylineError as error:
        outcome = "unknown" if isinstance(error, NoAnswerError) else error.code
        raise
    finally:
        try:
            entry_type = "TOOL_OUTCOME" if "call" in entry else "TOOL_CALL"
            hub.audit.record(entry_type, caller, **entry, outcome=outcome)
        except AuditUnavailableError as error:
            log.error("%s", error.cause)
    return result


def _addressee(hub: Hub, caller: Caller, raw: Json) -> Member:
    if not isinstance(engine_id := raw.get(ENGINE_ID), str):
        remedy = "give an id from list_engines"
        raise InvalidError("the call names no engine", place=ENGINE_ID, remedy=remedy)
    return find_engine(hub.fleet, caller, engine_id)


def _request(
    caller: Caller, member: Member, name: str, raw: Json, confirmed: str | None
) -> Request:
    require_plain(raw)
    allowed: dict[str, Any] = {
        "access": caller.access.name.lower(),
        "right": caller.right_in(member.zone).name.lower(),
    }
    return Request(
        user=caller.user.name,
        token_id=caller.token_id,
        client=caller.client,
        administrator=caller.user.administrator,
        tool=name,
        arguments={key: value for key, value in raw.items() if key != ENGINE_ID},
        confirmed=confirmed,
        **allowed,
    )


async def _ask(hub: Hub, member: Member, tool: Operation, request: Request) -> Answer:
    if (link := hub.fleet.link_of(member.id)) is None:
        cause = "the engine is not connected, so the call was not sent"
        raise UnavailableError(cause, remedy="list_engines tells its state")
    try:
        answer = await link.ask(request)
        if (answer.result, answer.code, answer.question) == (None, None, None):
            raise NoAnswerError("its answer cannot be read")
    except NoAnswerError as error:
        if not tool.changes_state:
            cause = f"the engine did not answer: {error.cause}"
            raise UnavailableError(cause, remedy="try again") from None
        raise NoAnswerError(
            f"it is unknown whether the engine made this change: {error.cause}",
            remedy="it will not be sent again, so look at the engine's state before you repeat it",
        ) from None
    return answer


def _unpacked(answer: Answer, member: Member) -> Json:
    if answer.result is not None:
        return answer.result
    if answer.question is None:
        raise _REFUSALS.get(answer.code or "", UnavailableError)(answer.text)
    asked = QuestionError(answer.question, answer.text)
    # The Hub says who asks, so that one engine cannot pose as another. The digest is the engine's.
    asked.question = f'On the engine "{member.id}":\n{answer.question}'
    raise asked
