"""Offers the operations as tools, and asks the person for confirmations."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from quayline.access.callers import Caller, printable_name
from quayline.documents.base import Json
from quayline.errors import ConfirmationRequiredError, ForbiddenError, QuaylineError
from quayline.operations import OPERATIONS
from quayline.operations.call import QuestionError
from quayline.operations.declare import Effect, Operation
from quayline.operations.engine import Engine
from quayline.operations.invoke import note_refusal
from quayline.validation import json_schema

Context = ServerRequestContext[Any, Any]
Invoke = Callable[[Caller, str, Json, str | None], Awaitable[Json]]

_CONFIRM = "confirm"
_ANSWER_SCHEMA = {
    "type": "object",
    "properties": {_CONFIRM: {"type": "boolean", "title": "Yes, go ahead"}},
    "required": [_CONFIRM],
}


@cache
def tools() -> dict[str, types.Tool]:
    return {name: tool_of(each) for name, each in OPERATIONS.items() if each.is_tool}


def tool_of(operation: Operation) -> types.Tool:
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=_plain(json_schema(operation.arguments)),
        output_schema=_plain(json_schema(operation.result)),
        annotations=types.ToolAnnotations(
            read_only_hint=not operation.changes_state,
            destructive_hint=operation.effect is Effect.CHANGES,
            idempotent_hint=not operation.changes_state,
            open_world_hint=operation.effect in (Effect.RUNS_SCRIPTS, Effect.CALLS_PEERS),
        ),
    )


def _plain(schema: Json) -> Json:
    """Without what Python's own names add, which would only cost an assistant attention."""
    return {key: value for key, value in schema.items() if key not in ("title", "description")}


class ToolCalls:
    def __init__(self, engine: Engine, invoke: Invoke) -> None:
        self._engine = engine
        self._invoke = invoke

    async def __call__(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            if refusal := context.request and context.request.state.refusal:
                note_refusal(self._engine, caller_of(context), refusal.code, params.name)
                raise refusal
            if params.request_state is None:
                return await self._invoke_or_ask(context, params, None)
            # The SDK has checked that this state is ours, for this token, tool and arguments.
            self._require_yes(context, params, (params.input_responses or {}).get(_CONFIRM))
            return await self._invoke_or_ask(context, params, params.request_state)
        except QuaylineError as error:
            text = types.TextContent(text=f"{error.code}: {error}")
            return types.CallToolResult(content=[text], is_error=True)

    async def _invoke_or_ask(
        self, context: Context, params: types.CallToolRequestParams, confirmed: str | None
    ) -> types.CallToolResult | types.InputRequiredResult:
        while True:
            try:
                caller, arguments = caller_of(context), params.arguments or {}
                result = await self._invoke(caller, params.name, arguments, confirmed)
            except QuestionError as asked:
                if not _can_ask(context):
                    raise
                if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return _question_result(asked)
                self._require_yes(context, params, await _ask_now(context, asked))
                confirmed = asked.digest
            else:
                text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
                return types.CallToolResult(content=[text], structured_content=result)

    def _require_yes(
        self, context: Context, params: types.CallToolRequestParams, answer: Any
    ) -> None:
        accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept"
        if not accepted or (answer.content or {}).get(_CONFIRM) is not True:
            note_refusal(self._engine, caller_of(context), "declined", params.name)
            remedy = "nothing was changed; ask them what they want instead"
            raise ConfirmationRequiredError("the person did not confirm", remedy=remedy)


def caller_of(context: Context) -> Caller:
    """As things stand now: a person can take minutes over a confirmation."""
    caller: Caller | None = context.request.state.identify() if context.request else None
    if caller is None:
        raise ForbiddenError("the token no longer opens this server", remedy="sign in again")
    client = context.session.client_params
    return replace(caller, client=printable_name(client.client_info.name) if client else "")


def _can_ask(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    # An empty capability dates from before there were modes, and means forms.
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _question_result(asked: QuestionError) -> types.InputRequiredResult:
    form = types.ElicitRequestFormParams(message=asked.question, requested_schema=_ANSWER_SCHEMA)
    return types.InputRequiredResult(
        input_requests={_CONFIRM: types.ElicitRequest(params=form)}, request_state=asked.digest
    )


async def _ask_now(context: Context, asked: QuestionError) -> types.ElicitResult:
    """Before protocol revision 2026-07-28, the server asks in the middle of the call."""
    try:
        return await context.session.elicit_form(asked.question, _ANSWER_SCHEMA, context.request_id)
    except (MCPError, ValueError):
        raise asked from None
