"""Takes each step on a file system in a way that can be timed, cut off and explained."""

import errno
import posixpath
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from quayline.connections import network
from quayline.connections.base import AwayError, away
from quayline.connectors.files.base import (
    PIECE,
    FileError,
    FileSystem,
    RemoteFileSystem,
    Version,
    Wanted,
    missing,
)
from quayline.errors import QuaylineError

T = TypeVar("T")


class Files:
    """Connects at the first step. Raises `AwayError`, or `OSError` for one file or folder."""

    def __init__(self, open_system: Callable[[], FileSystem]) -> None:
        self.busy_since: float | None = None
        self._open_system = open_system
        self._system: FileSystem | None = None
        self._is_cut = False

    def cut(self) -> None:
        """From another thread, and for good."""
        self._is_cut = True
        if system := self._system:
            system.cut()

    def timed_out(self) -> AwayError:
        stage = self._system.stage if self._system else "connect"
        if stage == "folder":
            remedy = "check its disk or mount, or raise timeoutSeconds"
            return away(stage, "timed out waiting for the folder", remedy)
        return network.timed_out(stage)

    def close(self) -> None:
        system, self._system = self._system, None
        if system:
            system.close()

    def locate(self, path: str) -> str:
        return self._step(self._connected().locate, path or ".")

    def is_folder(self, path: str) -> bool:
        return self._step(self._connected().is_folder, path)

    def entries(self, folder: str, wanted: Wanted = bool) -> dict[str, Version]:
        found: dict[str, Version] = {}
        for page in self._each(self._connected().entries(folder, wanted)):
            found |= page
        # A name is the server's word, and must not lead us elsewhere.
        return {name: version for name, version in found.items() if "/" not in name}

    def read(self, path: str, size: int) -> Generator[bytes, None, None]:
        """Fails before its end unless the file has this size, so that no stump passes for whole."""
        for piece in self._each(self._connected().read(path, size)):
            size -= len(piece)
            if size < 0:
                break
            yield piece
        if size:
            raise FileError(errno.EBUSY)

    def write(self, path: str, chunks: Iterable[bytes]) -> None:
        creating = self._connected().create(path)
        write, system = self._step(creating.__enter__), self._system
        try:
            for chunk in chunks:
                for at in range(0, len(chunk), PIECE):
                    self._step(write, chunk[at : at + PIECE])
            self._step(creating.__exit__, None, None, None)
        except BaseException:
            self._give_up(system)
            raise

    def rename(self, old: str, new: str) -> None:
        self._step(self._connected().rename, old, new)

    def replace(self, old: str, new: str) -> None:
        self._step(self._connected().replace, old, new)

    def remove(self, path: str) -> None:
        self._step(self._connected().remove, path)

    def discard(self, path: str) -> None:
        with suppress(OSError):
            self.remove(path)

    def make_folder(self, path: str, *, below: str | None = None) -> None:
        """With its parents. `below` may be a share that is not mounted, so it is never made."""
        if self.is_folder(path):
            return
        parent = posixpath.dirname(path) or "."
        if path in (below, parent):
            raise missing()
        self.make_folder(parent, below=below)
        try:
            self._step(self._connected().make_folder, path)
        except OSError:
            if not self.is_folder(path):  # else another was quicker
                raise
        self.sync(parent)

    def remove_folder(self, path: str) -> None:
        self._step(self._connected().remove_folder, path)

    def sync(self, folder: str) -> None:
        self._step(self._connected().sync, folder)

    def _connected(self) -> FileSystem:
        if self._system is None:
            self._system = self._open_system()
            self._step(self._system.connect)
        return self._system

    def _step(self, action: Callable[..., T], *arguments: Any) -> T:
        system = self._system
        if self._is_cut or system is None:
            raise network.lost("request")
        self.busy_since = time.monotonic()
        try:
            return action(*arguments)
        except QuaylineError:
            raise
        except Exception as error:
            raise system.explain(error) from None
        finally:
            self.busy_since = None

    def _each(self, items: Iterator[T]) -> Iterator[T]:
        item, system = self._step(next, items, None), self._system
        try:
            while item is not None:
                yield item
                item = self._step(next, items, None)
        except BaseException:
            self._give_up(system)
            raise

    def _give_up(self, system: FileSystem | None) -> None:
        """Leaving a connection is surer than ending a transfer on it."""
        if system is self._system and isinstance(system, RemoteFileSystem):
            self.close()
