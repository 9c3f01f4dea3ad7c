"""`hub-link`: a site's say over its Hub."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from quayline.cli.engines import Data, Url, call
from quayline.cli.output import AsJson, print_json, printable, read_file, remark
from quayline.errors import InvalidError

app = typer.Typer()
link = typer.Typer(no_args_is_help=True, help="On an engine: join a Hub, limit it, or cut it off.")
app.add_typer(link, name="hub-link")

Level = Annotated[
    Literal["read", "manage", "full"] | None, typer.Option(help="The most that the Hub may do.")
]
Zones = Annotated[
    list[str] | None,
    typer.Option(
        "--zone",
        metavar="ZONE[=RIGHT]",
        help="A zone that the Hub may reach, with view or manage to lower it there. Repeatable.",
    ),
]
AllZones = Annotated[
    bool | None,
    typer.Option("--all-zones/--no-zones", help="Every zone, later ones too, and the log."),
]

_FULL_WARNING = """\
Full access runs scripts, so the Hub's users can infer or send whatever a script can reach."""


def _ceiling(access: str | None, zones: list[str] | None, all_zones: bool | None) -> dict[str, Any]:
    """A slip must not give the Hub more than was meant."""
    pairs = (each.lower().partition("=") for each in zones or ())
    rights = {name.strip(): right.strip() if equals else "edit" for name, equals, right in pairs}
    if len(rights) < len(zones or ()):
        raise InvalidError("a zone is named twice", place="--zone", remedy="name each once")
    if rights and all_zones is False:
        raise InvalidError("both no zones and some are named", remedy="choose one")
    return {"access": access, "zones": rights or None, "allZones": all_zones}


def _print(shown: dict[str, Any]) -> None:
    if shown["state"] == "none":
        print("This engine has no Hub.")
        return
    zones = ", ".join(
        name if right == "edit" else f"{name}={right}" for name, right in shown["zones"].items()
    )
    print(f"hub: {shown['url']}, as {printable(shown['engineId'])}")
    print("link:", "; ".join(filter(None, [shown["state"].replace("_", " "), shown.get("fault")])))
    print("access:", shown["access"])
    print("zones:", "all" if shown["allZones"] else zones or "none")


def _print_ceiling(shown: dict[str, Any]) -> None:
    _print(shown)
    if not shown["allZones"] and not shown["zones"]:
        remark("The Hub sees no channel. Show it some with: quayline hub-link limit --zone ZONE")
        return
    if shown["contentSwitch"]:
        remark("mcp.returnMessageContent is on, so the Hub's users can read patient data.")
    if shown["access"] == "full":
        remark(_FULL_WARNING)


@link.command()
def enrol(
    hub_url: Annotated[str, typer.Argument(metavar="HUB_URL")],
    code: Annotated[str, typer.Argument(help="From the Hub's administrator.")],
    access: Level = "read",
    zone: Zones = None,
    all_zones: AllZones = None,
    ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The Hub's own authority, as PEM.")
    ] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Join a Hub. The engine dials out over TLS, and opens no port."""
    authority = read_file(ca).decode(errors="replace") if ca else None
    ceiling = _ceiling(access, zone, all_zones)
    _print_ceiling(call("enrol_with_hub", url=hub_url, code=code, ca=authority, **ceiling))


@link.command()
def show(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """Show the Hub, the link's state, and what the Hub may do."""
    (print_json if as_json else _print)(call("get_hub_link"))


@link.command()
def limit(
    access: Level = None,
    zone: Zones = None,
    all_zones: AllZones = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Set the most that the Hub may do here. Zones that you name replace the earlier ones."""
    _print_ceiling(call("set_hub_ceiling", **_ceiling(access, zone, all_zones)))


@link.command("cut-off")
def cut_off(data: Data = None, url: Url = None) -> None:
    """Close the link at once, and keep it closed."""
    _print(call("cut_off_hub"))


@link.command()
def resume(data: Data = None, url: Url = None) -> None:
    """Let a Hub that was cut off in again."""
    _print(call("resume_hub_link"))


@link.command()
def leave(data: Data = None, url: Url = None) -> None:
    """Close the link and forget the Hub. Coming back takes a new code."""
    _print(call("leave_hub"))
