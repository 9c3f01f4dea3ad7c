"""The page on which a person lets a client act for them, at an access level that they choose."""

from dataclasses import replace
from urllib.parse import urlsplit

from mcp.server.auth.provider import construct_redirect_uri
from starlette.responses import Response

from quayline.access.approvals import Ask
from quayline.errors import InvalidError
from quayline.signin.clients import is_on_loopback, scopes_up_to
from quayline.signin.entrance import CONSENT_PATH, end_session
from quayline.signin.visits import Visit, redirect


async def consent_page(visit: Visit) -> Response:
    ask, _ = _opened(visit)
    return visit.page(
        "consent",
        user=visit.person_who_just_signed_in(visit.fields["key"]).user,
        key=visit.fields["key"],
        ask=ask,
        here=f"{CONSENT_PATH}?request={visit.fields['request']}",
        levels=scopes_up_to(ask.access),
        publisher=urlsplit(ask.client_id).hostname,
        destination=urlsplit(ask.redirect_uri),
        is_local=is_on_loopback(ask.redirect_uri),
        is_hub=visit.site.engine.is_hub,
        switch_is_on=visit.site.engine.settings.mcp.return_message_content,
    )


async def decide(visit: Visit) -> Response:
    (ask, state), access = _opened(visit), visit.fields["access"]
    person = visit.person_who_just_signed_in(visit.fields["key"])
    if visit.fields["decision"] != "allow":
        visit.site.approvals.deny(person, ask)
        answer = {"error": "access_denied"}
    elif access in scopes_up_to(ask.access):
        answer = {"code": visit.site.approvals.approve(person, replace(ask, access=access))}
    else:
        raise InvalidError("the client did not ask for this access level")
    # Cookies ignore ports, so a client on our host is about to be handed the session's.
    if urlsplit(ask.redirect_uri).hostname == urlsplit(visit.address).hostname:
        end_session(visit)
    return redirect(
        construct_redirect_uri(ask.redirect_uri, **answer, state=state or None, iss=visit.address)
    )


def _opened(visit: Visit) -> tuple[Ask, str]:
    contents = visit.site.envelopes.open(visit.fields["request"], "consent")
    state = contents.pop("state")
    return Ask(**contents), state
