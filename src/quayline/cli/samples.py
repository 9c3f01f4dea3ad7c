"""`sample`: a channel's test messages."""

import base64
from pathlib import Path
from typing import Annotated

import typer

from quayline.cli.engines import Data, Url, call, listed
from quayline.cli.output import AsJson, print_json, print_table, read_file

app = typer.Typer()
sample = typer.Typer(no_args_is_help=True, help="Add, list and remove a channel's test messages.")
app.add_typer(sample, name="sample")

Channel = Annotated[str, typer.Argument(help="The channel's id.")]


@sample.command()
def add(
    channel: Channel,
    file: Annotated[Path, typer.Argument(help="The message.")],
    description: Annotated[
        str, typer.Option(help="Assistants can read this: name no patient.")
    ] = "",
    format_name: Annotated[str | None, typer.Option("--format", help="Else the channel's.")] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Add a sample, and print its id.

    An assistant cannot read or run it while the content switch is off, and export leaves it out.
    """
    content = base64.b64encode(read_file(file)).decode()
    added = call(
        "add_sample",
        channelId=channel,
        content=content,
        description=description,
        format=format_name,
    )
    print(added["sampleId"])


@sample.command("list")
def list_samples(
    channel: Channel, as_json: AsJson = False, data: Data = None, url: Url = None
) -> None:
    """List a channel's samples."""
    samples = list(listed("list_samples", "samples", channelId=channel))
    columns = ("id", "origin", "format", "size", "description")
    if as_json:
        print_json(samples)
    else:
        print_table(columns, ([each[key] for key in columns] for each in samples))


@sample.command()
def remove(
    channel: Channel,
    sample_id: Annotated[str, typer.Argument(metavar="SAMPLE", help="The sample's id.")],
    data: Data = None,
    url: Url = None,
) -> None:
    """Delete a sample for good."""
    revision = call("list_samples", channelId=channel, limit=1)["revision"]
    call("delete_sample", channelId=channel, sampleId=sample_id, revision=revision)
    print(f"sample {sample_id}: removed")
