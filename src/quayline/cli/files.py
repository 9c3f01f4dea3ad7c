"""`apply`, `export` and `schema`: objects as YAML files."""

import difflib
import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from quayline.cli.engines import Data, Url, call, listed
from quayline.cli.output import AsJson, Override, print_json, read_file, remark, unreadable
from quayline.errors import InvalidError, ProblemsError, QuaylineError

if TYPE_CHECKING:
    from quayline.documents.yaml_files import Filed

app = typer.Typer()

_SIDES = ("before", "after")


@app.command()
def apply(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="YAML files, or folders of them.")
    ],
    deploy: Annotated[
        bool, typer.Option("--deploy", help="Also deploy and start channels.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check, and show the diff.")
    ] = False,
    override: Override = False,
    as_json: AsJson = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Save the objects in YAML files.

    If any is wrong, all problems are listed and nothing is saved. Saving a channel does not change
    what is running until it is deployed.
    """
    filed = _read_all(files)
    documents = [{"file": name, "document": each.located.document} for name, each in filed.items()]
    try:
        applied = call("apply_documents", documents=documents, dryRun=dry_run, override=override)
    except QuaylineError as error:
        raise QuaylineError(_with_lines(error.describe(with_data=True), filed)) from None
    changes = applied["objects"]
    failures = []
    for change in changes:
        if deploy and not dry_run and change["kind"] == "channel":
            try:
                change["state"] = _make_live(change["id"], override=override)
            except QuaylineError as error:
                failures.append(error.within(f"channel {change['id']} is saved, but not live"))
        if not as_json:
            _describe(change, dry_run=dry_run)
    if as_json:
        print_json([{key: each[key] for key in each if key not in _SIDES} for each in changes])
    if failures:
        raise ProblemsError(failures)


def _make_live(channel_id: str, *, override: bool) -> str:
    control = partial(call, "control_channel", channelId=channel_id)
    state: str = control(action="deploy", override=override)["state"]
    return state if state == "started" else control(action="start")["state"]


def _with_lines(refusal: str, filed: dict[str, "Filed"]) -> str:
    """The engine names a document and a place in it. Only this side knows the line."""

    def located(found: re.Match[str]) -> str:
        return f"{found['indent']}{filed[found['name']].where(found['place'])}, {found['place']}"

    names = "|".join(map(re.escape, filed))
    return re.sub(rf"(?m)^(?P<indent> *)(?P<name>{names}), (?P<place>.+?)(?=: )", located, refusal)


def _read_all(paths: list[Path]) -> dict[str, "Filed"]:
    """By the name that the engine is to call each document."""
    documents, problems = {}, []
    for file in (file for path in paths for file in files_in(path)):
        try:
            found = _documents_in(file)
        except QuaylineError as error:
            problems.append(error)
            continue
        for number, filed in enumerate(found, 1):
            name = f"{file}, document {number}" if len(found) > 1 else str(file)
            documents[name] = filed
    if problems:
        raise ProblemsError(problems)
    return documents


def _documents_in(file: Path) -> list["Filed"]:
    from quayline.documents.yaml_files import Filed, read_located

    data = read_file(file)
    try:
        found = [Filed(str(file), each) for each in read_located(data)]
        for each in found:
            _add_environment(each.located.document)
    except QuaylineError as error:
        raise error.within(str(file)) from None
    if not found:
        raise InvalidError("the file holds no document", place=str(file))
    return found


def _add_environment(document: dict[str, Any]) -> None:
    """Gives each {env: NAME} its value. The engine stores the name, for export."""
    if "'env': " not in repr(document):
        return
    from quayline.documents import KINDS
    from quayline.documents.secrets import secret_leaves

    for leaf in secret_leaves(document) if str(document.get("kind")) in KINDS else ():
        if isinstance(leaf.value, dict) and leaf.value.keys() == {"env"}:
            if not (value := os.environ.get(str(leaf.value["env"]))):
                cause = f"the environment variable {leaf.value['env']} is not set"
                raise InvalidError(cause, place=leaf.place, remedy="set it, and run this again")
            leaf.value["value"] = value


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() in (".yaml", ".yml"))
    files = sorted(file for file in found if "/." not in f"/{file.relative_to(path)}")
    if not files:
        raise InvalidError("the folder holds no YAML file", place=str(path))
    return files


def _describe(change: dict[str, Any], *, dry_run: bool) -> None:
    from quayline.documents.yaml_files import write_document

    would = "would be " if dry_run and change["change"] != "unchanged" else ""
    words = [would + change["change"]]
    if change["samplesChanged"]:
        words.append(f"new or changed samples: {change['samplesChanged']}")
    if "state" in change:
        words.append(f"deployed and {change['state']}")
    print(f"{change['kind']} {change['id']}: {', '.join(words)}")
    for note in change["notes"]:
        remark(f"  {note}")
    if dry_run:
        texts = (write_document(change[side]) if side in change else "" for side in _SIDES)
        before, after = (text.splitlines(keepends=True) for text in texts)
        print(*difflib.unified_diff(before, after, "saved", "file"), sep="", end="")


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")],
    include_content: Annotated[
        bool, typer.Option("--include-content", help="Also write what may be patient data.")
    ] = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Write every object to a YAML file, ready for git.

    What may be patient data is left out and named, unless you ask for it.
    """
    from quayline.documents.yaml_files import write_document

    objects = list(listed("export_documents", "objects", includeContent=include_content))
    if not objects:
        remark("There is nothing to export yet.")
    for exported in objects:
        document = exported["document"]
        file = folder / f"{document['id']}.{document['kind']}.yaml"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if include_content:
                file.touch(mode=0o600)
                file.chmod(0o600)  # an earlier export may have left it open to others
            file.write_text(write_document(document), encoding="utf-8")
        except OSError as error:
            raise unreadable(file, error) from None
        print(file)
        if exported["leftOut"]:
            remark(f"  left out, as it may be patient data: {', '.join(exported['leftOut'])}")


@app.command()
def schema(kind: Annotated[str, typer.Argument(help="A kind of object.")] = "channel") -> None:
    """Print a JSON Schema, for your editor. Needs no engine."""
    from quayline.documents import KINDS, kind_of
    from quayline.validation import json_schema

    print_json(json_schema(KINDS[kind_of({"kind": kind})]))
