"""Signing in with a password, signing out, and the set-up link's page."""

import re
from contextlib import suppress
from urllib.parse import urlencode

from starlette.responses import Response

from quayline.access import passwords
from quayline.access.set_up_links import user_of_link
from quayline.errors import AuditUnavailableError, InvalidError, QuaylineError
from quayline.signin.visits import Visit, redirect

# Browsers read //host and /\host as another site, and skip tabs and line ends.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_CONSOLE = "/"
CONSENT_PATH = "/consent"


def next_page(wanted: str) -> str:
    return wanted if _OWN_PATH.fullmatch(wanted) else _CONSOLE


def onward(visit: Visit, wanted: str) -> Response:
    """After a sign-in. Each key goes only to its own page: a fragment would follow a redirect."""
    page = next_page(wanted)
    if _is_consent(page):
        return redirect(f"{page}&key={visit.consent_key}")
    return redirect(f"{page}#key={visit.console_key}" if page == _CONSOLE else page)


def _is_consent(page: str) -> bool:
    return page.startswith(f"{CONSENT_PATH}?")


async def sign_in_page(visit: Visit, error: QuaylineError | None = None) -> Response:
    shown = {"name": visit.fields["name"], "next": next_page(visit.fields["next"])}
    for_client = _is_consent(shown["next"])
    return visit.page("sign_in", error, openid=visit.site.openid, for_client=for_client, **shown)


async def sign_in(visit: Visit) -> Response:
    name, password, code = (visit.fields[key] for key in ("name", "password", "code"))
    try:
        visit.sign_in(await visit.site.people.sign_in(name, password, code, visit.source))
    except QuaylineError as error:
        return await sign_in_page(visit, error)
    return onward(visit, visit.fields["next"])


async def sign_out(visit: Visit) -> Response:
    end_session(visit)
    return redirect(f"/sign-in?{urlencode({'next': next_page(visit.fields['next'])})}")


def end_session(visit: Visit) -> None:
    if caller := visit.caller:
        visit.site.accounts.sign_ins.remove_session(caller.token_id)
        with suppress(AuditUnavailableError):  # staying signed in is the greater harm
            visit.site.engine.audit.record("SIGN_OUT", caller)
    visit.set_cookie("session", "", seconds=0)


async def set_up_page(visit: Visit, error: QuaylineError | None = None) -> Response:
    """Looking does not use the link up, since mail filters look."""
    name = user_of_link(visit.site.accounts, visit.fields["code"])
    return visit.page(
        "set_up",
        error,
        name=name,
        link=visit.fields["code"],
        openid=visit.site.openid,
        replaces=visit.site.accounts.sign_ins.credentials(name) is not None,
        shortest=passwords.SHORTEST,
    )


async def set_up(visit: Visit) -> Response:
    try:
        link, password = visit.fields["code"], new_password(visit)
        visit.sign_in(await visit.site.people.set_up(link, password, visit.source))
    except QuaylineError as error:
        return await set_up_page(visit, error)
    return onward(visit, _CONSOLE)


def new_password(visit: Visit) -> str:
    if visit.fields["new"] != visit.fields["again"]:
        raise InvalidError("the two new passwords differ")
    return visit.fields["new"]
