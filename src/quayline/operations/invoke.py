"""Runs an operation: rights, then the audit log, then the work, then the content gate."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from quayline.access.callers import Caller
from quayline.documents.base import Json
from quayline.errors import (
    AuditUnavailableError,
    EngineFailedError,
    ForbiddenError,
    NotFoundError,
    QuaylineError,
    UnavailableError,
    suggest,
)
from quayline.operations import OPERATIONS
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, Operation
from quayline.operations.engine import Engine
from quayline.operations.plain_json import require_plain, require_unicode
from quayline.runtime.link import LinkClosedError
from quayline.validation import validate

if TYPE_CHECKING:
    from quayline.runtime.cluster.node import Node

log = logging.getLogger(__name__)


async def invoke(
    engine: Engine, caller: Caller, name: str, raw: Any, confirmed: str | None = None
) -> Json:
    """Raises only `QuaylineError`: a library's own exception text could hold content."""
    operation = find_operation(engine, caller, name, engine.operations)
    if engine.node and not engine.node.is_leading and _is_plain(raw):
        return await _relayed(engine.node, operation, caller, name, raw, confirmed)
    call = Call(engine, caller, operation, confirmed)
    announced, outcome = None, "cancelled"
    try:
        arguments = _admitted(call, raw)
        announced = _announce(call)
        result = await call.operation.run(call, arguments)
        # If the switch came on during a read, that read has gathered nothing for the audit log.
        if not announced and (announced := _announce(call)):
            result = await call.operation.run(call, arguments)
        released: Json = call.gate.release(result, name)
        outcome = "ok"
    except QuaylineError as error:
        outcome = error.code
        raise
    except Exception:
        outcome = EngineFailedError.code
        log.exception("%s failed", name)
        raise EngineFailedError(
            "the engine failed", remedy="an administrator can see its log"
        ) from None
    finally:
        _record_outcome(call, announced, outcome)
    return released


def find_operation(
    engine: Engine, caller: Caller, name: str, operations: Mapping[str, Operation]
) -> Operation:
    """An assistant is offered only tools. A refusal is audited."""

    def is_offered(key: str) -> bool:
        return key in operations and (operations[key].is_tool or not caller.is_assistant)

    if not is_offered(name):
        note_refusal(engine, caller, NotFoundError.code)
        raise _not_offered(engine, caller, suggest(name, list(filter(is_offered, operations))))
    return operations[name]


def note_refusal(engine: Engine, caller: Caller, outcome: str, name: str = "") -> None:
    """Audit a call that never reached its operation."""
    with suppress(AuditUnavailableError):
        tool = name if name in OPERATIONS else "(unknown)"
        engine.audit.record("TOOL_CALL", caller, tool=tool, outcome=outcome)


def _not_offered(engine: Engine, caller: Caller, suggestion: str) -> NotFoundError:
    if caller.is_assistant:
        return NotFoundError("there is no such tool", remedy=suggestion)
    this, other = ("a Hub", "an engine") if engine.is_hub else ("an engine", "a Hub")
    if caller.via == "cli":  # its user typed no operation's name
        suggestion = f"if the command is for {other}, name its folder with --data"
    return NotFoundError(f"{this} has no such operation", remedy=suggestion)


def _is_plain(raw: Any) -> bool:
    """Anything else cannot be relayed, and any node can refuse it."""
    try:
        require_plain(raw)
    except QuaylineError:
        return False
    return True


async def _relayed(node: "Node", operation: Operation, *arguments: Any) -> Json:
    """A cluster's leader runs every operation. A read outlives it, but no change is repeated."""
    try:
        return await node.relay(*arguments)
    except LinkClosedError:
        if not operation.changes_state:
            return await node.relay(*arguments)
        raise UnavailableError(
            "the node that was doing this went away, and may or may not have finished",
            remedy="look at how things stand before you try again",
        ) from None


def _admitted(call: Call, raw: Any) -> Arguments:
    call.caller.require_access(call.operation.access)
    if call.operation.for_administrators and not call.caller.user.administrator:
        raise ForbiddenError("only an administrator may do this", remedy="ask one")
    require_plain(raw)
    arguments: Arguments = validate(call.operation.arguments, raw)
    require_unicode(raw)
    arguments.locate(call)
    return arguments


def _announce(call: Call) -> int | None:
    """The number of the entry, if the call needs one in advance."""
    effect, tool = call.operation.effect, call.operation.name
    may_give_content = call.gate.lets_through()
    if effect is Effect.READS or (effect is Effect.READS_CONTENT_IF_ON and not may_give_content):
        return None
    return call.engine.audit.record(
        "TOOL_CALL", call.caller, tool=tool, outcome="started", **call.ids
    )


def _record_outcome(call: Call, announced: int | None, outcome: str) -> None:
    """What has happened cannot be refused any more, so a failure here is only logged."""
    details: Json = {"tool": call.operation.name, "outcome": outcome, **call.ids}
    try:
        if announced:
            call.engine.audit.record("TOOL_OUTCOME", call.caller, call=announced, **details)
        elif call.caller.is_assistant or call.operation.changes_state or outcome == "forbidden":
            call.engine.audit.record("TOOL_CALL", call.caller, **details)
    except AuditUnavailableError as error:
        log.error("%s", error.cause)
