"""Prints results: as JSON for programs, and as tables for people."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from quayline import system
from quayline.errors import InvalidError

STANDARD_INPUT = Path("-")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Override = Annotated[
    bool, typer.Option("--override", help="Go on though expectations fail. This is audited.")
]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Nothing is cut or wrapped, so that an id can be copied and a line can be searched for."""
    lines = [[each.upper() for each in headings], *([*map(printable, row)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def printable(value: object) -> str:
    """Text that others wrote must not drive the terminal."""
    text = f"{value:,}" if type(value) is int else "" if value is None else str(value)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else " " for each in text)


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def unreadable(path: Path, error: OSError) -> InvalidError:
    return InvalidError(system.describe(error), place=str(path))


def opened(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb")


def read_file(path: Path) -> bytes:
    try:
        with opened(path) as stream:
            return stream.read()
    except OSError as error:
        raise unreadable(path, error) from None
