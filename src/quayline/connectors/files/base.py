"""What the poller and the writer ask of a file system."""

import errno
import logging
import os
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from quayline import system
from quayline.connections import network
from quayline.connections.base import AwayError, Stage, away
from quayline.limits import MIB

log = logging.getLogger(__name__)

PIECE = MIB
"""The most that one step reads or writes."""
HIDDEN = ".quayline-"
"""Starts the name of whatever is ours. No source reads a name that starts with a dot."""
SIGN_IN_REFUSED = "the server refused the user name, password or key"

Wanted = Callable[[str], bool]
Write = Callable[[bytes], object]


class Version(NamedTuple):
    modified: int
    """In nanoseconds since 1970."""
    size: int


class FileSystem(ABC):
    """Blocking, and used by one thread. Paths have forward slashes.

    A connection on which a transfer was left unfinished is closed, so none needs to tidy up.
    """

    stage: Stage = "folder"

    def connect(self) -> None:  # noqa: B027 (optional)
        """Set `stage` on the way."""

    def cut(self) -> None:  # noqa: B027
        """From another thread: make the step that is waiting fail."""

    def close(self) -> None:  # noqa: B027
        """Without waiting for the peer."""

    def explain(self, error: Exception) -> Exception:
        """An `OSError` if a file or folder is at fault, and an `AwayError` if the connection is."""
        return error

    def locate(self, path: str) -> str:
        """What the other steps call a user's path. Raises `InvalidError` if it is off limits."""
        return path

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def entries(self, folder: str, wanted: Wanted) -> Iterator[dict[str, Version]]:
        """The plain files, in pages."""

    @abstractmethod
    def read(self, path: str, size: int) -> Iterator[bytes]:
        """To the end, which `size` only predicts."""

    @abstractmethod
    def create(self, path: str) -> AbstractContextManager[Write]:
        """In place of any file of that name. It is synced at the end, where that can be asked."""

    @abstractmethod
    def rename(self, old: str, new: str) -> None:
        """Fails with EEXIST if the name is taken. `old` may linger until a `sync`."""

    @abstractmethod
    def replace(self, old: str, new: str) -> None:
        """Of several that move the same file, only one succeeds."""

    @abstractmethod
    def remove(self, path: str) -> None: ...

    @abstractmethod
    def make_folder(self, path: str) -> None: ...

    @abstractmethod
    def remove_folder(self, path: str) -> None: ...

    def sync(self, folder: str) -> None:  # noqa: B027
        """Make the folder's entries outlive a power loss, where that can be asked."""


class RemoteFileSystem(FileSystem):
    _handle: socket.socket | None = None

    def dial(self, host: str, port: int, seconds: float) -> socket.socket:
        """Our own socket, so that `cut` can reach it whatever a library wraps it in."""
        self.stage = "connect"
        connection = socket.create_connection((host, port), seconds)
        self._handle = connection.dup()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def hang_up(self) -> None:
        if handle := self._handle:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

    def cut(self) -> None:
        self.hang_up()

    def close(self) -> None:
        self.hang_up()
        if self._handle:
            self._handle.close()

    def explain(self, error: Exception) -> Exception:
        if isinstance(error, FileError):
            return error
        if failure := network.explain(error, self.stage):
            return failure
        log.debug("a file server's connection ended with %s", type(error).__name__)
        return network.lost(self.stage)


class FileError(OSError):
    """A server's refusal, as opposed to an error of the socket that leads to it."""

    def __init__(self, number: int | None = None) -> None:
        super().__init__(number, os.strerror(number) if number else "")


def sign_in_refused() -> AwayError:
    return away("signIn", SIGN_IN_REFUSED, "check them, and that the account is not locked")


def missing() -> FileError:
    return FileError(errno.ENOENT)


def describe(error: OSError) -> str:
    return system.describe(error) if error.errno else "the server refused"
