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
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="In a cluster: not the leader's, but its.")
    ] = None,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Show the end of the engine's log, oldest first. For administrators."""
    asked = {"channelId": channel, "node": node, "level": level.lower()}
    found = listed("read_engine_log", "entries", limit=last, **asked)
    _show(list(islice(found, last)), ("logger", "channel"), as_json=as_json)


@log.command()
def channel(
    channel_id: Annotated[str, typer.Argument(metavar="ID", help="The channel's id.")],
    last: Last = 100,
    level: Annotated[str, typer.Option(help="The least: debug, info, warn or error.")] = "debug",
    message: Annotated[str | None, typer.Option(metavar="ID", help="Just this one's.")] = None,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Show the end of what a channel's scripts have logged."""
    asked = {"channelId": channel_id, "messageId": message, "level": level.lower()}
    found = listed("read_channel_log", "entries", limit=last, **asked)
    _show(list(islice(found, last)), ("node", "messageId"), as_json=as_json)


def _show(newest_first: list[dict[str, str]], keys: tuple[str, str], *, as_json: bool) -> None:
    if as_json:
        print_json(newest_first[::-1])
        return
    for entry in reversed(newest_first):
        about = entry[keys[0]] + (f" [{entry[keys[1]]}]" if keys[1] in entry else "")
        text = "\n    ".join(map(printable, entry["text"].splitlines()))
        print(f"{entry['time']} {entry['level'].upper()} {about} {text}")
