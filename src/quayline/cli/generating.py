"""`generate`: prints invented HL7, with no engine."""

import sys
from typing import Annotated

import typer

from quayline.cli.messages import path_and_value

app = typer.Typer()


@app.command()
def generate(
    message_type: Annotated[
        str,
        typer.Argument(metavar="TYPE", help="ADT, ORU, ORM, SIU, MDM, VXU or DFT; or as ADT^A08."),
    ],
    version: Annotated[str, typer.Option(help="Of HL7, from 2.3 to 2.5.1.")] = "2.5.1",
    seed: Annotated[
        int | None, typer.Option(min=0, help="The same seed gives the same message.")
    ] = None,
    fields: Annotated[
        list[str] | None, typer.Option("--set", metavar="PATH=VALUE", help="Such as PID-8=F.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="How many, each with the next seed.")] = 1,
) -> None:
    """Print realistic HL7 about an invented patient. Needs no engine."""
    from quayline.formats import FORMATS  # late: other commands should start quickly
    from quayline.formats.hl7 import invented

    values = dict(path_and_value(each, "--set") for each in fields or ())
    first = invented.new_seed() if seed is None else seed
    for each in range(first, first + count):
        text = invented.invent(message_type, version, each, values)
        if sys.stdout.isatty():
            print(text.replace("\r", "\n"), end="")  # or each segment would cover the one before
        else:
            sys.stdout.buffer.write(FORMATS["hl7"]().from_sample(text))
