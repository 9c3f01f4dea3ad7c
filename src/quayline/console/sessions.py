"""Who is at the console.

A browser sends cookies to every port of a host, so another server there could collect one. The
console therefore also sends a key, which it got at the sign-in and keeps in storage that only
its own origin can read. Another site's page cannot send that header either.
"""

import hmac
from importlib.metadata import version

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from quayline.access.callers import Caller
from quayline.access.own_address import own_address
from quayline.access.sessions import resume_session, seconds_left
from quayline.signin.entrance import end_session
from quayline.signin.pages import PRIVATE
from quayline.signin.site import Site
from quayline.signin.visits import Visit

KEY_HEADER = "X-Quayline-Key"


class ConsoleSessions:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._version = version("quayline")

    def routes(self) -> list[Route]:
        return [Route("/session", self._serve, methods=["GET", "POST", "DELETE"])]

    def person(self, request: Request) -> Caller | None:
        """For a call of the API, which never counts as use: it may be a poll."""
        visit = self._proven(request)
        return self._resume(visit, is_use=False) if visit else None

    async def _serve(self, request: Request) -> Response:
        """GET looks, POST says that the person has done something, and DELETE signs out."""
        visit = self._proven(request)
        caller = self._resume(visit, is_use=request.method == "POST") if visit else None
        if not visit or not caller:
            return JSONResponse(None, 200, PRIVATE)
        if request.method == "DELETE":
            end_session(visit)
            return visit.with_cookies(JSONResponse(None, 200, PRIVATE))
        accounts = self._site.accounts
        rights = {zone: caller.right_in(zone) for zone in accounts.zones()}
        described = {
            "user": caller.user.name,
            "administrator": caller.user.administrator,
            "rights": {zone: right.name.lower() for zone, right in rights.items() if right},
            "secondsLeft": seconds_left(accounts, visit.cookie("session"), self._idle_minutes),
            "version": self._version,
        }
        return JSONResponse(described, 200, PRIVATE)

    def _proven(self, request: Request) -> Visit | None:
        key = request.headers.get(KEY_HEADER, "")
        address = own_address(self._site.engine.url, request.headers.get("host", ""))
        if not key or address is None or request.headers.get("origin", address) != address:
            return None
        visit = Visit(self._site, request, address)
        return visit if hmac.compare_digest(key.encode(), visit.console_key.encode()) else None

    def _resume(self, visit: Visit, *, is_use: bool) -> Caller | None:
        secret = visit.cookie("session")
        return resume_session(self._site.accounts, secret, self._idle_minutes, is_use=is_use)

    @property
    def _idle_minutes(self) -> int:
        return self._site.engine.settings.sessions.idle_minutes
