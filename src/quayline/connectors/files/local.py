"""Safe steps on the local file system: nothing is overwritten, and nothing is half there."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import IO

from quayline import system
from quayline.errors import UnavailableError

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        system.sync_folder(folder.parent)


def prepare_folder(folder: Path) -> None:
    try:
        make_folder(folder)
    except OSError as error:
        cause = f"cannot make the folder: {system.describe(error)}"
        raise UnavailableError(cause, place="path", remedy="make it, or choose another") from None


def sync(file: IO[bytes]) -> None:
    file.flush()
    system.sync_file(file.fileno())


def write_whole(target: Path, data: bytes, names: Iterable[Path] | None) -> None:
    """Under the first of `names` that is free or, with none, in place of the target."""
    partial = target.parent / f".quayline-{os.urandom(8).hex()}.part"
    try:
        with partial.open("xb") as file:
            file.write(data)
            sync(file)
        if names is None:
            partial.replace(target)
            system.sync_folder(target.parent)
        else:
            rename_to_free_name(partial, names)
    finally:
        partial.unlink(missing_ok=True)


def other_names(wanted: Path, mark: object) -> Iterator[Path]:
    """The wanted name, then the same with a mark before its extension."""
    yield wanted
    for attempt in count(1):
        yield wanted.with_stem(f"{wanted.stem}-{mark}" + (f"-{attempt}" if attempt > 1 else ""))


def rename_to_free_name(file: Path, names: Iterable[Path]) -> Path:
    for name in names:
        try:
            os.link(file, name)  # unlike a rename, this fails if the name is taken
        except FileExistsError:
            if not name.samefile(file):  # else a crash came between the link and the unlink
                continue
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            if os.path.lexists(name):
                continue
            file.rename(name)
        system.sync_folder(name.parent)
        file.unlink(missing_ok=True)
        return name
    raise FileExistsError(errno.EEXIST, "no name is free")


def move_to_free_name(file: Path, folder: Path, mark: object) -> None:
    make_folder(folder)
    names = other_names(folder / file.name, mark)
    if file.stat().st_dev == folder.stat().st_dev:
        rename_to_free_name(file, names)
        return
    partial = folder / f".quayline-{os.urandom(8).hex()}.part"
    try:
        with file.open("rb") as original, partial.open("xb") as duplicate:
            shutil.copyfileobj(original, duplicate)
            sync(duplicate)
        rename_to_free_name(partial, names)
    finally:
        partial.unlink(missing_ok=True)
    file.unlink()
