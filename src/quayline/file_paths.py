"""Keeps the paths that users give away from the engine's own files."""

import os
from pathlib import Path

from quayline.errors import InvalidError


def outside(data_folder: Path, path: Path | str) -> Path:
    """The path made absolute, unless it or a link on its way leads into the engine's own folder."""
    if "\x00" in str(path):
        raise InvalidError("a path cannot hold a NUL character", remedy="remove it")
    absolute = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's own can raise)
    real = Path(os.path.realpath(absolute))
    # Compared as files, not as names: macOS ignores letter case.
    if any(os.path.exists(each) and each.samefile(data_folder) for each in (real, *real.parents)):  # noqa: PTH110
        raise InvalidError("the path is inside the engine's data folder", remedy="choose another")
    return absolute
