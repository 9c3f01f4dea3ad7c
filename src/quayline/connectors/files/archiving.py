"""Puts away the files whose messages are stored. An archived copy is never replaced."""

import errno
import posixpath
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from quayline.connectors.files.base import Version, describe
from quayline.connectors.files.naming import Fingerprint, other_names, rename_to_free_name
from quayline.connectors.files.paths import inside
from quayline.connectors.files.session import Visit

if TYPE_CHECKING:
    from quayline.connectors.files.settings import FolderSource


class Archiver:
    def __init__(
        self, settings: "FolderSource", visit: Visit, source: str, archive: str | None
    ) -> None:
        self.fault: str | None = None
        self._settings = settings
        self._visit = visit
        self._source = source
        self._archive = archive or posixpath.join(source, "archive")

    def put_away(
        self, claims: str, files: list[tuple[str, Version]], *, readable: bool
    ) -> set[str]:
        """Gives the names that are gone. An unreadable file holds its rest, so it is kept."""
        here, gone = self._visit.files, set[str]()
        try:
            if readable and self._settings.after == "delete":
                gone = self._remove(claims, [name for name, _ in files])
            elif readable:
                gone = self._move(
                    claims, files, self._archive, self._settings.archive_has_own_account
                )
            else:
                gone = self._move(claims, files, posixpath.join(self._source, "unreadable"), False)
            here.sync(claims)
        except OSError as error:
            self._note(error)
        return gone

    def _move(
        self, claims: str, files: list[tuple[str, Version]], folder: str, has_own_account: bool
    ) -> set[str]:
        here = self._visit.files
        there = self._visit.other_files if has_own_account else here
        folder = there.locate(folder)
        if folder == self._source:
            raise self._settings.archive_is_source()
        there.make_folder(folder)
        moved, copied = set(), []
        for name, version in files:
            try:
                path = f"{claims}/{name}"
                if not has_own_account and self._rename(path, inside(folder, name), version):
                    moved.add(name)
                else:
                    self._copy(path, inside(folder, name), version)
                    copied.append(name)
            except OSError as error:
                self._note(error)
        there.sync(folder)
        return moved | self._remove(claims, copied)

    def _rename(self, path: str, wanted: str, version: Version) -> bool:
        """False if it takes a copy. Servers do not say when that is because of another disk."""
        try:
            rename_to_free_name(self._visit.files, path, _names(wanted, version))
        except OSError as error:
            if error.errno not in (errno.EXDEV, None):
                raise
            return False
        return True

    def _copy(self, path: str, wanted: str, version: Version) -> None:
        here, there = self._visit.files, self._visit.other_files
        folder = posixpath.dirname(wanted)
        partial = inside(folder, f"{posixpath.basename(posixpath.dirname(path))}.part")
        content = Fingerprint()
        there.write(partial, content.of(here.read(path, version.size)))
        # An original that could not be deleted must not be copied again at each poll.
        names = _names(wanted, version)
        rename_to_free_name(there, partial, names, lambda name: content.is_in(there, name))
        there.sync(folder)

    def _remove(self, claims: str, names: Iterable[str]) -> set[str]:
        gone = set()
        for name in names:
            try:
                self._visit.files.remove(f"{claims}/{name}")
                gone.add(name)
            except OSError as error:
                self._note(error)
        return gone

    def _note(self, error: OSError) -> None:
        self.fault = f"cannot put a file away: {describe(error)}"


def _names(wanted: str, version: Version) -> Iterator[str]:
    """The file's own time marks it, so that after a crash the same names come up."""
    yield wanted
    mark = time.strftime("%Y%m%d%H%M%S", time.localtime(version.modified / 1e9))
    yield from islice(other_names(wanted, mark), 1, None)
