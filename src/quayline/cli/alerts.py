"""`alert`."""

from typing import Annotated

import typer

from quayline.cli.engines import Data, Url, call
from quayline.cli.output import AsJson, print_json, print_table

app = typer.Typer()
alert = typer.Typer(no_args_is_help=True, help="See the current alerts, and try their recipients.")
app.add_typer(alert, name="alert")


def print_alerts(alerts: list[dict[str, str]]) -> None:
    rows = ((each["condition"], each["since"], each["text"]) for each in alerts)
    print_table(("alert", "since", "what is wrong"), rows)


@alert.command("list")
def list_alerts(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List what is wrong now, oldest first."""
    alerts = call("get_status", limit=1)["alerts"]
    if as_json:
        print_json(alerts)
    elif alerts:
        print_alerts(alerts)
    else:
        print("There are no alerts.")


@alert.command("test")
def send_test(
    alert_id: Annotated[str, typer.Argument(metavar="ID", help="The alert's id.")],
    data: Data = None,
    url: Url = None,
) -> None:
    """Send a test notice to each recipient. Exits with 1 if any cannot be sent."""
    attempts = call("test_alert", alertId=alert_id)["attempts"]
    for each in attempts:
        print(f"{each['recipient']}: {each.get('fault', 'sent')}")
    if any("fault" in each for each in attempts):
        raise typer.Exit(1)
