"""Tests the folder of a source, an archive or a destination, without moving a message."""

import errno
import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from quayline.connections.base import Stage, away
from quayline.connectors.base import Services
from quayline.connectors.files.base import HIDDEN, describe, missing
from quayline.connectors.files.paths import TaggedPath, may_be_file
from quayline.connectors.files.poller import folder_and_pattern
from quayline.connectors.files.session import OpenSystem, Session, Visit
from quayline.connectors.files.steps import Files
from quayline.connectors.files.writer import fixed_folder
from quayline.expressions.tags import Resolve

if TYPE_CHECKING:
    from quayline.connectors.files.settings import FolderDestination, FolderSource


@dataclass(frozen=True, repr=False)
class Probe:
    shown_path: str
    """With its tags filled in, but for passwords."""
    _seconds: float
    _system: OpenSystem
    _find_folder: Callable[[Files], str]
    _makes_claims: bool = False

    async def test(self, *, write: bool) -> None:
        session = Session(self._seconds, self._system)
        try:
            await session.run(partial(self._test, write))
        finally:
            session.close()

    def _test(self, write: bool, visit: Visit) -> None:
        files = visit.files
        with _failing_at("folder", "cannot open the folder"):
            folder = self._find_folder(files)
            if not files.is_folder(folder):
                raise missing()
        if write:
            path = posixpath.join(folder, f"{HIDDEN}{os.urandom(8).hex()}.test")
            with _failing_at("write", "cannot write a file in the folder"):
                files.write(path, [b"A connection test wrote this file.\n"])
            with _failing_at("write", "the test file was written, but cannot be deleted"):
                files.remove(path)
            if self._makes_claims:
                with _failing_at("write", "cannot make the hidden folder in which files are read"):
                    files.make_folder(path)
                    files.remove_folder(path)


async def of_source(settings: "FolderSource", services: Services) -> Probe:
    path, resolve = await _resolved(settings.tagged(settings.path), services)

    def find(files: Files) -> str:
        folder = folder_and_pattern(files, path.filled(resolve))[0]
        files.entries(folder, lambda _: False)
        return folder

    system = partial(settings.file_system, services.data_folder)
    claims = settings.after != "leave"
    return Probe(path.shown(resolve), settings.timeout_seconds, system, find, claims)


async def of_archive(settings: "FolderSource", services: Services) -> Probe:
    """A folder that is made at need is judged by the one that it would be made in."""
    own = settings.archive.path if settings.archive else settings.path
    path, resolve = await _resolved(settings.tagged(own), services)
    filled, shown = path.filled(resolve), path.shown(resolve)

    def find(files: Files) -> str:
        if settings.archive:
            return _deepest(files, filled, path.folder if path.tags else filled)
        source = folder_and_pattern(files, filled)[0]
        return _deepest(files, posixpath.join(source, "archive"), source)

    if not settings.archive:
        ends_in_name = may_be_file(shown) or shown.endswith(("*", "?", "]"))
        shown = posixpath.join(posixpath.dirname(shown) if ends_in_name else shown, "archive")
    system = partial(settings.archive_system, services.data_folder)
    return Probe(shown, settings.timeout_seconds, system, find)


async def of_destination(settings: "FolderDestination", services: Services) -> Probe:
    path, resolve = await _resolved(settings.tagged(settings.path), services)

    def find(files: Files) -> str:
        fixed, takes_name = fixed_folder(files, path)
        below = posixpath.dirname(path.below(resolve)) if takes_name else ""
        return _deepest(files, posixpath.join(fixed, below), fixed)

    system = partial(settings.file_system, services.data_folder)
    return Probe(path.shown(resolve), settings.timeout_seconds, system, find)


async def _resolved(path: TaggedPath, services: Services) -> tuple[TaggedPath, Resolve]:
    return path.lenient(), await services.resolver(path.tags)


def _deepest(files: Files, wanted: str, fixed: str) -> str:
    folder, fixed = files.locate(wanted), files.locate(fixed)
    while len(folder) > len(fixed) and not files.is_folder(folder):
        folder = posixpath.dirname(folder)
    return folder or fixed


@contextmanager
def _failing_at(stage: Stage, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if stage == "folder" and error.errno in (errno.ENOENT, errno.ENOTDIR):
            raise away(stage, "the folder does not exist", "make it, or mend the path") from None
        remedy = "check the account's rights to the folder, and that its disk has room"
        raise away(stage, f"{what}: {describe(error)}", remedy) from None
