"""The file destination: writes under a temporary name, syncs, then renames."""

import errno
import hashlib
import posixpath
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from quayline.connectors.base import BatchError, Delivered, Outgoing, Result, Transient
from quayline.connectors.files.base import HIDDEN, PIECE, describe
from quayline.connectors.files.naming import Fingerprint, other_names, rename_to_free_name
from quayline.connectors.files.paths import TaggedPath, may_be_file, tagged_path
from quayline.connectors.files.session import Session, Visit
from quayline.connectors.files.steps import Files
from quayline.errors import InvalidError, QuaylineError, UnavailableError
from quayline.expressions.tags import TagKind

if TYPE_CHECKING:
    from quayline.connectors.files.batches import Member
    from quayline.connectors.files.settings import FolderDestination

_DEFAULT_NAME = tagged_path("{CHANNEL_ID}-{MESSAGE_ID}")
# What a message's own values can cause. Waiting would not mend these.
_NAME_FAULTS = (errno.ENAMETOOLONG, errno.EILSEQ, errno.EISDIR)
_FROM_MESSAGE = (TagKind.SOURCE, TagKind.MESSAGE, TagKind.MESSAGE_CACHE, TagKind.METADATA)


class FileWriter:
    def __init__(self, settings: "FolderDestination", data_folder: Path) -> None:
        self._overwrite = settings.overwrite
        self._path = settings.tagged(settings.path)
        self._session = Session(
            settings.timeout_seconds, partial(settings.file_system, data_folder)
        )
        self._fixed: tuple[str, bool] | None = None
        self._last_folder: str | None = None
        self._unfinished: str | None = None
        self._failures = 0
        self._last_read: int | None = None
        self._first_unwritten: int | None = None

    async def send(self, outgoing: Outgoing) -> Result:
        def write(visit: Visit) -> None:
            target = self._target(visit.files, outgoing)
            self._write(visit.files, target, outgoing, [outgoing.body], self._overwrite)

        return await self._deliver(write)

    async def send_batch(self, messages: AsyncIterator[Outgoing]) -> Result:
        self._last_read = self._first_unwritten = None
        try:
            return await self._deliver(partial(self._write_batch, messages))
        except UnavailableError:
            raise
        except QuaylineError as error:
            is_of_name = isinstance(error.__context__, OSError)
            blamed = self._first_unwritten if is_of_name else self._last_read
            raise BatchError(error, blamed, self._first_unwritten) from None

    async def close(self) -> None:
        self._session.close()

    async def _deliver(self, work: Callable[[Visit], None]) -> Result:
        try:
            await self._session.run(work)
        except OSError as error:
            if error.errno in _NAME_FAULTS:
                cause = f"the file cannot have this name: {describe(error)}"
                raise InvalidError(cause, remedy="check the tags in the path") from None
            return Transient(f"cannot write to the folder: {describe(error)}")
        return Delivered()

    def _write_batch(self, messages: AsyncIterator[Outgoing], visit: Visit) -> None:
        """A new file starts at a message that does not belong with the one before it."""
        from quayline.connectors.files.batches import joined, member_of  # late: it loads formats

        files, written = visit.files, set()
        routing = [tag for tag in self._path.tags if tag.kind in _FROM_MESSAGE]

        def kind(member: "Member") -> Hashable:
            return member.kind, *map(member.outgoing.resolve, routing)

        def read(outgoing: Outgoing) -> "Member":
            self._last_read = outgoing.number
            return member_of(outgoing)

        for _, members in groupby(map(read, _pulled(visit, messages)), kind):
            first, content = next(members), Fingerprint()
            self._first_unwritten = first.outgoing.number
            target = self._target(files, first.outgoing)
            self._write(
                files,
                target,
                first.outgoing,
                content.of(joined(first, members)),  # noqa: B031 (it goes on after the first)
                self._overwrite and target not in written,
                partial(self._is_repeat, files, content, first, target),
            )
            if self._overwrite:
                written.add(target)

    def _is_repeat(
        self, files: Files, content: Fingerprint, first: "Member", target: str, name: str
    ) -> bool:
        """The same bytes could be yesterday's, unless they or the name hold this batch's number."""
        is_numbered = (
            name != target
            or first.head.startswith("FHS")
            or any(tag.kind is TagKind.MESSAGE_ID for tag in self._path.tags)
            or posixpath.basename(name).startswith(
                _DEFAULT_NAME.below(first.outgoing.resolve) + "."
            )
        )
        return is_numbered and content.is_in(files, name)

    def _target(self, files: Files, outgoing: Outgoing) -> str:
        fixed, takes_name = self._fixed = self._fixed or fixed_folder(files, self._path)
        below, _, name = (self._path.below(outgoing.resolve) * takes_name).rpartition("/")
        name = name or f"{_DEFAULT_NAME.below(outgoing.resolve)}.{outgoing.format.extension}"
        # A blank value must not hide the file, as a name that starts with a dot would.
        return files.locate(posixpath.join(fixed, below, "_" * name.startswith(".") + name))

    def _write(
        self,
        files: Files,
        target: str,
        outgoing: Outgoing,
        chunks: Iterable[bytes],
        overwrite: bool,
        is_repeat: Callable[[str], bool] | None = None,
    ) -> None:
        assert self._fixed
        folder = posixpath.dirname(target) or "."
        try:
            if self._unfinished:
                files.discard(self._unfinished)
            if folder != self._last_folder:
                files.make_folder(folder, below=self._fixed[0])
            temporary = self._unfinished = posixpath.join(folder, self._temporary_name(outgoing))
            files.write(temporary, chunks)
            if overwrite:
                files.replace(temporary, target)
            else:
                names = other_names(target, outgoing.number)
                rename_to_free_name(files, temporary, names, is_repeat)
            files.sync(folder)
        except Exception as error:
            self._fixed, self._last_folder, self._failures = None, None, self._failures + 1
            if self._unfinished and isinstance(error, OSError):
                files.discard(self._unfinished)
            raise
        self._last_folder, self._unfinished, self._failures = folder, None, 0

    def _temporary_name(self, outgoing: Outgoing) -> str:
        """The same after a crash, so that no stump stays behind. Another after a failure, since a
        server that hung may yet carry out the earlier rename."""
        whose = f"{_DEFAULT_NAME.below(outgoing.resolve)} {outgoing.node} {outgoing.queued_at}"
        digest = hashlib.sha256(f"{whose} {outgoing.number}".encode()).hexdigest()[:16]
        return f"{HIDDEN}{digest}-{self._failures}.part"


def fixed_folder(files: Files, path: TaggedPath) -> tuple[str, bool]:
    """The folder that must be there already, and whether the rest of the path goes below it."""
    whole = path.folder + path.rest.fixed_start
    if path.tags or (may_be_file(whole) and not files.is_folder(files.locate(whole))):
        return files.locate(path.folder), True
    return files.locate(whole), False


def _pulled(visit: Visit, messages: AsyncIterator[Outgoing]) -> Iterator[Outgoing]:
    async def some() -> list[Outgoing]:
        found, size = [], 0
        while size < PIECE and (outgoing := await anext(messages, None)):
            found.append(outgoing)
            size += len(outgoing.body) + 500
        return found

    while found := visit.wait_for(some):
        yield from found
