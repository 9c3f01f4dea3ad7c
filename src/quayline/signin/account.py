"""A person's own pages: their password, their authenticator and the clients that they connected."""

from urllib.parse import urlsplit

from starlette.responses import Response

from quayline.access import passwords, totp
from quayline.errors import InvalidError, NotFoundError, QuaylineError
from quayline.operations.accounts import tokens_in
from quayline.signin.entrance import new_password
from quayline.signin.visits import Visit, redirect
from quayline.storage.sign_ins import Credentials

_NEWS = {
    "password": "Your password is changed. Other browsers are signed out.",
    "totp-on": "From now on, signing in also needs a code from your app.",
    "totp-off": "Signing in no longer needs a code.",
    "disconnected": "The client is disconnected.",
}


async def account_page(visit: Visit) -> Response:
    user, accounts = visit.person.user, visit.site.accounts
    return visit.page(
        "account",
        user=user,
        credentials=accounts.sign_ins.credentials(user.name),
        tokens=[each for each in tokens_in(accounts) if each.user == user.name],
        news=_NEWS.get(visit.fields["done"]),
        mcp_url=f"{visit.address}/mcp",
    )


async def disconnect(visit: Visit) -> Response:
    person, token = visit.person, visit.site.accounts.token_by_id(visit.fields["id"])
    if token is None or token.user != person.user.name:
        raise NotFoundError("you have no such client")
    visit.site.approvals.end(token.id, "by_user", person)
    return redirect("/account?done=disconnected")


async def password_page(visit: Visit, error: QuaylineError | None = None) -> Response:
    return visit.page("password", error, credentials=_own(visit), shortest=passwords.SHORTEST)


async def change_password(visit: Visit) -> Response:
    person, password, code = visit.person, visit.fields["password"], visit.fields["code"]
    try:
        new = new_password(visit)
        await visit.site.people.change_password(person, password, code, new, visit.source)
    except QuaylineError as error:
        return await password_page(visit, error)
    visit.give_badge(person.user.name)
    return redirect("/account?done=password")


async def totp_page(visit: Visit, error: QuaylineError | None = None) -> Response:
    import segno

    credentials = _own(visit)
    if credentials.sealed_totp:
        return visit.page("totp_off", error, credentials=credentials)
    # After a mistake, the secret that the app has scanned stays.
    secret = _offered_secret(visit) if error else totp.new_secret()
    uri = totp.enrolment_uri(secret, f"{credentials.user} at {urlsplit(visit.address).hostname}")
    return visit.page(
        "totp_on",
        error,
        credentials=credentials,
        secret=secret,
        offer=visit.site.envelopes.seal({"secret": secret}, _offer_purpose(visit)),
        picture=segno.make_qr(uri).svg_data_uri(scale=4, light="#fff"),
    )


async def change_totp(visit: Visit) -> Response:
    person, people = visit.person, visit.site.people
    password, code = visit.fields["password"], visit.fields["code"]
    try:
        if _own(visit).sealed_totp:
            await people.remove_totp(person, password, code, visit.source)
            return redirect("/account?done=totp-off")
        await people.add_totp(person, password, _offered_secret(visit), code, visit.source)
    except QuaylineError as error:
        return await totp_page(visit, error)
    return redirect("/account?done=totp-on")


def _own(visit: Visit) -> Credentials:
    credentials = visit.site.accounts.sign_ins.credentials(visit.person.user.name)
    if credentials is None or not credentials.password_hash:
        raise InvalidError("you sign in at your organisation's provider", remedy="change it there")
    return credentials


def _offered_secret(visit: Visit) -> str:
    return visit.site.envelopes.open(visit.fields["offer"], _offer_purpose(visit))["secret"]


def _offer_purpose(visit: Visit) -> str:
    return f"totp {visit.person.token_id}"
