"""`send`: plays a sending system, over MLLP."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quayline.cli.engines import Data
from quayline.cli.output import (
    STANDARD_INPUT,
    AsJson,
    opened,
    print_json,
    printable,
    remark,
    unreadable,
)
from quayline.errors import InvalidError, ParseError, QuaylineError, UnavailableError
from quayline.limits import MIB

if TYPE_CHECKING:
    from quayline.formats.hl7 import Hl7

app = typer.Typer()

_PROGRESS_EVERY = 1000


@app.command()
def send(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="HL7 files, or - for standard input. A batch is split."
        ),
    ],
    host: Annotated[str, typer.Option(help="The listener's address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65_535, help="The listener's port.")] = 6661,
    timeout: Annotated[float, typer.Option(help="Seconds to wait for each ACK.")] = 30,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Send HL7 messages over MLLP, waiting for each ACK. Exits with 1 if any is rejected."""
    for file in files:  # first, so that correcting a name does not mean sending others twice
        if file != STANDARD_INPUT and (file.is_dir() or not file.exists()):
            cause = "this is a folder" if file.is_dir() else "there is no such file"
            raise InvalidError(cause, place=str(file), remedy="nothing was sent")
    accepted, rejections = asyncio.run(_send_all(files, host, port, timeout))
    if as_json:
        print_json({"accepted": accepted, "rejected": len(rejections), "rejections": rejections})
    else:
        print(*rejections, f"{accepted:,} accepted, {len(rejections):,} rejected", sep="\n")
    if rejections:
        raise typer.Exit(1)


async def _send_all(
    files: list[Path], host: str, port: int, timeout: float
) -> tuple[int, list[str]]:
    from quayline.connectors.base import Delivered, Outgoing, Rejected, Result, Transient
    from quayline.connectors.mllp import MLLP, MllpDestinationSettings
    from quayline.formats.hl7 import Hl7

    settings = MllpDestinationSettings(type="mllp", host=host, port=port, timeout_seconds=timeout)
    sender, hl7 = settings.sender(MLLP), Hl7()
    accepted, rejections = 0, []
    try:
        for number, (place, body) in enumerate(_messages(files, hl7), 1):
            result: Result = await sender.send(Outgoing(body, hl7, number, resolve=str))
            match result:
                case Delivered():
                    accepted += 1
                case Rejected(response):
                    said = response.decode(errors="replace").partition("MSA")
                    rejections.append(f"{place}: {printable(''.join(said[1:]).strip())}")
                case Transient(cause):
                    so_far = f" (accepted before it: {accepted:,})" if accepted else ""
                    remedy = f"check that a channel listens on {host}:{port}{so_far}"
                    raise UnavailableError(cause, place=place, remedy=remedy)
            if number % _PROGRESS_EVERY == 0:
                remark(f"{number:,} sent")
    finally:
        await sender.close()
    return accepted, rejections


def _messages(files: list[Path], hl7: "Hl7") -> Iterator[tuple[str, bytes]]:
    for file in files:
        try:
            with opened(file) as stream:
                for number, member in enumerate(hl7.split(iter(partial(stream.read, MIB), b"")), 1):
                    yield f"{file}, message {number}", _for_the_wire(member, hl7)
        except OSError as error:
            raise unreadable(file, error) from None
        except QuaylineError as error:
            raise error.within(str(file)) from None


def _for_the_wire(member: bytes, hl7: "Hl7") -> bytes:
    """With CR endings. What does not parse goes as it is, which is a fair test of a channel."""
    try:
        return hl7.parse(member).to_bytes()
    except ParseError:
        return member.strip(b"\x0b\x1c\r\n")
