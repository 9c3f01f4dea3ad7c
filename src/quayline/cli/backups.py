"""`backup`, `restore` and `move-to-postgresql`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quayline.backups import Report
from quayline.cli.engines import Data, Database, call, local_folder
from quayline.errors import InvalidError
from quayline.limits import MIB

if TYPE_CHECKING:
    from quayline.backups.manifest import Manifest

app = typer.Typer()


@app.command()
def backup(
    target: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder for the backup.")],
    without_key: Annotated[
        bool, typer.Option("--without-key", help="Leave secret.key out, to keep it elsewhere.")
    ] = False,
    wal_limit: Annotated[
        int, typer.Option(min=0, metavar="MIB", help="Give up once this much is written meanwhile.")
    ] = 8192,
    data: Data = None,
) -> None:
    """Copy the engine, while it runs. The copy shows one instant, and holds patient data."""
    from quayline.backups.taking import take_backup

    folder = local_folder()
    if folder.database or folder.database_note.exists():
        remedy = "back that up with pg_dump or your provider's snapshots, and keep the key apart"
        raise InvalidError("this engine's data is in PostgreSQL", remedy=remedy)
    call("record_backup")
    with _progress() as report:
        manifest = take_backup(
            folder, target, with_key=not without_key, wal_limit=wal_limit * MIB, report=report
        )
    print(f"Backed up to {target}: {_described(manifest)}.")
    if manifest.has(folder.key.name):
        print("It holds the engine's key, so whoever can read it can read the saved passwords.")
    else:
        print("It does not hold the engine's key, and cannot be restored without it.")


@app.command()
def restore(
    source: Annotated[Path, typer.Argument(metavar="DIR", help="The backup.")],
    key_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The key, if the backup lacks it.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check that it is whole.")] = False,
    data: Data = None,
) -> None:
    """Fill an empty data folder from a backup. Its channels are left stopped."""
    from quayline.backups.restoring import check_backup, restore_backup
    from quayline.storage.configuration import holds_hub

    folder = local_folder()
    if folder.database and not check:
        remedy = "unset QUAYLINE_DATABASE to restore it, then use quayline move-to-postgresql"
        raise InvalidError("a backup is restored into SQLite files", remedy=remedy)
    with _progress() as report:
        if check:
            manifest = check_backup(source, report)
        else:
            manifest = restore_backup(source, folder, key_file, report)
    if check:
        print(f"The backup is whole: {_described(manifest)}.")
        return
    print(f"Restored to {folder.path}: {_described(manifest)}.")
    if holds_hub(folder):
        print('Run it with "quayline hub" at its old address, and its engines connect again.')
    else:
        print('Its channels are stopped. After "quayline serve", use "quayline channel start ID".')


@app.command()
def move_to_postgresql(database: Database = None, data: Data = None) -> None:
    """Move a stopped engine into PostgreSQL. The database must be empty. The copy is checked."""
    from quayline.backups.moving import move_to_postgres

    folder = local_folder()
    with _progress() as report:
        moved = move_to_postgres(folder, report)
    print(f"Moved to {moved.database}, and compared: {moved.rows:,} rows.")
    print("Start the engine on the same data folder, with that database: quayline serve --database")
    print(f"The .db files in {folder.path} are no longer used. They hold patient data.")


def _described(manifest: "Manifest") -> str:
    return f"{len(manifest.files):,} files, {manifest.size / MIB:,.1f} MiB, as of {manifest.time}"


@contextmanager
def _progress() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    # A suspended backup would keep the engine's WALs growing, and a killed one would not tidy up.
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    columns = (*Progress.get_default_columns(), DownloadColumn(binary_units=True))
    with Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty()) as bars:
        bar_of = cache(bars.add_task)
        yield lambda stage, done, total: bars.update(bar_of(stage), completed=done, total=total)
