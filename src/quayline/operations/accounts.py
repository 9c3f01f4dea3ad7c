"""Users, how they sign in, zones and tokens."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Annotated, Literal

from quayline.access.callers import issue_token
from quayline.access.openid import CALLBACK_PATH, Provider
from quayline.access.set_up_links import make_link
from quayline.declarations import Checked, Declared
from quayline.documents.base import Id
from quayline.errors import InvalidError, NotFoundError, suggest
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, administration
from quayline.storage.accounts import Accounts, Token, User

_BUILT_IN_USER = "admin"


def _check_user_name(name: str) -> None:
    if not 0 < len(name) <= 128 or not all(each.isalnum() or each in "._-@+" for each in name):
        remedy = "use letters, digits and . _ - @ +"
        raise InvalidError("this is not a valid user name", remedy=remedy, data=name)


@dataclass(frozen=True, kw_only=True)
class Account(Declared):
    name: str
    administrator: bool
    grants: dict[str, str]
    sign_in: Literal["none", "password", "password+totp", "openid"]


def _account(call: Call, user: User) -> Account:
    credentials = call.engine.configuration.accounts.sign_ins.credentials(user.name)
    if credentials is None or credentials.subject:
        return Account(**vars(user), sign_in="openid" if credentials else "none")
    return Account(**vars(user), sign_in="password+totp" if credentials.sealed_totp else "password")


@dataclass(frozen=True, kw_only=True)
class OnUser(Arguments):
    name: Annotated[str, Checked(_check_user_name)]


@dataclass(frozen=True, kw_only=True)
class ChangeUser(OnUser):
    grants: dict[str, Literal["none", "view", "manage", "edit"]] = field(default_factory=dict)
    administrator: bool | None = None


def _find_user(call: Call, name: str) -> User:
    accounts = call.engine.configuration.accounts
    if (user := accounts.user(name)) is None:
        raise NotFoundError(
            "there is no such user", remedy=suggest(name, accounts.user_names()), data=name
        )
    call.ids["userName"] = name
    return user


def require_zones(call: Call, zones: Iterable[str]) -> None:
    known = call.engine.configuration.accounts.zones()
    for zone in set(zones).difference(known):
        remedy = f"{suggest(zone, known)} (quayline zone add makes a new one)"
        raise NotFoundError("there is no such zone", remedy=remedy, data=zone)


def _put_user(call: Call, user: User, arguments: ChangeUser) -> Account:
    accounts = call.engine.configuration.accounts
    require_zones(call, arguments.grants)
    grants = {
        zone: each for zone, each in (user.grants | arguments.grants).items() if each != "none"
    }
    administrator = (
        user.administrator if arguments.administrator is None else arguments.administrator
    )
    if user.name == _BUILT_IN_USER and not administrator:
        raise InvalidError("the user admin is always an administrator")
    changed = replace(user, grants=grants, administrator=administrator)
    accounts.put_user(changed)
    rights = [
        *(["administrator"] * administrator),
        *(f"{zone}={each}" for zone, each in grants.items()),
    ]
    call.ids |= {"userName": user.name, "rights": " ".join(rights)}
    return _account(call, changed)


@administration(Effect.ADDS)
async def add_user(call: Call, arguments: ChangeUser) -> Account:
    """Adds a user, with a right in each of some zones."""
    if call.engine.configuration.accounts.user(arguments.name):
        remedy = "change their rights with quayline user change"
        raise InvalidError("this user exists", remedy=remedy, data=arguments.name)
    return _put_user(call, User(arguments.name, False, {}), arguments)


@administration(Effect.CHANGES)
async def change_user(call: Call, arguments: ChangeUser) -> Account:
    """Changes a user's rights in the zones that are named."""
    return _put_user(call, _find_user(call, arguments.name), arguments)


@administration(Effect.CHANGES)
async def remove_user(call: Call, arguments: OnUser) -> Account:
    """Removes a user, with their tokens and sessions."""
    user = _find_user(call, arguments.name)
    if user.name == _BUILT_IN_USER:
        raise InvalidError("the user admin cannot be removed", remedy="revoke its tokens instead")
    call.engine.configuration.accounts.remove_user(user.name)
    return _account(call, user)


@dataclass(frozen=True, kw_only=True)
class SetUpLink(Declared):
    url: str = field(repr=False)
    """Only its path, while the engine is stopped."""


@administration(Effect.ADDS)
async def create_set_up_link(call: Call, arguments: OnUser) -> SetUpLink:
    """Makes a link with which a user chooses how to sign in. It works once, within 24 hours."""
    user = _find_user(call, arguments.name)
    return SetUpLink(url=make_link(call.engine.configuration.accounts, user.name, call.engine.url))


@dataclass(frozen=True, kw_only=True)
class UserList(Declared):
    users: list[Account]


@administration(Effect.READS)
async def list_users(call: Call, arguments: Arguments) -> UserList:
    """Lists the users and their rights."""
    accounts = call.engine.configuration.accounts
    users = filter(None, map(accounts.user, accounts.user_names()))
    return UserList(users=[_account(call, user) for user in users])


@dataclass(frozen=True, kw_only=True)
class SetOpenid(Arguments):
    issuer: str
    client_id: str
    client_secret: str = field(default="", repr=False)
    label: str = "single sign-on"
    """Follows "Continue with" on the sign-in page."""


@dataclass(frozen=True, kw_only=True)
class OpenidSetUp(Declared):
    redirect_uri: str
    """To register at the provider. Only its path, while the engine is stopped."""
    issuer: str | None = None
    client_id: str | None = None
    label: str | None = None


def _openid_set_up(call: Call) -> OpenidSetUp:
    shown = OpenidSetUp(redirect_uri=call.engine.url + CALLBACK_PATH)
    if stored := Provider.stored(call.engine.configuration, call.engine.keys):
        return replace(shown, issuer=stored.issuer, client_id=stored.client_id, label=stored.label)
    return shown


@administration(Effect.CHANGES)
async def set_openid_provider(call: Call, arguments: SetOpenid) -> OpenidSetUp:
    """Lets people sign in at an OpenID Connect provider, once that has answered as one."""
    provider = Provider(**{key: value.strip() for key, value in vars(arguments).items()})
    await provider.discover()
    provider.store(call.engine.configuration, call.engine.keys)
    call.ids["issuer"] = provider.issuer
    return _openid_set_up(call)


@administration(Effect.READS)
async def get_openid_provider(call: Call, arguments: Arguments) -> OpenidSetUp:
    """Gives the OpenID Connect provider's settings, without the secret."""
    return _openid_set_up(call)


@administration(Effect.CHANGES)
async def remove_openid_provider(call: Call, arguments: Arguments) -> OpenidSetUp:
    """Ends sign-in through OpenID Connect."""
    Provider.forget(call.engine.configuration)
    return _openid_set_up(call)


@dataclass(frozen=True, kw_only=True)
class AddZone(Arguments):
    name: Id


@dataclass(frozen=True, kw_only=True)
class ZoneList(Declared):
    zones: list[str]


@administration(Effect.ADDS)
async def add_zone(call: Call, arguments: AddZone) -> ZoneList:
    """Adds a zone."""
    accounts = call.engine.configuration.accounts
    if arguments.name in accounts.zones():
        raise InvalidError("this zone exists", data=arguments.name)
    accounts.add_zone(arguments.name)
    call.ids["zone"] = arguments.name
    return ZoneList(zones=accounts.zones())


@administration(Effect.READS)
async def list_zones(call: Call, arguments: Arguments) -> ZoneList:
    """Lists the zones."""
    return ZoneList(zones=call.engine.configuration.accounts.zones())


@dataclass(frozen=True, kw_only=True)
class CreateToken(Arguments):
    user: str
    access: Literal["read", "manage", "full"]
    audience: Literal["mcp", "api"] = "mcp"


@dataclass(frozen=True, kw_only=True)
class NewToken(Declared):
    id: str
    token: str = field(repr=False)


@administration(Effect.ADDS)
async def create_token(call: Call, arguments: CreateToken) -> NewToken:
    """Makes a bearer token. It is shown this once."""
    user, accounts = _find_user(call, arguments.user), call.engine.configuration.accounts
    token_id, token = issue_token(accounts, user.name, arguments.access, arguments.audience)
    call.ids |= {"tokenId": token_id, "access": arguments.access, "audience": arguments.audience}
    return NewToken(id=token_id, token=token)


@dataclass(frozen=True, kw_only=True)
class TokenSummary(Declared):
    id: str
    user: str
    access: str
    audience: str
    created: str
    client: str | None = None
    """The name that a client gave itself, if it was connected through OAuth."""
    client_id: str | None = None
    expires: str | None = None
    """Unless the client refreshes it before then."""


def tokens_in(accounts: Accounts) -> list[TokenSummary]:
    accounts.oauth.remove_lapsed()
    return [_summary(accounts, token) for token in accounts.tokens()]


def _summary(accounts: Accounts, token: Token) -> TokenSummary:
    approval = accounts.oauth.approval(token.id)
    return TokenSummary(
        id=token.id,
        user=token.user,
        access=approval.access if approval else token.access,
        audience=token.audience,
        created=instant(token.created_at),
        client=approval.client_name if approval else None,
        client_id=approval.client_id if approval else None,
        expires=instant(approval.expires_at) if approval else None,
    )


def instant(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


@dataclass(frozen=True, kw_only=True)
class TokenList(Declared):
    tokens: list[TokenSummary]


@administration(Effect.READS)
async def list_tokens(call: Call, arguments: Arguments) -> TokenList:
    """Lists the tokens and connected clients by id. The tokens themselves are not stored."""
    return TokenList(tokens=tokens_in(call.engine.configuration.accounts))


@dataclass(frozen=True, kw_only=True)
class RevokeToken(Arguments):
    id: str


@administration(Effect.CHANGES)
async def revoke_token(call: Call, arguments: RevokeToken) -> RevokeToken:
    """Ends a token, or disconnects a client, at once."""
    if not call.engine.configuration.accounts.remove_token(arguments.id):
        raise NotFoundError("no token has this id", remedy="see quayline token list")
    call.engine.trials.clear(arguments.id)
    call.ids["tokenId"] = arguments.id
    return arguments
