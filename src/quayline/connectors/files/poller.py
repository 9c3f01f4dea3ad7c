"""The file source: takes each finished file in a folder exactly once."""

import asyncio
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from annotated_types import Interval, MinLen

from quayline import system
from quayline.connectors.base import Inbox, Seconds, SourceSettings
from quayline.connectors.files import local
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError, QuaylineError, UnavailableError
from quayline.file_paths import outside
from quayline.limits import MIB

log = logging.getLogger(__name__)

Folder = Annotated[str, MinLen(1), Checked("folder")]

_GLOB = re.compile(r"[*?\[]")
_UNFINISHED = (".part", ".partial", ".tmp", ".filepart", ".crdownload")
_MESSAGES_PER_COMMIT = 500


@dataclass(frozen=True, kw_only=True)
class Archive(Declared):
    path: Folder
    """The folder that finished files move to."""


@dataclass(frozen=True, kw_only=True)
class FileSourceSettings(SourceSettings):
    """Reads the files that appear in a folder."""

    EXAMPLE: ClassVar = {"type": "file", "path": "/srv/feeds/in/*.hl7"}

    type: Literal["file"]
    path: Folder
    """A folder, which may end in a pattern such as /in/*.hl7."""
    poll_seconds: Seconds = 1
    """How often to look."""
    settle_seconds: Annotated[float, Interval(ge=0, le=86_400)] = 2
    """How long a file's size and time must stay the same before it counts as finished."""
    order: Literal["modified", "name"] = "modified"
    """Which file is read first."""
    after: Literal["archive", "delete", "leave"] = "archive"
    """What becomes of a file once its messages are stored."""
    archive: Archive | None = None
    """Where files are archived. By default, the folder `archive` inside the source's."""

    def __post_init__(self) -> None:
        if self.archive and Path(self.archive.path) == self.divided()[0]:
            cause = "the archive is the source's own folder, so files would be read again"
            raise InvalidError(cause, remedy="choose another folder")

    def divided(self) -> tuple[Path, str]:
        """The folder, and the pattern that a file's name must match."""
        path = Path(os.path.expanduser(self.path))  # noqa: PTH111 (Path's own can raise)
        looks_like_file = path.suffix and not self.path.endswith("/") and not os.path.isdir(path)  # noqa: PTH112
        return (
            (path.parent, path.name) if _GLOB.search(path.name) or looks_like_file else (path, "*")
        )

    def addresses(self) -> list[str]:
        archived = [f"archives files in {self.archive.path}"] if self.archive else []
        return [f"reads files from {self.path}, to {self.after} them", *archived]

    def prepare(self, data_folder: Path) -> None:
        local.prepare_folder(outside(data_folder, self.divided()[0]))

    def open(self, inbox: Inbox) -> "FilePoller":
        return FilePoller(self, inbox)


class _Version(NamedTuple):
    modified: int
    size: int

    @classmethod
    def of(cls, status: os.stat_result) -> "_Version":
        return cls(status.st_mtime_ns, status.st_size)


@dataclass
class _Sightings:
    """Since when each file has looked the same. By our own clock: a share's may be wrong."""

    since: dict[tuple[str, _Version], float] = field(default_factory=dict)

    def settled(self, files: dict[str, _Version], seconds: float) -> set[str]:
        now = time.monotonic()
        self.since = {file: self.since.get(file, now) for file in files.items()}
        return {name for (name, _), since in self.since.items() if now - since >= seconds}


class FilePoller:
    def __init__(self, settings: FileSourceSettings, inbox: Inbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._folder, self._pattern = settings.divided()
        self._sightings = _Sightings()
        self._bookmarks: dict[str, Any] = {}
        self._stopping = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._poll_until_stopped())

    async def stop(self) -> None:
        self._stopping.set()
        if self._task:
            await self._task

    async def _poll_until_stopped(self) -> None:
        while not self._stopping.is_set():
            try:
                self._inbox.report(await self._poll())
            except OSError as error:
                self._inbox.report(f"cannot read the folder: {system.describe(error)}")
            except QuaylineError as error:
                self._inbox.report(error.cause)
            except Exception:
                log.exception("channel %s failed to poll", self._inbox.channel_id)
                self._inbox.report("polling failed; see the engine's log")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), self._settings.poll_seconds)

    async def _poll(self) -> str | None:
        """Take what is ready. One file that cannot be taken is a fault, but stops no other."""
        if not self._bookmarks:
            self._bookmarks = await self._inbox.bookmarks()
        if "reader" not in self._bookmarks:
            await self._store([], {}, {"reader": os.urandom(6).hex()})
        claims = self._folder / f".quayline-{self._bookmarks['reader']}"
        claimed, present = await asyncio.to_thread(self._look, claims)
        await self._forget_all_but([*claimed, *(self._folder / name for name in present)])
        fault = None
        for file in [*claimed, *self._ready(present)]:
            if self._stopping.is_set():
                break
            try:
                await self._take(file, claims)
            except OSError as error:
                fault = f"cannot take a file: {system.describe(error)}"
        if claimed or present:
            with suppress(OSError):
                claims.rmdir()
        return fault

    def _look(self, claims: Path) -> tuple[list[Path], dict[str, _Version]]:
        outside(self._inbox.services.data_folder, self._folder)
        present = {}
        with os.scandir(self._folder) as entries:
            for entry in entries:
                if self._is_wanted(entry.name) and entry.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        present[entry.name] = _Version.of(entry.stat())
        return (sorted(claims.iterdir()) if claims.is_dir() else []), present

    def _is_wanted(self, name: str) -> bool:
        name, pattern = name.lower(), self._pattern.lower()
        unfinished = name.endswith(_UNFINISHED) and not pattern.endswith(_UNFINISHED)
        return fnmatchcase(name, pattern) and not name.startswith(".") and not unfinished

    def _ready(self, present: dict[str, _Version]) -> Iterator[Path]:
        """Empty files wait too: they are how many programs start to write."""
        settled = self._sightings.settled(present, self._settings.settle_seconds)
        by_time = self._settings.order == "modified"
        for name in sorted(present, key=lambda name: (present[name].modified * by_time, name)):
            file, version = self._folder / name, present[name]
            finished = self._bookmarks.get(_key(file)) == [*version, None]
            if name in settled and version.size and not finished:
                yield file

    async def _take(self, file: Path, claims: Path) -> None:
        leaving = self._settings.after == "leave"
        if file.parent != claims and not leaving:
            if not await asyncio.to_thread(_claim, file, claims):
                return
            file = claims / file.name
        readable = await self._read(file)
        if readable is not None and (file.parent == claims or not leaving):
            await asyncio.to_thread(self._put_away, file, readable=readable)
            await self._store([], {}, {_key(file): None})

    async def _read(self, file: Path) -> bool | None:
        """Store the messages not stored yet. Whether all could be read, or None if told to stop."""
        original = self._folder / _printable(file.name)
        metadata = {
            "FILE_NAME": original.name,
            "FILE_NAME_WITHOUT_EXT": original.stem,
            "FILE_EXT": original.suffix.removeprefix("."),
            "FILE_DIRECTORY": str(self._folder),
        }
        with await asyncio.to_thread(file.open, "rb") as stream:
            version = _Version.of(os.fstat(stream.fileno()))
            *marked, stored = self._bookmarks.get(_key(file), [0])
            if marked != list(version):
                stored = 0
            elif stored is None:
                return True
            chunks = iter(partial(stream.read, MIB), b"")
            members = islice(self._inbox.split(chunks), stored, None)
            while not self._stopping.is_set():
                some, more, error = await asyncio.to_thread(_next_members, members)
                stored += len(some)
                done = not more and not error
                await self._store(
                    some, metadata, {_key(file): [*version, None if done else stored]}
                )
                if error:
                    await self._inbox.store_error(error.within(f"message {stored + 1}"), metadata)
                if error and file.parent == self._folder:  # it is left in place, so skip it now
                    await self._store([], {}, {_key(file): [*version, None]})
                if not more:
                    return done
        return None

    def _put_away(self, file: Path, *, readable: bool) -> None:
        """A file that could not be read whole is the only copy of its rest, so it is kept."""
        settings = self._settings
        if readable and settings.after == "delete":
            file.unlink()
        else:
            archive = settings.archive.path if settings.archive else self._folder / "archive"
            folder = archive if readable else self._folder / "unreadable"
            folder = outside(self._inbox.services.data_folder, folder)
            local.move_to_free_name(file, folder, time.strftime("%Y%m%d%H%M%S"))
        system.sync_folder(file.parent)

    async def _forget_all_but(self, files: list[Path]) -> None:
        kept = {"reader", *map(_key, files)}
        if gone := self._bookmarks.keys() - kept:
            await self._store([], {}, dict.fromkeys(gone))

    async def _store(
        self, messages: list[bytes], metadata: dict[str, str], bookmarks: dict[str, Any]
    ) -> None:
        try:
            await self._inbox.store(messages, metadata, bookmarks)
        except UnavailableError:
            self._bookmarks = {}  # the commit may have held although its sync failed
            raise
        for key, value in bookmarks.items():
            self._bookmarks[key] = value
            if value is None:
                del self._bookmarks[key]


def _key(file: Path) -> str:
    """A file's bookmark holds its version, then how many messages are stored, or None for all."""
    return ascii(str(file))


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _claim(file: Path, claims: Path) -> bool:
    """Of several readers that rename the same file, only one succeeds."""
    claims.mkdir(exist_ok=True)
    if (claims / file.name).exists():
        return False  # its namesake could not be put away yet
    try:
        file.rename(claims / file.name)
    except FileNotFoundError:
        return False
    system.sync_folder(claims)
    return True


def _next_members(members: Iterator[bytes]) -> tuple[list[bytes], bool, QuaylineError | None]:
    """Enough for one commit, whether more may follow, and what ended the reading early."""
    some: list[bytes] = []
    size = 0
    try:
        for member in members:
            some.append(member)
            size += len(member)
            if len(some) == _MESSAGES_PER_COMMIT or size >= 4 * MIB:
                return some, True, None
    except QuaylineError as error:
        return some, False, error
    return some, False, None
