"""`user`, `zone`, `token` and `openid`."""

import sys
from typing import Annotated, Any, Literal

import typer

from quayline.cli.engines import Data, Url, call
from quayline.cli.output import AsJson, print_json, print_table, remark
from quayline.errors import InvalidError

app = typer.Typer()
user = typer.Typer(no_args_is_help=True, help="Manage users and their rights.")
zone = typer.Typer(no_args_is_help=True, help="Manage zones, which decide who sees which objects.")
token = typer.Typer(no_args_is_help=True, help="Manage tokens for assistants and programs.")
openid = typer.Typer(no_args_is_help=True, help="Let people sign in through OpenID Connect.")
for _name, _group in (("user", user), ("zone", zone), ("token", token), ("openid", openid)):
    app.add_typer(_group, name=_name)

Name = Annotated[str, typer.Argument()]
Grants = Annotated[
    list[str] | None,
    typer.Option("--grant", metavar="ZONE=RIGHT", help="view, manage, edit or none. Repeatable."),
]
Administrator = Annotated[
    bool | None, typer.Option("--admin/--no-admin", help="May do anything, in every zone.")
]


def _grants(given: list[str] | None) -> dict[str, str]:
    pairs = [each.partition("=") for each in given or ()]
    for name, equals, _ in pairs:
        if not equals:
            remedy = "write it like --grant default=edit"
            raise InvalidError("a grant names no right", remedy=remedy, data=name)
    return {name.strip(): right.strip().lower() for name, _, right in pairs}


def _rights(account: dict[str, Any]) -> str:
    grants = ", ".join(f"{name}={right}" for name, right in account["grants"].items())
    return "administrator" if account["administrator"] else grants or "no rights"


@user.command("add")
def add_user(
    name: Name,
    grant: Grants = None,
    admin: Administrator = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Add a user.

    In a zone, view reads; manage also starts and stops; edit also saves, tests and deploys.
    To let them sign in, send them the link from "quayline user link NAME".
    """
    account = call("add_user", name=name, grants=_grants(grant), administrator=admin)
    print(f"user {name}: {_rights(account)}")


@user.command("change")
def change_user(
    name: Name,
    grant: Grants = None,
    admin: Administrator = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Change a user's rights in the zones that you name. It holds at once."""
    account = call("change_user", name=name, grants=_grants(grant), administrator=admin)
    print(f"user {name}: {_rights(account)}")


@user.command("link")
def create_set_up_link(name: Name, data: Data = None, url: Url = None) -> None:
    """Print a link with which a user chooses how to sign in. It works once, within 24 hours.

    Using it replaces their password and authenticator, and ends their sessions and the clients
    that they approved.
    """
    link = call("create_set_up_link", name=name)["url"]
    print(link)
    if link.startswith("/"):
        remark("The engine is stopped. Start it, and put its address before this path.")


@user.command("remove")
def remove_user(name: Name, data: Data = None, url: Url = None) -> None:
    """Remove a user, and with them their tokens and sessions."""
    print(f"user {call('remove_user', name=name)['name']}: removed")


@user.command("list")
def list_users(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List the users."""
    users = call("list_users")["users"]
    if as_json:
        print_json(users)
    else:
        rows = ((each["name"], _rights(each), each["signIn"]) for each in users)
        print_table(("user", "rights", "sign-in"), rows)


@zone.command("add")
def add_zone(name: Name, data: Data = None, url: Url = None) -> None:
    """Add a zone. An object joins it with the key zone."""
    call("add_zone", name=name)
    print(f"zone {name}: added")


@zone.command("list")
def list_zones(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List the zones."""
    zones = call("list_zones")["zones"]
    if as_json:
        print_json(zones)
    else:
        print(*zones, sep="\n")


@token.command("create")
def create_token(
    user_name: Annotated[str, typer.Option("--user", metavar="NAME", help="Whose rights it has.")],
    access: Annotated[Literal["read", "manage", "full"], typer.Option(help="The most it may do.")],
    audience: Annotated[
        Literal["mcp", "api"], typer.Option("--for", help="An assistant, or --url.")
    ] = "mcp",
    data: Data = None,
    url: Url = None,
) -> None:
    """Print a new token. It cannot be shown again.

    Full access runs scripts, and so can infer or send whatever a script can reach.
    """
    print(call("create_token", user=user_name, access=access, audience=audience)["token"])


@token.command("list")
def list_tokens(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List the tokens and the clients that people have connected, by id."""
    tokens = call("list_tokens")["tokens"]
    columns = ("id", "user", "access", "audience", "created", "client", "expires")
    if as_json:
        print_json(tokens)
    else:
        print_table(columns, ([each.get(key, "") for key in columns] for each in tokens))


@token.command("revoke")
def revoke_token(
    token_id: Annotated[str, typer.Argument(metavar="ID")], data: Data = None, url: Url = None
) -> None:
    """End a token, or disconnect a client, at once."""
    print(f"token {call('revoke_token', id=token_id)['id']}: revoked")


@openid.command("set")
def set_openid_provider(
    issuer: Annotated[str, typer.Option(metavar="URL", help="As the provider spells it.")],
    client_id: Annotated[str, typer.Option(metavar="ID", help="Quayline's id at the provider.")],
    label: Annotated[str | None, typer.Option(help='Follows "Continue with" on the page.')] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Name the provider. The client secret is asked for, or read from standard input."""
    if sys.stdin.isatty():
        secret = typer.prompt("Client secret", "", hide_input=True, show_default=False)
    else:
        secret = sys.stdin.readline()
    given = {"issuer": issuer, "clientId": client_id, "clientSecret": secret, "label": label}
    _print_provider(call("set_openid_provider", **given))


@openid.command("show")
def get_openid_provider(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """Show the provider, and the redirect URI to register there."""
    (print_json if as_json else _print_provider)(call("get_openid_provider"))


@openid.command("remove")
def remove_openid_provider(data: Data = None, url: Url = None) -> None:
    """End sign-in through the provider. Its users then need a set-up link."""
    _print_provider(call("remove_openid_provider"))


def _print_provider(provider: dict[str, str]) -> None:
    for key, value in ({"issuer": "none"} | provider).items():
        print(f"{key}: {value}")
