"""`replay`: shows what the saved revision would do to a channel's stored messages."""

import sys
from typing import Annotated, Any

import typer

from quayline.cli.engines import Data, Url, call
from quayline.cli.output import AsJson, print_json, printable, remark

app = typer.Typer()

_SECONDS_BETWEEN_LINES = 5
_POLLS_A_SECOND = 2


@app.command()
def replay(
    channel: Annotated[str, typer.Argument(help="The channel's id.")],
    last: Annotated[int, typer.Option(metavar="N", help="How many of its messages.")] = 1000,
    calls: Annotated[
        str,
        typer.Option(
            metavar="none|reads|any",
            help="Which lookups may really be made: reads is SELECT and GET; any can change data.",
        ),
    ] = "none",
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 unless all were compared and none differ.")
    ] = False,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Try the saved revision on stored messages. It is compared with the deployed one.

    Nothing is sent or stored. Ctrl-C cancels it, and prints what it has found so far.
    """
    progress = call("start_replay", channelId=channel, last=last, calls=calls)
    named, is_cancelled = {"channelId": channel, "replayId": progress["replayId"]}, False
    try:
        _follow(named)
    except KeyboardInterrupt:
        is_cancelled = True
    result = call("replay_channel", cancel=is_cancelled, **named)
    report = result["report"]
    if as_json:
        print_json(result)
    else:
        _print_report(report)
    is_proven = report["compared"] and not (report["different"] or report["notCompared"])
    if result["status"] != "done" or (check and not is_proven):
        raise typer.Exit(1)


def _follow(named: dict[str, str]) -> None:
    """A terminal has its line rewritten. A log gets a new one now and then."""
    is_terminal, polls = sys.stderr.isatty(), 0
    try:
        while (progress := call("get_replay_progress", **named))["status"] == "running":
            line = "Replayed {done:,} of {total:,}".format(**progress)
            if is_terminal:
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            elif polls % (_SECONDS_BETWEEN_LINES * _POLLS_A_SECOND) == 0:
                remark(line)
            polls += 1
    finally:
        if is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _print_report(report: dict[str, Any]) -> None:
    print(printable(report["summary"]))
    for group in report["groups"]:
        print(f"\n{printable(group['text'])}")
        for example in group["examples"]:
            place = ", ".join(filter(None, [example["messageId"], example.get("path")]))
            before, after = (_value(example.get(key)) for key in ("before", "after"))
            print(printable(f"  message {place}: {before} -> {after}"))
    if report["notes"]:
        print("", *map(printable, report["notes"]), sep="\n")


def _value(text: str | None) -> str:
    return "(none)" if text is None else f'"{text}"'
