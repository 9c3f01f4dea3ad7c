"""The local file system: nothing is overwritten, and nothing is half there."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from quayline import system
from quayline.connectors.files.base import HIDDEN, PIECE, FileSystem, Version, Wanted, Write
from quayline.errors import UnavailableError
from quayline.file_paths import outside

# Paths stay text here: for a small file, making a Path costs as much as the system call.
# ruff: noqa: PTH102, PTH104, PTH105, PTH106, PTH108, PTH116, PTH123

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)


class LocalFiles(FileSystem):
    def __init__(self, data_folder: Path) -> None:
        self._data_folder = data_folder
        self._lingering: list[str] = []

    def locate(self, path: str) -> str:
        return str(outside(self._data_folder, path))

    def is_folder(self, path: str) -> bool:
        try:
            return stat.S_ISDIR(os.stat(path).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def entries(self, folder: str, wanted: Wanted) -> Iterator[dict[str, Version]]:
        with os.scandir(folder) as entries:
            while some := list(islice(entries, 500)):
                page = {}
                for entry in some:
                    if wanted(entry.name) and entry.is_file(follow_symlinks=False):
                        with suppress(FileNotFoundError):
                            status = entry.stat(follow_symlinks=False)
                            page[entry.name] = Version(status.st_mtime_ns, status.st_size)
                yield page

    def read(self, path: str, size: int) -> Iterator[bytes]:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            while piece := os.read(descriptor, min(size + 1, PIECE)):
                yield piece
                if len(piece) == size < PIECE:  # more was asked for, so that was the end
                    return
        finally:
            os.close(descriptor)

    @contextmanager
    def create(self, path: str) -> Iterator[Write]:
        with suppress(FileNotFoundError):
            os.unlink(path)  # after a crash it may be a second name of a finished file
        with open(path, "xb") as file:
            yield file.write
            sync(file)

    def rename(self, old: str, new: str) -> None:
        _add_name(old, new)
        self._lingering.append(old)

    def replace(self, old: str, new: str) -> None:
        os.replace(old, new)

    def remove(self, path: str) -> None:
        os.unlink(path)

    def make_folder(self, path: str) -> None:
        os.mkdir(path)

    def remove_folder(self, path: str) -> None:
        os.rmdir(path)

    def sync(self, folder: str) -> None:
        """An old name goes only once the new one is safe."""
        lingering, self._lingering = self._lingering, []
        system.sync_folder(Path(folder))
        for path in lingering:
            with suppress(FileNotFoundError):
                os.unlink(path)


def _add_name(old: str | Path, new: str | Path) -> None:
    try:
        os.link(old, new, follow_symlinks=False)  # unlike a rename, it fails if the name is taken
    except FileExistsError:
        # They are the same if a crash came between the link and the unlink.
        if not os.path.samestat(os.lstat(old), os.lstat(new)):
            raise
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        if os.path.lexists(new):
            raise FileExistsError(errno.EEXIST, "the name is taken") from None
        os.rename(old, new)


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


def write_whole(target: Path, data: bytes, *, overwrite: bool) -> None:
    partial = target.parent / f"{HIDDEN}{os.urandom(8).hex()}.part"
    try:
        with partial.open("xb") as file:
            file.write(data)
            sync(file)
        (os.replace if overwrite else _add_name)(partial, target)
        system.sync_folder(target.parent)
    finally:
        partial.unlink(missing_ok=True)
