"""`settings` and `audit`."""

import json
from typing import Annotated, Any

import typer

from quayline.cli.engines import Data, Url, call, listed
from quayline.cli.output import AsJson, print_json, print_table, remark

app = typer.Typer()
settings = typer.Typer(no_args_is_help=True, help="See and change the engine's settings.")
audit = typer.Typer(no_args_is_help=True, help="Read and check the audit log.")
app.add_typer(settings, name="settings")
app.add_typer(audit, name="audit")

_SWITCH = "mcp.returnMessageContent"
_SWITCH_WARNING = """\
Patient data can now leave through MCP. That is fit only if everyone who uses MCP may see the
messages, and your organisation approves where their clients and AI providers keep conversations."""
_AUDIT_COLUMNS = ("number", "time", "type", "user", "via", "tool", "outcome")


@settings.command("set")
def set_setting(
    key: Annotated[str, typer.Argument(help='As "quayline settings list" shows it.')],
    value: Annotated[str, typer.Argument(help="A number, true or false, or text.")],
    data: Data = None,
    url: Url = None,
) -> None:
    """Change a setting. It holds at once."""
    now = call("set_setting", key=key, value=value)["settings"][key]
    print(f"{key}: {json.dumps(now)}")
    if key == _SWITCH and now:
        remark(_SWITCH_WARNING)


@settings.command("list")
def list_settings(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List every setting's value."""
    values = call("list_settings")["settings"]
    if as_json:
        print_json(values)
    else:
        print_table(("setting", "value"), ((key, json.dumps(each)) for key, each in values.items()))


@audit.command("list")
def list_audit(
    patient: Annotated[
        str | None, typer.Option(metavar="ID", help="Who saw this patient's data.")
    ] = None,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """List the audit log, oldest first."""
    entries = list(listed("list_audit", "entries", patient=patient))
    if as_json:
        print_json(entries)
    else:
        print_table((*_AUDIT_COLUMNS, "about"), map(_audit_row, entries))


def _audit_row(entry: dict[str, Any]) -> list[object]:
    left_out = (
        *_AUDIT_COLUMNS,
        "token",
        "patients",
        *(["client"] if entry.get("via") == "cli" else []),
    )
    about = (f"{key}={value}" for key, value in entry.items() if key not in left_out)
    return [*(str(entry.get(key, "")) for key in _AUDIT_COLUMNS), " ".join(about)]


@audit.command()
def verify(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """Check that no entry was changed or removed. Exits with 1 if one was."""
    verdict = call("verify_audit")
    if as_json:
        print_json(verdict)
    elif verdict["problems"]:
        print("The audit log was tampered with:", *verdict["problems"], sep="\n  ")
    else:
        print(f"The audit log is intact. Entries: {verdict['entries']:,}.")
    if verdict["problems"]:
        raise typer.Exit(1)
