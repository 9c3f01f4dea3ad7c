"""`script`: help with writing scripts, with no engine."""

import sys

import typer

app = typer.Typer()
script = typer.Typer(no_args_is_help=True, help="Help with writing scripts. Needs no engine.")
app.add_typer(script, name="script")


@script.command()
def types() -> None:
    """Print the script API as TypeScript declarations.

    Save them beside your scripts as quayline.d.ts, and an editor completes and checks calls.
    """
    from quayline.scripting.wizard.typescript import declarations  # late: it loads the whole API

    sys.stdout.buffer.write(declarations().encode())
