"""Reads and writes files for scripts, inside the folders that an administrator has listed."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quayline import system
from quayline.connections.base import AwayError
from quayline.connectors.files import local
from quayline.errors import InvalidError
from quayline.file_paths import outside
from quayline.runtime.resources import Environment

_OUTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.ESTALE, errno.EMFILE)


def read_file(environment: Environment, path: str) -> bytes:
    with _explained():
        file = _allowed(environment, path)
        environment.limits.check_size(_size_of(file))
        return file.read_bytes()


def write_file(environment: Environment, path: str, data: bytes, mode: str) -> None:
    with _explained():
        file = _allowed(environment, path)
        if file.exists():
            _size_of(file)
        local.make_folder(file.parent)
        if mode != "append":
            local.write_whole(file, data, overwrite=mode == "replace")
            return
        with file.open("ab") as stream:
            stream.write(data)
            local.sync(stream)
        system.sync_folder(file.parent)


def _allowed(environment: Environment, path: str) -> Path:
    real = outside(environment.folder.path, path).resolve()
    # With .. a value from a message could still reach a neighbour inside the same listed folder.
    for folder in () if ".." in Path(path).parts else environment.script_folders:
        if Path(os.path.realpath(folder)) in real.parents:
            if not Path(folder).is_dir():
                raise AwayError("a folder of the setting scripts.folders is missing")
            return real
    remedy = "give a full path without .., and have its folder added to the setting scripts.folders"
    raise InvalidError("scripts may not use this path", remedy=remedy, data=path)


def _size_of(file: Path) -> int:
    """A pipe or a device could block for ever."""
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InvalidError("this is not a plain file", data=str(file))
    return status.st_size


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = AwayError if error.errno in _OUTAGES else InvalidError
        raise kind(f"a script cannot use its file: {system.describe(error)}") from None
