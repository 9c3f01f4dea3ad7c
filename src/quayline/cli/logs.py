"""`log`: reading the logs."""

from itertools import islice
from typing import Annotated

import typer

from quayline.cli.engines import Data, Url, listed
from quayline.cli.output import AsJson, print_json, printable

app = typer.Typer()
log = typer.Typer(no_args_is_help=True, help="Read a log. Its text may hold patient data.")
app.add_typer(log, name="log")

Last = Annotated[int, typer.Option("--last", "-n", min=1, help="How many entries to show.")]
Level = Annotated[str, typer.Option(help="The least to show: info, warning or error.")]


@log.command()
def engine(
    last: Last = 100,
    level: Level = "info",
    channel: Annotated[str | None, typer.Option(metavar="ID", help="Just this one's.")] = None,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Show the end of the engine's log, oldest first. For administrators."""
    found = listed("read_engine_log", "entries", limit=last, level=level.lower(), channelId=channel)
    entries = list(islice(found, last))[::-1]
    if as_json:
        print_json(entries)
        return
    for entry in entries:
        about = f" [{entry['channel']}]" if "channel" in entry else ""
        text = "\n    ".join(map(printable, entry["text"].splitlines()))
        print(f"{entry['time']} {entry['level'].upper()} {entry['logger']}{about} {text}")
