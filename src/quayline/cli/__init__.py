"""The `quayline` command."""

import sys
from typing import Annotated

import typer

from quayline.cli import (
    accounts,
    administration,
    alerts,
    backups,
    channels,
    connection_tests,
    files,
    generating,
    hub,
    hub_link,
    logs,
    messages,
    nodes,
    objects,
    replaying,
    samples,
    scripts,
    sending,
    serving,
    variables,
    verifying,
)
from quayline.cli.engines import Data, Url
from quayline.errors import QuaylineError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and so messages
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    serving,
    files,
    verifying,
    objects,
    channels,
    messages,
    connection_tests,
    logs,
    alerts,
    variables,
    samples,
    generating,
    replaying,
    sending,
    nodes,
    scripts,
    accounts,
    administration,
    backups,
    hub,
    hub_link,
):
    app.add_typer(module.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"quayline {version('quayline')}")
        raise typer.Exit


@app.callback()
def quayline(
    data: Data = None,
    url: Url = None,
    show_version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Quayline, a healthcare interface engine.

    Try "quayline demo" first. Then start your own with "quayline serve", and give it a channel
    with "quayline apply FILE --deploy".
    """


def main() -> None:
    try:
        app()
    except QuaylineError as error:
        print(f"error: {error.describe(with_data=True)}", file=sys.stderr)
        sys.exit(1)
