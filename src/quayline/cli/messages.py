"""`messages`: search, read, resubmit, discard and backfill."""

import base64
import sys
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from quayline.cli.engines import Data, Url, call, listed
from quayline.cli.output import AsJson, print_json, print_table, printable, read_file, remark
from quayline.errors import InvalidError

app = typer.Typer()
messages = typer.Typer(no_args_is_help=True, help="Search, read, resubmit and backfill messages.")
app.add_typer(messages, name="messages")

Channel = Annotated[str, typer.Argument(help="The channel's id.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="The message's id.")]
Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="In place of a search.")]
Since = Annotated[str | None, typer.Option("--from", help="Received from, such as 2026-03-14.")]
Until = Annotated[str | None, typer.Option("--to", help="Received before.")]
Patient = Annotated[str | None, typer.Option(help="A patient's id.")]
Value = Annotated[str | None, typer.Option(help="In any search field: a name, an order number.")]
Where = Annotated[list[str] | None, typer.Option(metavar="PATH=VALUE", help="At any path.")]
Text = Annotated[str | None, typer.Option(help="Anywhere in the message.")]
Kind = Annotated[str | None, typer.Option("--kind", help="The kind of error, such as script.")]
Node = Annotated[str | None, typer.Option("--node", help="The node that it failed at.")]
ErrorText = Annotated[str | None, typer.Option(help="In the error's text.")]
Everything = Annotated[bool, typer.Option("--all", help="Take them all.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only count.")]

_ARGUMENTS = {
    "channel": "channelId",
    "ids": "messageIds",
    "since": "from",
    "until": "to",
    "kind": "errorKind",
    "node": "errorNode",
    "error_text": "errorText",
    "everything": "all",
    "dry_run": "dryRun",
    **{name: name for name in ("queue", "patient", "value", "text")},
}


def _search_in(context: typer.Context) -> dict[str, Any]:
    """The commands share their options, so those are gathered by name."""
    given = context.params
    arguments = {key: given[name] for name, key in _ARGUMENTS.items() if given.get(name)}
    return arguments | {"nodeConditions": [_rule(each) for each in given.get("where") or ()]}


def _rule(condition: str) -> dict[str, str]:
    path, value = path_and_value(condition, "--where")
    return {"path": path, "equals": value}


def path_and_value(condition: str, option: str) -> tuple[str, str]:
    start = condition.rfind("]") + 1  # a filter in the path has an = of its own
    if "=" not in condition[start:]:
        start = 0
    path, equals, value = condition[start:].partition("=")
    if not equals:
        raise InvalidError("this has no value", place=option, remedy="write it like PID-8=F")
    return condition[:start] + path, value


@messages.command()
def search(
    context: typer.Context,
    channel: Channel,
    queue: Annotated[
        str | None, typer.Option(help="inbound, outbound, error, completed or discarded.")
    ] = None,
    since: Since = None,
    until: Until = None,
    patient: Patient = None,
    value: Value = None,
    where: Where = None,
    text: Text = None,
    kind: Kind = None,
    node: Node = None,
    error_text: ErrorText = None,
    limit: Annotated[int, typer.Option(min=1, help="The most to list.")] = 50,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """List the messages that match, newest first."""
    pages = listed("search_messages", "matches", limit=limit, **_search_in(context))
    found = list(islice(pages, limit))
    if as_json:
        print_json(found)
    elif found:
        rows = (
            [each["messageId"], each["receivedAt"], each["queue"], each["snippet"][:100]]
            for each in found
        )
        print_table(("id", "received", "queue", "text"), rows)
    else:
        remark("No message matches.")


@messages.command()
def show(
    channel: Channel, message_id: Id, as_json: AsJson = False, data: Data = None, url: Url = None
) -> None:
    """Show what became of a message: its path, deliveries and errors."""
    naming = {"channelId": channel, "messageId": message_id}
    history, errors = call("get_message_history", **naming), []
    if history["queue"] == "error":
        first = call("get_message_error", **naming)
        errors = [first, *first.pop("others", ())]
    if as_json:
        print_json(history | {"errors": errors})
        return
    facts = {
        "queue": history["queue"],
        "received": history["receivedAt"],
        **history["metadata"],
        "path": " > ".join(history["path"]),
        "discarded by": history.get("discardedBy"),
        "parent": history.get("parentId"),
        "children": " ".join(history["childIds"]),
    }
    lines = [f"{name}: {value}" for name, value in facts.items() if value]
    for each in history["outputs"]:
        lines.append(f"to {each['node']}: {each['state']} {each.get('deliveredAt', '')}")
    for each in errors:
        place = f", line {each['line']}, column {each['column']}" if "line" in each else ""
        lines.append(f"error at {each['node']}{place}: {each.get('text') or each['explanation']}")
    print(*map(printable, lines), sep="\n")


@messages.command()
def get(
    channel: Channel,
    message_id: Id,
    which: Annotated[str, typer.Option(help="source, message (as sent) or response.")] = "source",
    node: Annotated[str | None, typer.Option(help="Which destination's.")] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Write a message's exact bytes to standard output."""
    asked = {"channelId": channel, "messageId": message_id, "which": which, "nodeId": node}
    body = base64.b64decode(
        call("get_message_content", encoding="base64", whole=True, **asked)["body"]
    )
    if sys.stdout.isatty():
        print(*map(printable, body.decode(errors="replace").splitlines()), sep="\n")
    else:
        sys.stdout.buffer.write(body)


@messages.command()
def resubmit(
    context: typer.Context,
    channel: Channel,
    ids: Ids = None,
    edited: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A corrected message, for one id.")
    ] = None,
    out_of_order: Annotated[
        bool, typer.Option("--out-of-order", help="Even after a patient's later messages.")
    ] = False,
    everything: Everything = False,
    kind: Kind = None,
    node: Node = None,
    error_text: ErrorText = None,
    since: Since = None,
    until: Until = None,
    patient: Patient = None,
    where: Where = None,
    dry_run: DryRun = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Run errors again, to the destinations that have not had them."""
    if edited is None:
        result = call(
            "resolve_errors", action="resubmit", outOfOrder=out_of_order, **_search_in(context)
        )
    elif ids and len(ids) == 1 and not dry_run:
        content = base64.b64encode(read_file(edited)).decode()
        naming = {"channelId": channel, "messageId": ids[0]}
        result = call("resubmit_edited", content=content, outOfOrder=out_of_order, **naming)
    else:
        raise InvalidError("--edited takes one id, and no --dry-run", remedy="name that message")
    _report(result, "resubmitted")


@messages.command()
def discard(
    context: typer.Context,
    channel: Channel,
    ids: Ids = None,
    everything: Everything = False,
    kind: Kind = None,
    node: Node = None,
    error_text: ErrorText = None,
    since: Since = None,
    until: Until = None,
    patient: Patient = None,
    where: Where = None,
    dry_run: DryRun = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Take messages out of the error queue without delivering them."""
    _report(call("resolve_errors", action="discard", **_search_in(context)), "discarded")


@messages.command()
def backfill(
    context: typer.Context,
    channel: Channel,
    ids: Ids = None,
    destination: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Where the copies go.")
    ] = None,
    rate: Annotated[float, typer.Option(help="Messages a second.")] = 10,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop the running one.")] = False,
    everything: Everything = False,
    since: Since = None,
    until: Until = None,
    patient: Patient = None,
    where: Where = None,
    dry_run: DryRun = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Send stored messages to a destination, such as a new one. "quayline status" follows it."""
    if cancel:
        call("cancel_backfill", channelId=channel)
        print(f"channel {channel}: no backfill is running now")
        return
    if not destination:
        raise InvalidError("say where the copies go", remedy="add --destination ID")
    result = call("start_backfill", destinations=destination, perSecond=rate, **_search_in(context))
    _report(result, "queued for the backfill")


def _report(result: dict[str, Any], done: str) -> None:
    if not result["count"]:
        raise InvalidError("no message matches", remedy="see quayline messages search")
    print(f"{result['count']:,} {'' if result['done'] else 'would be '}{done}")
    if result["overtaken"]:
        remark(f"{result['overtaken']:,} of them come after a later message of the same patient.")
