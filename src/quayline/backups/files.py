"""Writes the files of a backup or of a restored folder: privately, and so that they last."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from quayline import system
from quayline.errors import QuaylineError, UnavailableError
from quayline.limits import MIB
from quayline.storage.folder import create_privately

SPARE_BYTES = 16 * MIB


def place_for(folder: Path, name: Path) -> Path:
    for parent in reversed(name.parents):
        (folder / parent).mkdir(mode=0o700, exist_ok=True)
    return folder / name


def copy(source: Path, target: Path) -> Iterator[int]:
    """Yields the bytes copied so far."""
    create_privately(target)
    with source.open("rb") as reading, target.open("wb") as writing:
        while chunk := reading.read(4 * MIB):
            writing.write(chunk)
            yield writing.tell()


def sync(path: Path) -> None:
    with path.open("rb") as file:
        system.sync_file(file.fileno())


def sync_all(folder: Path) -> None:
    for path in [*folder.rglob("*"), folder]:
        (system.sync_folder if path.is_dir() else sync)(path)


def require_room(folder: Path, size: int) -> None:
    """Filling the disk could stop an engine that shares it."""
    if (free := shutil.disk_usage(folder).free) < size + SPARE_BYTES:
        cause = f"{(size + SPARE_BYTES) // MIB:,} MiB are needed, and {free // MIB:,} are free"
        raise UnavailableError(cause, place=str(folder), remedy="make room, or use another disk")


@contextmanager
def explaining(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise QuaylineError(system.describe(error), place=str(error.filename or place)) from None
    except apsw.Error as error:
        raise QuaylineError(f"a database cannot be copied: {error}", place=str(place)) from None
