"""`object`: what is saved, its history, and deleting it."""

from itertools import islice
from typing import Annotated

import typer

from quayline.cli.engines import Data, Url, call, listed
from quayline.cli.output import AsJson, Override, print_json, print_table, printable, remark

app = typer.Typer()
objects = typer.Typer(no_args_is_help=True, help="List saved objects, go back, or delete one.")
app.add_typer(objects, name="object")

Kind = Annotated[str, typer.Argument(help="channel, connection, variable, function or alert.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="The object's id.")]


@objects.command("list")
def list_objects(as_json: AsJson = False, data: Data = None, url: Url = None) -> None:
    """List every saved object."""
    found, columns = list(listed("list_objects", "objects")), ("kind", "id", "zone", "description")
    if as_json:
        print_json(found)
    else:
        print_table(columns, ([each[key] for key in columns] for each in found))


@objects.command()
def history(
    kind: Kind,
    object_id: Id,
    last: Annotated[int, typer.Option("--last", "-n", min=1, help="How many to show.")] = 10,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Show an object's revisions, with what each changed. The newest is first."""
    revisions = list(islice(listed("list_revisions", "revisions", kind=kind, id=object_id), last))
    if as_json:
        print_json(revisions)
        return
    for each in revisions:
        heading = "{revision}  {savedAt}  {savedBy}, through {via}".format(**each)
        lines = [f"    {printable(line)}" for line in each["diff"].splitlines()]
        print(heading + "  (deployed)" * each["deployed"], *lines, sep="\n")


@objects.command()
def restore(
    kind: Kind,
    object_id: Id,
    revision: Annotated[str, typer.Argument(help='As "quayline object history" shows it.')],
    override: Override = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Save an old revision as a new one. A channel then still has to be deployed."""
    naming = {"kind": kind, "id": object_id}
    current = call("list_revisions", limit=1, **naming)["revisions"][0]["revision"]
    saved = call(
        "restore_revision", restore=revision, revision=current, override=override, **naming
    )
    print(f"{kind} {object_id}: restored, as revision {saved['revision']}")
    for note in saved.get("notes", ()):
        remark(f"  {note}")


@objects.command()
def delete(
    kind: Kind,
    object_id: Id,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Delete an object with its history. A channel's stored messages go too."""
    if not yes:
        count = call("delete_object", kind=kind, id=object_id, dryRun=True)["storedMessages"]
        also = f" and its {count:,} stored messages" if count else ""
        typer.confirm(f"Delete the {kind} {object_id}{also} for good?", abort=True)
    call("delete_object", kind=kind, id=object_id)
    print(f"{kind} {object_id}: deleted")
