"""The browser's trip to the OpenID provider and back."""

import secrets

from starlette.responses import Response

from quayline.access.openid import CALLBACK_PATH, Attempt, Identity, Provider
from quayline.errors import ForbiddenError, NotFoundError
from quayline.signin.entrance import onward
from quayline.signin.visits import Visit, redirect


async def leave_for_provider(visit: Visit) -> Response:
    attempt = Attempt(
        state=secrets.token_urlsafe(16),
        nonce=secrets.token_urlsafe(16),
        verifier=secrets.token_urlsafe(32),
        redirect_uri=visit.address + CALLBACK_PATH,
    )
    url = await _provider(visit).sign_in_url(attempt)
    carried = vars(attempt) | {"next": visit.fields["next"], "link": visit.fields["link"]}
    visit.set_cookie("openid", visit.site.envelopes.seal(carried, "openid"))
    return redirect(url)


async def come_back(visit: Visit) -> Response:
    provider = _provider(visit)
    carried = visit.site.envelopes.open(visit.cookie("openid"), "openid")
    wanted, link = carried.pop("next"), carried.pop("link")
    attempt = Attempt(**carried)
    if visit.fields["state"] != attempt.state:
        raise ForbiddenError("this sign-in began elsewhere", remedy="please start again")
    visit.set_cookie("openid", "", seconds=0)

    async def identify() -> Identity:
        if not visit.fields["code"] or visit.fields["iss"] not in ("", provider.issuer):
            raise ForbiddenError("the provider did not sign you in")
        return await provider.identify(attempt, visit.fields["code"])

    visit.sign_in(await visit.site.people.sign_in_by_openid(identify, link, visit.source))
    return onward(visit, wanted)


def _provider(visit: Visit) -> Provider:
    if provider := visit.site.openid:
        return provider
    raise NotFoundError("this engine has no OpenID provider", remedy="sign in with a password")
