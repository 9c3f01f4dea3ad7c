"""`verify`: checks the samples in YAML files against their expectations."""

import asyncio
import gc
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from quayline.cli.files import files_in
from quayline.cli.output import AsJson, print_json, printable, read_file, remark, unreadable

app = typer.Typer()


@app.command()
def verify(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="YAML files, or folders of them.")
    ],
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if any channel is untested.")
    ] = False,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A limit of your engine, such as scriptSeconds=5."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check samples against their expectations. It runs every branch, and needs no engine.

    Nothing is called or sent. It exits with 1 if an expectation fails, or if there is none at all.
    """
    gc.disable()  # it loads classes, schemas and reports, among which there is no garbage to find
    from quayline.runtime.verifying_files import verify_files

    files = {str(file): read_file(file) for path in paths for file in files_in(path)}
    limits = dict(each.removeprefix("limits.").partition("=")[::2] for each in limit or ())
    reports = asyncio.run(verify_files(files, limits))
    gc.freeze()  # or Python would search once more as it exits
    if junit:
        from quayline.proof.junit import junit_xml

        try:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(junit_xml(reports, strict=strict))
        except OSError as error:
            raise unreadable(junit, error) from None
    conclude(reports, as_json=as_json, strict=strict)


def conclude(reports: list[Any], *, as_json: bool, strict: bool = False) -> None:
    statuses = [each["status"] for each in reports]
    if as_json:
        print_json({"channels": reports})
    else:
        _print(reports)
        if len(reports) > 1:
            counts = (f"{statuses.count(each)} {each}" for each in dict.fromkeys(statuses))
            print(f"\n{len(reports)} channels: {', '.join(counts)}")
    if not (is_tested := {"passed", "failed"} & {*statuses}):
        remark("Nothing was tested. Give a channel's samples an expect.")
    if not is_tested or "failed" in statuses or (strict and "untested" in statuses):
        raise typer.Exit(1)


def _print(reports: Iterable[Any]) -> None:
    from quayline.proof.wording import report_lines

    for report in reports:
        print(*map(printable, report_lines(report)), sep="\n")
