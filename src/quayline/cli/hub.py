"""`hub` and `fleet`: running a Hub, and looking after its engines."""

from pathlib import Path
from typing import Annotated, Any

import typer

from quayline.cli.engines import Data, Url, call, data_folder, database_url, listed
from quayline.cli.output import AsJson, print_json, print_table, remark
from quayline.cli.serving import Port, announce
from quayline.errors import InvalidError

app = typer.Typer()
fleet = typer.Typer(no_args_is_help=True, help="On a Hub: invite, list and remove engines.")
app.add_typer(fleet, name="fleet")

EngineId = Annotated[str, typer.Argument(metavar="ID")]
Zone = Annotated[str | None, typer.Option(help="The Hub's zone, whose users reach the engine.")]
Description = Annotated[str | None, typer.Option(help="Such as the site's name.")]


@app.command()
def hub(
    public_url: Annotated[
        str, typer.Option(metavar="URL", help="The https address that engines and people use.")
    ],
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8490,
    tls_certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="PEM. Leave it out behind a TLS proxy.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="PEM.")] = None,
    data: Data = None,
) -> None:
    """Run a Hub, which looks after engines at many sites.

    It needs a data folder of its own. The commands user, zone, token, openid, settings, audit and
    backup work on that folder as on an engine's.
    """
    import uvloop

    from quayline.hub.service import HubService
    from quayline.server.supervisor import supervise

    if database_url():
        raise InvalidError("a Hub keeps its data in its folder", remedy="unset QUAYLINE_DATABASE")
    service = HubService(tls_certificate, tls_key)
    uvloop.run(supervise(data_folder(), host, port, public_url, announce, service=service))


@fleet.command()
def invite(
    engine_id: EngineId,
    zone: Zone = None,
    description: Description = None,
    hours: Annotated[int | None, typer.Option(help="How long it lasts. [default: 72]")] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Print the one-time code with which an engine enrols under this id."""
    made = call("invite_engine", id=engine_id, zone=zone, description=description, hours=hours)
    print(made["code"])
    address = made["url"] or "HUB_URL"
    remark(f"Until {made['expires']} the site's administrator can enrol, in the console or with:")
    remark(f"  quayline hub-link enrol {address} {made['code']} --access read --zone default")


@fleet.command("list")
def list_engines(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List the engines, those in trouble first."""
    engines = list(listed("list_engines", "engines"))
    if as_json:
        print_json(engines)
    else:
        headings = ("engine", "zone", "state", "version", "waiting", "errors", "trouble")
        print_table(headings, map(_row, engines))


def _row(engine: dict[str, Any]) -> list[object]:
    report = engine.get("report", {})
    troubles = (f"{each['about']}: {each['text']}" for each in report.get("troubles", ()))
    return [
        *(engine.get(key) for key in ("id", "zone", "state", "version")),
        *(report.get(key) for key in ("waiting", "errors")),
        next(troubles, engine.get("note")),
    ]


@fleet.command()
def change(
    engine_id: EngineId,
    zone: Zone = None,
    description: Description = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Move an engine to another of the Hub's zones, or describe it anew."""
    changed = call("change_engine", id=engine_id, zone=zone, description=description)
    print(f"engine {changed['id']}: in zone {changed['zone']}")


@fleet.command()
def remove(engine_id: EngineId, data: Data = None, url: Url = None) -> None:
    """Disconnect an engine for good, or withdraw its code. The engine itself runs on."""
    print(f"engine {call('remove_engine', id=engine_id)['id']}: removed")
