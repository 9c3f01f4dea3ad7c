"""A browser's request: its session cookie, and the proof that a form came from our own page."""

import hmac
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from quayline.access.callers import Caller
from quayline.access.own_address import own_address
from quayline.access.people import Source
from quayline.access.sessions import resume_session, start_session
from quayline.errors import ForbiddenError, LimitError, QuaylineError
from quayline.http_bodies import read_at_most
from quayline.limits import KIB
from quayline.signin.pages import PRIVATE, render
from quayline.signin.site import Site

LARGEST_REQUEST = 16 * KIB

_BADGE_SECONDS = 365 * 24 * 3600


class _SignedOutError(Exception):
    pass


class Visit:
    def __init__(self, site: Site, request: Request, address: str) -> None:
        self.site = site
        self.request = request
        self.address = address
        self.fields: defaultdict[str, str] = defaultdict(str, request.query_params)
        self._new_cookies: dict[str, tuple[str, int | None]] = {}
        if not self.cookie("session"):  # the forms before a sign-in need their proof too
            self.set_cookie("session", secrets.token_urlsafe(32))

    @property
    def caller(self) -> Caller | None:
        idle_minutes = self.site.engine.settings.sessions.idle_minutes
        return resume_session(self.site.accounts, self.cookie("session"), idle_minutes)

    @property
    def person(self) -> Caller:
        """Whoever is not signed in is sent to do that first."""
        if caller := self.caller:
            return caller
        raise _SignedOutError

    @property
    def source(self) -> Source:
        return Source(source_address(self.request), self.cookie("browser"))

    @property
    def csrf_token(self) -> str:
        return self._proof("forms")

    @property
    def console_key(self) -> str:
        """Given only in the answer to a sign-in, so that the cookie alone does not lead to it."""
        return self._proof("console")

    @property
    def consent_key(self) -> str:
        """Likewise, for the consent page."""
        return self._proof("consent")

    def person_who_just_signed_in(self, consent_key: str) -> Caller:
        """Without TLS the cookie may have come from any program that listens on this machine."""
        is_proven = hmac.compare_digest(consent_key.encode(), self.consent_key.encode())
        if not is_proven and not self.address.startswith("https:"):
            raise _SignedOutError
        return self.person

    def require_own_page(self, csrf_token: str) -> None:
        is_ours = self.request.headers.get("origin", self.address) == self.address
        if not is_ours or not hmac.compare_digest(csrf_token.encode(), self.csrf_token.encode()):
            remedy = "go back, reload the page and try again, with cookies allowed"
            raise ForbiddenError("this form is out of date, or from another site", remedy=remedy)

    def sign_in(self, name: str) -> None:
        """With a new secret, so that a cookie planted beforehand is worth nothing."""
        if earlier := self.caller:
            self.site.accounts.sign_ins.remove_session(earlier.token_id)
        self.set_cookie("session", start_session(self.site.accounts, name))
        self.give_badge(name)

    def give_badge(self, name: str) -> None:
        self.set_cookie("browser", self.site.people.badge_for(name), _BADGE_SECONDS)

    def page(self, name: str, error: QuaylineError | None = None, /, **values: Any) -> Response:
        return render(name, error, csrf=self.csrf_token, **values)

    def cookie(self, kind: str) -> str:
        if kind in self._new_cookies:
            return self._new_cookies[kind][0]
        return self.request.cookies.get(self._cookie_name(kind), "")

    def set_cookie(self, kind: str, value: str, seconds: int | None = None) -> None:
        self._new_cookies[kind] = (value, seconds)

    def with_cookies(self, response: Response) -> Response:
        secure = self.address.startswith("https:")
        for kind, (value, seconds) in self._new_cookies.items():
            name = self._cookie_name(kind)
            response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")
        return response

    def _proof(self, purpose: str) -> str:
        key = self.site.engine.keys.derive(purpose)
        return hmac.digest(key, self.cookie("session").encode(), "sha256").hex()

    def _cookie_name(self, kind: str) -> str:
        """Cookies ignore ports, and one machine may run several engines."""
        parts = urlsplit(self.address)
        prefix = "__Host-" if parts.scheme == "https" else ""
        return f"{prefix}quayline-{kind}" + (f"-{parts.port}" if parts.port else "")


Page = Callable[[Visit], Awaitable[Response]]


def page_route(site: Site, path: str, show: Page | None, submit: Page | None) -> Route:
    async def serve(request: Request) -> Response:
        if (address := own_address(site.engine.url, request.headers.get("host", ""))) is None:
            return misdirected()
        visit = Visit(site, request, address)
        try:
            if request.method == "POST":
                await _read_form(visit)
            page = submit if request.method == "POST" else show
            assert page  # the route has no other methods
            response = await page(visit)
        except _SignedOutError:
            target = f"{path}?{request.url.query}".rstrip("?") if show else "/account"
            response = redirect(f"/sign-in?{urlencode({'next': target})}")
        except QuaylineError as error:
            response = render("problem", error)
        return visit.with_cookies(response)

    return Route(path, serve, methods=["GET"] * bool(show) + ["POST"] * bool(submit))


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303, PRIVATE)


def misdirected() -> Response:
    return PlainTextResponse("this is not the engine's address; see --public-url\n", 421)


def source_address(request: Request) -> str:
    return request.client.host[:64] if request.client else ""


async def _read_form(visit: Visit) -> None:
    body = await read_at_most(visit.request, LARGEST_REQUEST)
    if body is None:
        raise LimitError(f"the form is larger than {LARGEST_REQUEST:,} bytes")
    visit.fields.update(parse_qsl(body.decode(errors="replace")))
    visit.require_own_page(visit.fields["csrf"])
