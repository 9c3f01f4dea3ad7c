"""`variable`: values that belong to this engine, and tables from CSV."""

import base64
import sys
from pathlib import Path
from typing import Annotated

import typer

from quayline.cli.engines import Data, Url, call
from quayline.cli.output import Override, read_file

app = typer.Typer()
variable = typer.Typer(no_args_is_help=True, help="Set a variable, or import a table.")
app.add_typer(variable, name="variable")

Id = Annotated[str, typer.Argument(metavar="ID", help="The variable's id.")]
Zone = Annotated[str | None, typer.Option(help="The zone, if not default.")]


@variable.command("set")
def set_text(
    name: Id,
    value: Annotated[str, typer.Argument(help="The text.")],
    zone: Zone = None,
    override: Override = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Set a text variable. A new one is local: export and apply leave its value alone."""
    call("set_variable", id=name, value=value, zone=zone, override=override)
    print(f"variable {name}: set")


@variable.command("password")
def set_password(name: Id, zone: Zone = None, data: Data = None, url: Url = None) -> None:
    """Set a password variable, from a prompt or from standard input."""
    typed = typer.prompt("Password", hide_input=True) if sys.stdin.isatty() else sys.stdin.read()
    call("set_variable", id=name, value=typed.rstrip("\r\n"), zone=zone, password=True)
    print(f"variable {name}: set")


@variable.command("import")
def import_table(
    name: Id,
    file: Annotated[Path, typer.Argument(help="CSV whose first row names the columns.")],
    encoding: Annotated[str | None, typer.Option(help="Its character set, if not UTF-8.")] = None,
    separator: Annotated[str | None, typer.Option(help="Else the file's own.")] = None,
    skip_lines: Annotated[int | None, typer.Option(help="Lines above the header.")] = None,
    zone: Zone = None,
    override: Override = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Fill a table variable from a CSV file. That replaces its rows, or makes the variable."""
    options = {"encoding": encoding, "separator": separator, "skipLines": skip_lines}
    content = base64.b64encode(read_file(file)).decode()
    call(
        "import_table",
        id=name,
        content=content,
        formatOptions=options,
        zone=zone,
        override=override,
    )
    print(f"variable {name}: imported")
