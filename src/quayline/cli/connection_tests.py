"""`test-connection`: trying a saved connection or connector."""

from typing import Annotated, Any

import typer

from quayline.cli.engines import Data, Url, call, listed
from quayline.cli.output import AsJson, print_json, printable
from quayline.errors import InvalidError

app = typer.Typer()


@app.command("test-connection")
def try_connection(
    object_id: Annotated[str, typer.Argument(metavar="ID", help="A connection or a channel.")],
    source: Annotated[bool, typer.Option("--source", help="The channel's source.")] = False,
    archive: Annotated[bool, typer.Option("--archive", help="Its source's archive.")] = False,
    node: Annotated[
        str | None, typer.Option("--node", metavar="ID", help="One of its destinations.")
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="In a folder, also create and delete a test file.")
    ] = False,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Try a saved connection, or a part of a channel.

    It uses the saved settings and password, and moves no message.
    """
    parts = {
        "channel_source": source,
        "channel_source_archive": archive,
        "channel_destination": node,
    }
    match [target for target, is_chosen in parts.items() if is_chosen]:
        case []:
            what = {"target": _target_of(object_id), "connectionId": object_id}
        case [target]:
            what = {"target": target, "channelId": object_id}
        case _:
            raise InvalidError("give only one of --source, --archive and --node")
    result = call("test_connection", **what, nodeId=node, writeTestFile=write)
    print_json(result) if as_json else _print(result)
    if not result["ok"]:
        raise typer.Exit(1)


def _target_of(connection_id: str) -> str:
    known = listed("list_objects", "objects", kind="connection")
    if all(each["id"] != connection_id for each in known):
        remedy = "for a channel, add --source, --archive or --node ID"
        raise InvalidError("there is no such connection", remedy=remedy, data=connection_id)
    found = call("get_object", kind="connection", id=connection_id)["object"]
    return "database" if found["type"] == "database" else "web_service"


def _print(result: dict[str, Any]) -> None:
    print("ok" if result["ok"] else f"failed at {result['stage']}: {result['cause']}")
    for label, key in (("path", "resolvedPath"), ("to do", "remedy")):
        if key in result:
            print(f"{label}: {printable(result[key])}")
