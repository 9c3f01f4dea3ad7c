"""`status` and `channel`: operating channels."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from quayline.cli.alerts import print_alerts
from quayline.cli.engines import Data, Url, call, listed
from quayline.cli.output import AsJson, Override, print_json, print_table
from quayline.cli.verifying import conclude

app = typer.Typer()
channel = typer.Typer(no_args_is_help=True, help="Verify, deploy, start, stop or pause a channel.")
app.add_typer(channel, name="channel")

ChannelId = Annotated[str, typer.Argument(metavar="ID", help="The channel's id.")]

_NODE = typer.Option("--node", metavar="ID", help="One of its destinations.")
_DONE_TO_DESTINATION = {
    "pause": "paused",
    "resume": "resumed",
    "retry": "trying again now",
    "skip": "skipping its first message, which goes to the error queue",
}


@app.command()
def status(
    channel_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Just one.")] = None,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Show each channel's state, queues and trouble. In a cluster, also its nodes."""
    channels = list(listed("get_status", "channels", channelId=channel_id))
    if as_json:
        print_json(channels)
    elif not channels:
        print('There are no channels yet. Add one with "quayline apply FILE --deploy".')
    else:
        headings = ["channel", "state", "received", "per second", "inbound", "outbound", "error"]
        headings += ["runs on"] * any("runsOn" in each for each in channels)
        print_table(headings, (_row(each)[: len(headings)] for each in channels))
        if notes := [f"{each['id']}: {note}" for each in channels for note in _notes(each)]:
            print("", *notes, sep="\n")
    if not as_json:
        whole = call("get_status", channelId=channel_id, limit=1)
        if "nodes" in whole:
            print()
            keys = ("name", "state", "channels", "since")
            print_table(("node", *keys[1:]), ([it[key] for key in keys] for it in whole["nodes"]))
        if whole["alerts"]:
            print()
            print_alerts(whole["alerts"])


def _row(channel: dict[str, Any]) -> list[object]:
    totals = (channel[key] for key in ("id", "state", "received", "receivedPerSecond"))
    queues = (channel["queues"][name] for name in ("inbound", "outbound", "error"))
    return [*totals, *queues, channel.get("runsOn")]


def _notes(channel: dict[str, Any]) -> Iterator[str]:
    if "fault" in channel:
        yield channel["fault"]
    if channel["undeployedChanges"] and channel["state"] != "undeployed":
        yield "it has saved changes that are not deployed"
    if channel["refused"]:
        yield f"{channel['refused']:,} refused without being stored; the engine's log says why"
    yield from _destination_notes(channel)
    if job := channel.get("backfill"):
        yield f"a backfill to {', '.join(job['to'])} has {job['left']:,} left"
    for each in channel["scheduledScripts"]:
        if "fault" in each:
            yield f"the scheduled script {each['id']}: {each['fault']}"
    for group in channel["errors"]:
        yield f"{group['count']:,} in the error queue from {group['node']}. {group['explanation']}"


def _destination_notes(channel: dict[str, Any]) -> Iterator[str]:
    for each in channel["destinations"]:
        if each["state"] not in ("running", channel["state"]):
            age = (
                f", the oldest for {each['oldestSeconds']:,.0f} s"
                if "oldestSeconds" in each
                else ""
            )
            reason = f": {each['reason']}" if "reason" in each else ""
            yield f"{each['node']} is {each['state']} with {each['waiting']:,} waiting{age}{reason}"
        if each["heldKeys"]:
            yield f"{each['node']} holds back the messages of {each['heldKeys']:,} rejected keys"


def _control(channel_id: str, action: str, node: str | None = None, override: bool = False) -> None:
    result = call(
        "control_channel", channelId=channel_id, action=action, nodeId=node, override=override
    )
    if node:
        print(f"channel {channel_id}, destination {node}: {_DONE_TO_DESTINATION[action]}")
    else:
        print(f"channel {channel_id}: {result['state']}, revision {result['deployedRevision']}")


@channel.command()
def verify(
    channel_id: ChannelId,
    stopped: Annotated[
        bool, typer.Option("--stopped", help="Show the run that stopped the latest change.")
    ] = False,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Check the saved revision against its samples' expectations."""
    operation = "get_stopped_change" if stopped else "verify_channel"
    conclude([call(operation, channelId=channel_id)], as_json=as_json)


@channel.command()
def deploy(
    channel_id: ChannelId, override: Override = False, data: Data = None, url: Url = None
) -> None:
    """Put the saved revision live, if its expectations hold. A first deploy also starts it."""
    _control(channel_id, "deploy", override=override)


@channel.command()
def start(channel_id: ChannelId, data: Data = None, url: Url = None) -> None:
    """Start receiving and delivering."""
    _control(channel_id, "start")


@channel.command()
def stop(channel_id: ChannelId, data: Data = None, url: Url = None) -> None:
    """Stop receiving and delivering. Waiting messages stay safe."""
    _control(channel_id, "stop")


@channel.command()
def pause(
    channel_id: ChannelId,
    node: Annotated[str | None, _NODE] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Stop receiving, and let the queues drain. With --node, hold only that destination."""
    _control(channel_id, "pause", node)


@channel.command()
def resume(
    channel_id: ChannelId,
    node: Annotated[str | None, _NODE] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Undo a pause. With --node, also end a hold by resending what was rejected."""
    _control(channel_id, "resume", node)


@channel.command()
def retry(
    channel_id: ChannelId, node: Annotated[str, _NODE], data: Data = None, url: Url = None
) -> None:
    """Have a destination try now, in place of waiting."""
    _control(channel_id, "retry", node)


@channel.command()
def skip(
    channel_id: ChannelId, node: Annotated[str, _NODE], data: Data = None, url: Url = None
) -> None:
    """Move a destination's first message to the error queue."""
    _control(channel_id, "skip", node)
