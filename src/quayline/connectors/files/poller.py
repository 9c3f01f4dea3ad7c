"""The file source: looks at its folder, and has each finished file taken exactly once."""

import asyncio
import posixpath
import re
import time
from contextlib import suppress
from fnmatch import translate
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from quayline.connections.base import AwayError
from quayline.connectors.base import Inbox
from quayline.connectors.files.archiving import Archiver
from quayline.connectors.files.base import HIDDEN, SIGN_IN_REFUSED, Wanted, describe
from quayline.connectors.files.bookmarks import Bookmarks
from quayline.connectors.files.paths import TaggedPath, inside, is_pattern, may_be_file
from quayline.connectors.files.session import Session, Visit
from quayline.connectors.files.sightings import Sightings
from quayline.connectors.files.steps import Files
from quayline.connectors.files.taking import Folder, Taker
from quayline.connectors.polling import Polling
from quayline.errors import InvalidError, UnavailableError
from quayline.expressions.tags import Resolve

if TYPE_CHECKING:
    from quayline.connectors.files.settings import FolderSource

_UNFINISHED = (".part", ".partial", ".tmp", ".filepart", ".crdownload")
_MOST_LOOKS = 3
_SECONDS_AFTER_REFUSAL = 60
"""Trying a wrong password every second gets the account locked, or this machine banned."""


class _Origin(NamedTuple):
    """A source's path, and its tags' values at one time."""

    text: str
    values: dict[str, str]
    """Passwords are not among them."""
    path: TaggedPath
    resolve: Resolve

    @property
    def stored(self) -> list[Any]:
        return [self.text, self.values]


class FilePoller:
    def __init__(self, settings: "FolderSource", inbox: Inbox) -> None:
        self.polling = Polling(settings, inbox, self._poll)
        self.polling.keeps_its_place = True
        self._settings = settings
        self._inbox = inbox
        data_folder = inbox.services.data_folder
        self._session = Session(
            settings.timeout_seconds,
            partial(settings.file_system, data_folder),
            partial(settings.archive_system, data_folder),
        )
        self._sightings: dict[str, Sightings] = {}
        self._bookmarks: Bookmarks | None = None

    async def start(self) -> None:
        await self.polling.start()

    async def stop(self) -> None:
        await self.polling.stop()
        self._session.close()

    async def _poll(self) -> str | None:
        """Where polls are far apart, files settle within one, and need not wait for the next."""
        settings = self._settings
        is_seldom = settings.cron or settings.poll_seconds > settings.settle_seconds
        fault = await self._take_ready()
        for _ in range(_MOST_LOOKS - 1 if is_seldom else 0):
            some_wait = any(each.some_wait for each in self._sightings.values())
            if some_wait and await self._nap(settings.settle_seconds + 0.01):
                fault = await self._take_ready()
        return fault

    async def _take_ready(self) -> str | None:
        bookmarks = self._bookmarks = self._bookmarks or await Bookmarks.load(self._inbox)
        current, earlier = await self._origin(self._settings.path), []
        for stored in bookmarks.origins:
            with suppress(InvalidError):  # its password variable is gone
                earlier += [await self._origin(*stored)] if stored != current.stored else []
        archive = self._settings.archive
        archive_path = await self._origin(archive.path) if archive else None
        try:
            work = partial(self._take_all, bookmarks, [*earlier, current], archive_path)
            return await self._session.run(work)
        except OSError as error:
            raise UnavailableError(f"cannot use the folder: {describe(error)}") from None
        except AwayError as error:
            if error.cause == SIGN_IN_REFUSED or error.stage == "hostKey":
                self._inbox.report(error.cause)
                await self._nap(_SECONDS_AFTER_REFUSAL)
            raise
        except UnavailableError:
            self._bookmarks = None  # the commit may have held although its sync failed
            raise

    async def _nap(self, seconds: float) -> bool:
        """Whether it ended without a stop."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.polling.stopping.wait(), seconds)
        return not self.polling.stopping.is_set()

    async def _origin(self, text: str, stored: dict[str, str] | None = None) -> _Origin:
        path = self._settings.tagged(text)
        tags = [tag for tag in path.tags if tag.is_password or stored is None]
        resolve = await self._inbox.services.resolver(tags)
        values = (stored or {}) | {tag.name: resolve(tag) for tag in tags}
        plain = {tag.name: values[tag.name] for tag in path.tags if not tag.is_password}
        return _Origin(text, plain, path, lambda tag: values[tag.name])

    def _take_all(
        self, bookmarks: Bookmarks, origins: list[_Origin], archive: _Origin | None, visit: Visit
    ) -> str | None:
        """Claims in a folder that the path has moved on from, as at midnight, are finished first.

        One file that cannot be taken is a fault, but stops no other.
        """
        settings, fault = self._settings, None
        seen = self._look_in(origins, bookmarks, visit)
        if busy := [(folder, origin) for folder, origin in seen if folder.claimed or folder.ready]:
            bookmarks.set_origins(visit, [origin.stored for _, origin in busy])
        for folder, _ in busy:
            archive_path = archive.path.filled(archive.resolve) if archive else None
            archiver = Archiver(settings, visit, folder.path, archive_path)
            taker = Taker(visit, bookmarks, folder, archiver, self.polling.stopping)
            taker.take(in_place=settings.after == "leave")
            fault = taker.fault or archiver.fault or fault
        return fault

    def _look_in(
        self, origins: list[_Origin], bookmarks: Bookmarks, visit: Visit
    ) -> list[tuple[Folder, _Origin]]:
        """The last origin is the current one. In the others only claims count."""
        settings, files, started = self._settings, visit.files, time.monotonic()
        places = [folder_and_pattern(files, each.path.filled(each.resolve)) for each in origins]
        latest = {
            path: (each, pattern) for each, (path, pattern) in zip(origins, places, strict=True)
        }
        seen, there = [], list[str]()
        for path, (origin, pattern) in latest.items():
            claims = files.locate(posixpath.join(path, HIDDEN + bookmarks.reader))
            claimed = files.entries(claims) if files.is_folder(claims) else {}
            present = files.entries(path, _matching(pattern)) if origin is origins[-1] else {}
            there += (f"{claims}/{name}" for name in claimed)
            if settings.after == "leave":
                there += (inside(path, name) for name in present)
                present = bookmarks.unfinished(path, present)
            sightings = self._sightings.get(path) or Sightings(
                settings.settle_seconds, by_time=settings.order == "modified"
            )
            sightings.note(started, claimed, present)
            passwords = [origin.resolve(tag) for tag in origin.path.tags if tag.is_password]
            ready = sightings.ready(present)
            seen.append((Folder(path, claims, passwords, sightings, claimed, ready), origin))
        self._sightings = {folder.path: folder.sightings for folder, _ in seen}
        bookmarks.forget_all_but(visit, there)
        return seen


def folder_and_pattern(files: Files, path: str) -> tuple[str, str]:
    if is_pattern(path) or (may_be_file(path) and not files.is_folder(files.locate(path))):
        folder, pattern = posixpath.split(path)
        return files.locate(folder), pattern
    return files.locate(path), "*"


def _matching(pattern: str) -> Wanted:
    matches = re.compile(translate(pattern), re.IGNORECASE).match
    unfinished = () if pattern.lower().endswith(_UNFINISHED) else _UNFINISHED

    def is_wanted(name: str) -> bool:
        is_ignored = name.startswith((".", "~$")) or name.lower().endswith(unfinished)
        return not is_ignored and bool(matches(name))

    return is_wanted
