"""`user`, `zone` and `token`."""

from typing import Annotated, Any, Literal

import typer

from quayline.cli.engines import Data, Url, call
from quayline.cli.output import AsJson, print_json, print_table
from quayline.errors import InvalidError

app = typer.Typer()
user = typer.Typer(no_args_is_help=True, help="Manage users and their rights.")
zone = typer.Typer(no_args_is_help=True, help="Manage zones, which decide who sees which objects.")
token = typer.Typer(no_args_is_help=True, help="Manage tokens for assistants and programs.")
for _name, _group in (("user", user), ("zone", zone), ("token", token)):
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


@user.command("remove")
def remove_user(name: Name, data: Data = None, url: Url = None) -> None:
    """Remove a user, and with them their tokens."""
    print(f"user {call('remove_user', name=name)['name']}: removed")


@user.command("list")
def list_users(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List the users."""
    users = call("list_users")["users"]
    if as_json:
        print_json(users)
    else:
        print_table(("user", "rights"), ((each["name"], _rights(each)) for each in users))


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
    """List the tokens, by id."""
    tokens = call("list_tokens")["tokens"]
    columns = ("id", "user", "access", "audience", "created")
    if as_json:
        print_json(tokens)
    else:
        print_table(columns, ([each[key] for key in columns] for each in tokens))


@token.command("revoke")
def revoke_token(
    token_id: Annotated[str, typer.Argument(metavar="ID")], data: Data = None, url: Url = None
) -> None:
    """End a token at once."""
    print(f"token {call('revoke_token', id=token_id)['id']}: revoked")
