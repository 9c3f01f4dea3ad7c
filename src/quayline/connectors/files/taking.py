"""Claims files, stores their messages and puts them away, in groups that share their syncs."""

import asyncio
import errno
import posixpath
import time
from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from quayline.connectors.base import Lot
from quayline.connectors.files.archiving import Archiver
from quayline.connectors.files.base import Version, describe
from quayline.connectors.files.bookmarks import READ, UNREADABLE, Bookmarks, Progress
from quayline.connectors.files.paths import inside, printable
from quayline.connectors.files.session import Visit
from quayline.connectors.files.sightings import Sightings
from quayline.content import WITHHELD
from quayline.errors import QuaylineError, UnavailableError
from quayline.expressions.escaping import for_file_name
from quayline.limits import MIB

File = tuple[str, Version]

_MESSAGES_PER_COMMIT, _BYTES_PER_COMMIT = 500, 4 * MIB
_FILES_PER_GROUP, _BYTES_PER_GROUP = 500, 16 * MIB
_SECONDS_TO_CLAIM = 0.5
"""So that a group from a distant server is soon done, and a stop need not wait long."""


@dataclass(frozen=True, repr=False)
class Folder:
    """As one look found it."""

    path: str
    claims: str
    """This reader's own hidden folder. Of several that move a file into theirs, one succeeds."""
    passwords: list[str]
    """Those that the path's tags gave."""
    sightings: Sightings
    claimed: dict[str, Version]
    ready: list[File]

    def metadata(self, name: str) -> dict[str, str]:
        name = self._shown(name)
        stem, extension = posixpath.splitext(name)
        return {
            "FILE_NAME": name,
            "FILE_NAME_WITHOUT_EXT": stem,
            "FILE_EXT": extension.removeprefix("."),
            "FILE_DIRECTORY": self._shown_path,
        }

    @cached_property
    def _shown_path(self) -> str:
        return self._shown(self.path)

    def _shown(self, text: str) -> str:
        for password in filter(None, self.passwords):
            for spelling in (password, for_file_name(password, "/"), for_file_name(password, "x")):
                text = text.replace(spelling, WITHHELD)
        return printable(text)


class Taker:
    def __init__(
        self,
        visit: Visit,
        bookmarks: Bookmarks,
        folder: Folder,
        archiver: Archiver,
        stopping: asyncio.Event,
    ) -> None:
        self.fault: str | None = None
        self._visit = visit
        self._files = visit.files
        self._bookmarks = bookmarks
        self._folder = folder
        self._archiver = archiver
        self._stopping = stopping
        self._held: set[str] = set()
        """The names, in lower case, that stay among the claims for now."""
        self._lots: list[Lot] = []
        self._count = self._size = 0
        """Of the messages that are read and not stored."""

    def take(self, *, in_place: bool) -> None:
        folder, waiting = self._folder, deque(self._folder.ready)
        self._finish(folder.claimed)
        self._commit()  # before a claim, or a new file that looks the same would pass for read
        if in_place:
            self._read_all(folder.path, folder.ready)
        elif waiting:
            self._files.make_folder(folder.claims, below=folder.path)
            while waiting and not self._stopping.is_set():
                self._claim_some(waiting)
                # Their versions now: a file that was rewritten since the look has to settle again.
                self._finish(self._files.entries(folder.claims, self._is_new))
            self._commit()  # no name comes twice in one look, so groups need not wait for this
        if not self._held and (folder.claimed or not in_place):
            with suppress(OSError):
                self._files.remove_folder(folder.claims)

    def _is_new(self, name: str) -> bool:
        return name.lower() not in self._held

    def _claim_some(self, waiting: deque[File]) -> None:
        folder, deadline = self._folder, time.monotonic() + _SECONDS_TO_CLAIM
        count = size = 0
        while waiting and count < _FILES_PER_GROUP and size < _BYTES_PER_GROUP:
            name, version = waiting.popleft()
            count, size = count + 1, size + version.size
            try:
                if self._is_new(name):  # else its namesake is in the way
                    self._files.replace(inside(folder.path, name), f"{folder.claims}/{name}")
            except OSError as error:
                if error.errno != errno.ENOENT:  # else another reader has it
                    self._note(error)
            if time.monotonic() > deadline:
                break
        self._files.sync(folder.claims)

    def _finish(self, claimed: dict[str, Version]) -> None:
        claims, files = self._folder.claims, self._folder.sightings.ready(claimed)
        self._read_all(claims, files)
        progress = {
            file: self._bookmarks.progress(f"{claims}/{file[0]}", file[1]) for file in files
        }
        gone = set[str]()
        for outcome in (READ, UNREADABLE):
            if some := [file for file in files if progress[file] == outcome]:
                gone |= self._archiver.put_away(claims, some, readable=outcome == READ)
        if gone:
            self._lots.append(Bookmarks.forgetting(f"{claims}/{name}" for name in gone))
        self._held |= {name.lower() for name in claimed.keys() - gone}

    def _read_all(self, folder: str, files: list[File]) -> None:
        for name, version in files:
            try:
                if not self._read(inside(folder, name), version, self._folder.metadata(name)):
                    break
            except OSError as error:
                self._note(error)
        self._commit()

    def _read(self, path: str, version: Version, metadata: dict[str, str]) -> bool:
        """Adds the messages that are not stored yet. False if a stop came first."""
        stored, inbox = self._bookmarks.progress(path, version), self._bookmarks.inbox
        if not isinstance(stored, int):
            return True
        some: list[bytes] = []

        def add(progress: Progress) -> None:
            self._lots.append(Lot(some.copy(), metadata, Bookmarks.mark(path, version, progress)))
            some.clear()

        try:
            with closing(self._files.read(path, version.size)) as chunks:
                for member in islice(inbox.split(chunks), stored, None):
                    if self._count >= _MESSAGES_PER_COMMIT or self._size >= _BYTES_PER_COMMIT:
                        add(stored)
                        self._commit()
                        if self._stopping.is_set():
                            return False
                    some.append(member)
                    stored, self._count = stored + 1, self._count + 1
                    self._size += len(member)
        except UnavailableError:
            raise
        except QuaylineError as error:
            add(stored)
            self._commit()
            unread = error.within(f"message {stored + 1}")
            self._visit.wait_for(lambda: inbox.store_error(unread, metadata))
            add(UNREADABLE)
        else:
            add(READ)
        return True

    def _commit(self) -> None:
        lots, self._lots, self._count, self._size = self._lots, [], 0, 0
        if lots:
            self._bookmarks.store(self._visit, lots)

    def _note(self, error: OSError) -> None:
        self.fault = f"cannot take a file: {describe(error)}"
