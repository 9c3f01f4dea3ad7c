"""`serve` and `demo`: running an engine."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quayline.cli.engines import Data, Database, data_folder, database_url
from quayline.errors import UnavailableError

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
) -> None:
    """Run the engine, with each deployed channel as it was left.

    MCP is at /mcp and a health check at /healthz. The engine's key is QUAYLINE_KEY (32 bytes in
    URL-safe Base64), or else a file that is made in the data folder.
    """
    import uvloop

    from quayline.server.supervisor import supervise

    uvloop.run(supervise(data_folder(), host, port, public_url, announce, database=database_url()))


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
