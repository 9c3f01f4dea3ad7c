"""The /mcp endpoint: who may come in, and how much they may send."""

import json
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.provider import AccessToken
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from pydantic import AnyHttpUrl
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from quayline.access.callers import SCOPES, Caller, holder_of, identify
from quayline.access.own_address import RESOURCE_METADATA_PATH, Names, own_address
from quayline.errors import ForbiddenError, LimitError, QuaylineError
from quayline.http_bodies import read_at_most
from quayline.limits import MIB
from quayline.mcp import prompts, resources
from quayline.mcp.tools import Context, Invoke, ToolCalls, tools
from quayline.operations.engine import Engine
from quayline.operations.invoke import invoke, note_refusal

# An assistant sees a tool's refusal, but seldom an HTTP error. Answering a call takes its id.
_READ_PAST_LIMIT = 16 * MIB

_INSTRUCTIONS = """\
Quayline is a healthcare interface engine. Before a task, read its guide, a resource: \
qie://guides/building-a-channel, qie://guides/testing-a-channel or qie://guides/diagnosing-errors. \
To build: get_schema for any part that the guide does not show, save_object, push_sample with an \
invented message and what you expect of it, verify_channel, control_channel to deploy, get_status. \
To diagnose: get_status, search_messages (queue error), get_message_error, reproduce it with a \
sample, mend, deploy, resolve_errors. Look things up in place of guessing: search_help for the \
manual, get_code_wizard_reference for the functions of scripts (JavaScript), describe_hl7 for \
fields. Unless an administrator has turned the content switch on, you see no message text but \
that of your own samples in verify_channel. Never put a real patient's data in a sample, \
script or description."""


@dataclass(frozen=True)
class Offer:
    """What differs between the endpoints of an engine and a Hub."""

    instructions: str
    tools: Callable[[], dict[str, types.Tool]]
    invoke: Invoke
    list_prompts: Callable[[Context, Any], Awaitable[types.ListPromptsResult]]
    get_prompt: Callable[[Context, types.GetPromptRequestParams], Awaitable[types.GetPromptResult]]

    @classmethod
    def of(cls, engine: Engine) -> "Offer":
        get_prompt = partial(prompts.get_prompt, engine)
        return cls(_INSTRUCTIONS, tools, partial(invoke, engine), prompts.list_prompts, get_prompt)

    async def list_tools(self, context: Context, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(self.tools().values()))


@dataclass(frozen=True)
class _Tokens:
    engine: Engine
    resource: str

    async def verify_token(self, token: str) -> AccessToken | None:
        caller = identify(self.engine.configuration.accounts, token, "mcp", self.resource)
        if caller is None:
            return None
        # The SDK ties sessions and confirmations to `client_id`. A token's id outlives a refresh.
        return AccessToken(
            token=token, client_id=caller.token_id, scopes=[], subject=caller.user.name
        )


class McpEndpoint:
    def __init__(self, engine: Engine, names: Names, offer: Offer) -> None:
        self._engine = engine
        security = TransportSecuritySettings(
            allowed_hosts=names.hosts, allowed_origins=names.origins
        )
        server: Server[Any] = Server(
            "quayline",
            version=version("quayline"),
            instructions=offer.instructions,
            on_list_tools=offer.list_tools,
            on_call_tool=ToolCalls(engine, offer.invoke),
            on_list_resources=resources.list_resources,
            on_list_resource_templates=resources.list_templates,
            on_read_resource=partial(resources.read_resource, engine),
            on_list_prompts=offer.list_prompts,
            on_get_prompt=offer.get_prompt,
            get_tool_input_schema=lambda name: (
                offer.tools()[name].input_schema if name in offer.tools() else None
            ),
        )
        sealing = RequestStateSecurity(keys=[engine.keys.derive("confirmations")])
        server.middleware.append(RequestStateBoundary(sealing, default_audience="quayline"))
        # The SDK's limit is fixed, and ours is a setting, so `_admit` applies that first.
        self._sessions = StreamableHTTPSessionManager(
            server, security_settings=security, max_request_body_size=256 * MIB
        )
        self._origins = TransportSecurityMiddleware(security)

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._sessions.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._engine.settings.mcp.enabled:
            await self._authenticate(scope, receive, send)
        else:
            error = ForbiddenError(
                "MCP is turned off", remedy="an administrator can set mcp.enabled"
            )
            await _refusal(error, 403)(scope, receive, send)

    async def _authenticate(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if foreign := await self._origins.validate_request(request):
            await foreign(scope, receive, send)
            return
        address = own_address(self._engine.url, request.headers["host"]) or self._engine.url
        metadata = AnyHttpUrl(address + RESOURCE_METADATA_PATH)
        guarded = RequireAuthMiddleware(self._admit, [], metadata, scopes_supported=SCOPES)
        tokens = BearerAuthBackend(_Tokens(self._engine, resource=f"{address}/mcp"))
        await AuthenticationMiddleware(AuthContextMiddleware(guarded), tokens)(scope, receive, send)

    def _identify(self, token_id: str) -> Caller | None:
        enabled = self._engine.settings.mcp.enabled
        return holder_of(self._engine.configuration.accounts, token_id) if enabled else None

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        request.state.identify = lambda: self._identify(request.user.access_token.client_id)
        limit = self._engine.settings.mcp.max_request_bytes
        body = await read_at_most(request, limit + _READ_PAST_LIMIT)
        request.state.refusal = None
        if body is None or len(body) > limit:
            console = (
                "the engine's console"
                if self._engine.is_hub
                else f"the console at {self._engine.url}/"
            )
            request.state.refusal = LimitError(
                f"the request is larger than mcp.maxRequestBytes, {limit:,} bytes",
                remedy=f"a person can add large samples in {console}, or with: quayline sample add",
            )
            body = _call_without_arguments(body or b"")
        if body is None or len(body) > limit:
            if caller := request.state.identify():
                note_refusal(self._engine, caller, LimitError.code)
            await _refusal(request.state.refusal, 413)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._sessions.handle_request(scope, replay, send)


def _call_without_arguments(body: bytes) -> bytes | None:
    """None if the request is no tool call."""
    try:
        message = json.loads(body)
        del message["params"]["arguments"]
        return json.dumps(message).encode() if message["method"] == "tools/call" else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _refusal(error: QuaylineError, status: int) -> JSONResponse:
    problem = {"code": types.INVALID_REQUEST, "message": f"{error.code}: {error}"}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": problem}, status)
