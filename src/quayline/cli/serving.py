"""`serve` and `demo`: running an engine."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from quayline.cli.engines import Data, Database, data_folder, database_url
from quayline.errors import InvalidError, UnavailableError
from quayline.runtime.cluster.identity import LEASE_SECONDS, Identity

if TYPE_CHECKING:
    from quayline.operations.engine import Engine

app = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65_535, help="For HTTP. With 0, any free port.")]


async def announce(engine: "Engine") -> None:
    from quayline.access.set_up_links import first_link

    print(f"Quayline is running at {engine.url}, with its data in {engine.store.name}", flush=True)
    with suppress(UnavailableError):  # a full disk must not stop it
        if link := first_link(engine.configuration, engine.url):
            print(f"Choose a password for the user admin within 24 hours: {link}", flush=True)


def _of_node(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="In a cluster")


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to serve HTTP on.")] = "127.0.0.1",
    port: Port = 8480,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The https address of the TLS proxy in front of it."),
    ] = None,
    data: Data = None,
    database: Database = None,
    name: Annotated[
        str, _of_node("NAME", "This node's name. By default its host name and port.")
    ] = "",
    listen_on: Annotated[
        str | None, _of_node("ADDRESS", "Where channels listen here, in place of their host.")
    ] = None,
    lease_seconds: Annotated[
        float, _of_node("SECONDS", "How long it may be silent before other nodes take over.")
    ] = LEASE_SECONDS,
) -> None:
    """Run the engine. Each deployed channel is as it was left.

    MCP is at /mcp and a health check at /healthz. The engine's key is QUAYLINE_KEY (32 bytes in
    URL-safe Base64), or else a file that is made in the data folder.
    """
    import uvloop

    from quayline.server.supervisor import supervise

    identity, url = Identity(name, listen_on, lease_seconds), database_url()
    if url is None and identity != Identity():
        cause = "--name, --listen-on and --lease-seconds are for a node of a cluster"
        raise InvalidError(cause, remedy="give --database too, or leave them out")
    folder = data_folder()
    uvloop.run(supervise(folder, host, port, public_url, announce, database=url, identity=identity))


@app.command()
def demo(port: Port = 8480) -> None:
    """Try a throw-away engine. It has example channels and invented traffic."""
    import uvloop

    from quayline.demo import run_demo
    from quayline.server.supervisor import supervise

    with tempfile.TemporaryDirectory(prefix="quayline-demo-") as scratch:
        folder = Path(scratch)
        uvloop.run(
            supervise(
                folder / "data", "127.0.0.1", port, None, lambda engine: run_demo(engine, folder)
            )
        )
