"""The operations over HTTP, as the command line calls them."""

import hmac
import json

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from quayline.access.callers import FOLDER_OWNER, Caller, identify
from quayline.errors import ForbiddenError, InvalidError, LimitError, QuaylineError
from quayline.http_bodies import read_at_most
from quayline.limits import MIB
from quayline.operations.engine import Engine
from quayline.operations.invoke import invoke

_STATUS = {
    "invalid": 400,
    "forbidden": 403,
    "not_found": 404,
    "stale_revision": 409,
    "test_running": 409,
}


class Api:
    def __init__(self, engine: Engine, owner_token: str) -> None:
        self._engine = engine
        self._owner_token = owner_token.encode()

    async def call(self, request: Request) -> Response:
        caller = self.caller(request)
        if caller is None:
            remedy = "make one with: quayline token create --for api"
            error = ForbiddenError(
                "the token is missing, revoked or not for the API", remedy=remedy
            )
            return _refusal(error, 401, {"WWW-Authenticate": "Bearer"})
        # A sample may be as large as a message, and comes in Base64.
        limit = 2 * self._engine.settings.limits.message_bytes + 16 * MIB
        body = await read_at_most(request, limit)
        if body is None:
            return _refusal(LimitError(f"the request is larger than {limit:,} bytes"), 413)
        try:
            arguments = json.loads(body or b"{}")
        except (ValueError, RecursionError):
            return _refusal(InvalidError("the request's body is not JSON"), 400)
        try:
            result = await invoke(self._engine, caller, request.path_params["operation"], arguments)
        except QuaylineError as error:
            return _refusal(error, _STATUS.get(error.code, 503))
        return JSONResponse(result, headers={"Cache-Control": "no-store"})

    def caller(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if hmac.compare_digest(token.encode(), self._owner_token):
            return FOLDER_OWNER
        return identify(self._engine.configuration.accounts, token, "api")


def _refusal(error: QuaylineError, status: int, headers: dict[str, str] | None = None) -> Response:
    # A person's own input may be repeated to them.
    refusal = {"code": error.code, "message": error.describe(with_data=True)}
    return Response(json.dumps(refusal), status, headers, "application/json")
