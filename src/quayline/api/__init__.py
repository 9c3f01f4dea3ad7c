"""The REST API: each operation as a POST, which is also how the command line calls them."""

import hmac
import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from quayline.access.callers import FOLDER_OWNER, Caller, identify
from quayline.access.own_address import Names
from quayline.api.refusals import refusal_of, status_of
from quayline.errors import ForbiddenError, InvalidError, LimitError, QuaylineError
from quayline.http_bodies import read_at_most
from quayline.limits import MIB
from quayline.operations.engine import Engine
from quayline.operations.invoke import invoke

_DOCUMENT = "/api/openapi.json"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Api:
    def __init__(
        self,
        engine: Engine,
        owner_token: str,
        names: Names,
        person_at_console: Callable[[Request], Caller | None],
    ) -> None:
        self._person_at_console = person_at_console
        self._engine = engine
        self._owner_token = owner_token.encode()
        self._names = names

    def routes(self) -> list[Route]:
        return [
            Route("/api", RedirectResponse(_DOCUMENT)),
            Route(_DOCUMENT, self._describe),
            Route("/api/{operation}", self._call, methods=["POST"]),
        ]

    def caller(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return self._person_at_console(request)
        if hmac.compare_digest(token.encode(), self._owner_token):
            return FOLDER_OWNER
        return identify(self._engine.configuration.accounts, token, "api")

    @cached_property
    def _document(self) -> bytes:
        from quayline.api.openapi import document  # late: most engines are never asked

        return document(self._engine.operations)

    async def _describe(self, request: Request) -> Response:
        foreign = self._refusal_if_foreign(request)
        return foreign or Response(self._document, 200, _HEADERS, "application/json")

    async def _call(self, request: Request) -> Response:
        if foreign := self._refusal_if_foreign(request):
            return foreign
        if self.caller(request) is None:
            return _no_token()
        # A sample may be as large as a message, and comes in Base64.
        limit = 2 * self._engine.settings.limits.message_bytes + 16 * MIB
        if (body := await read_at_most(request, limit)) is None:
            cause, remedy = f"the request is larger than {limit:,} bytes", "send less at a time"
            return _refusal(LimitError(cause, remedy=remedy), 413)
        # Again, since a sender can hold back the body until the token has been revoked.
        if (caller := self.caller(request)) is None:
            return _no_token()
        try:
            name = request.path_params["operation"]
            return _answer(await invoke(self._engine, caller, name, _arguments(body)), 200)
        except QuaylineError as error:
            return _refusal(error, status_of(error))

    def _refusal_if_foreign(self, request: Request) -> Response | None:
        if not self._names.has_host(request.headers.get("host", "")):
            remedy = "use the one that it printed, or its --public-url"
            return _refusal(ForbiddenError("this is not the engine's address", remedy=remedy), 421)
        if not self._names.has_origin(request.headers.get("origin", "")):
            cause = "the request comes from another site's page"
            return _refusal(ForbiddenError(cause, remedy="call the API from a program"), 403)
        return None


def _arguments(body: bytes) -> Any:
    try:
        return json.loads(body or b"{}")
    except (ValueError, RecursionError):
        remedy = "send the arguments as one JSON object"
        raise InvalidError("the request's body is not JSON", remedy=remedy) from None


def _no_token() -> Response:
    remedy = "make one with: quayline token create --for api"
    error = ForbiddenError("the token is missing, revoked or not for the API", remedy=remedy)
    response = _refusal(error, 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _refusal(error: QuaylineError, status: int) -> Response:
    return _answer(refusal_of(error), status)


def _answer(body: Any, status: int) -> Response:
    # Escaped to ASCII, as text from a message can hold bytes that did not decode.
    return Response(json.dumps(body, separators=(",", ":")), status, _HEADERS, "application/json")
