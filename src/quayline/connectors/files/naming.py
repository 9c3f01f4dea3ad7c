"""Gives a finished file a name that no other has."""

import errno
import hashlib
import posixpath
from collections.abc import Callable, Iterable, Iterator

from quayline.connectors.files.steps import Files

_LONGEST_MARKED_NAME = 200


class Fingerprint:
    """Of the bytes that pass through it."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._size = 0

    def of(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._hash.update(chunk)
            self._size += len(chunk)
            yield chunk

    def is_in(self, files: Files, path: str) -> bool:
        theirs = hashlib.sha256()
        try:
            for chunk in files.read(path, self._size):
                theirs.update(chunk)
        except OSError:
            return False
        return theirs.digest() == self._hash.digest()


def other_names(wanted: str, mark: object) -> Iterator[str]:
    """The wanted path, then the same with a mark before its extension."""
    yield wanted
    folder, name = posixpath.split(wanted)
    stem, extension = posixpath.splitext(name)
    while stem and len((stem + extension).encode(errors="replace")) > _LONGEST_MARKED_NAME:
        stem = stem[:-1]
    for attempt in range(1, 10_000):
        again = f"-{attempt}" if attempt > 1 else ""
        yield posixpath.join(folder, f"{stem}-{mark}{again}{extension}")


def rename_to_free_name(
    files: Files, path: str, names: Iterator[str], is_repeat: Callable[[str], bool] | None = None
) -> None:
    """If `is_repeat` knows the file that has a name for this very one, the new copy is dropped."""
    for name in names:
        try:
            files.rename(path, name)
            return
        except OSError as error:
            if error.errno != errno.EEXIST:
                raise
        if is_repeat and is_repeat(name):
            files.remove(path)
            return
    raise FileExistsError(errno.EEXIST, "no name is free")
