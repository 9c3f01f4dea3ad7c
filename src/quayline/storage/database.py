"""What SQLite and PostgreSQL have in common. Statements are written as SQLite takes them."""

import errno
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from types import TracebackType
from typing import Any, NamedTuple, Protocol

import apsw

from quayline.errors import UnavailableError

Row = tuple[Any, ...]
Statements = Mapping[str, Sequence[Row]]
"""Each runs once for each of its rows of parameters."""


class StorageError(UnavailableError):
    """The disk or the database is full, failing or away."""

    @classmethod
    def of(cls, error: BaseException) -> "StorageError":
        full = isinstance(error, apsw.FullError) or getattr(error, "errno", None) == errno.ENOSPC
        cause = "the engine's disk is full" if full else "the engine cannot write to its disk"
        return cls(cause, remedy="free some space or mend the disk; work then resumes alone")


class FencedError(StorageError):
    """The right to write has passed to another process, or was lost in a crash of the database."""


class DamagedError(StorageError):
    """The tables are not as the migrations left them."""


def migrations(kind: str) -> list[str]:
    """The version of a file or schema is the number of these that it has had."""
    folder = files(__package__).joinpath("migrations", kind)
    found = sorted(folder.iterdir(), key=lambda file: file.name) if folder.is_dir() else []
    return [each.read_text() for each in found]


class Database(ABC):
    """A file or a schema. `with database:` is a transaction that shuts other writers out, and may
    nest."""

    _depth = 0

    def __enter__(self) -> None:
        if not self._depth:
            self._begin()
        self._depth += 1

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._depth -= 1
        if not self._depth:
            self._end(commit=error is None)

    def one(self, statement: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(statement, parameters)
        return rows[0][0] if rows else None

    @abstractmethod
    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Row]: ...

    @abstractmethod
    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def up_to(self, size: int, statement: str, parameters: Sequence[Any]) -> list[Row]:
        """The first rows, until the bytes in their last column, named body, add up to `size`."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _end(self, *, commit: bool) -> None: ...


MARKING = """DELETE FROM outbound WHERE node = ? AND rank = ? AND output_id = ?;
    INSERT OR REPLACE INTO responses VALUES (?, ?, ?, ?, ?)"""


class Mark(NamedTuple):
    """An output has left its queue."""

    node: str
    rank: int
    output_id: int
    time: float
    attempts: int
    response: bytes

    def row(self, *, accepted: bool = True) -> Row:
        """For `MARKING`."""
        node, rank, output_id, time, attempts, response = self
        return node, rank, output_id, output_id, time, accepted, attempts, response


class Guard(NamedTuple):
    """What holds while a node of a cluster has the right to write."""

    condition: str
    parameters: Row

    @property
    def statement(self) -> str:
        """Fails its transaction with `FencedError` if the condition does not hold."""
        return f"SELECT FROM quayline.require({self.condition})"

    @property
    def step(self) -> tuple[str, list[Row]]:
        return self.statement, [self.parameters]


UNGUARDED = Guard("TRUE", ())


class ChannelFile(Protocol):
    """A channel's tables as their one writer uses them, never blocking the event loop for long."""

    guard: Guard
    """Only PostgreSQL has use for one."""
    is_lost: bool
    """What is stored may not be what the writer remembers, until `claim`."""

    async def claim(self) -> None:
        """Become the one writer."""

    async def take_turn(self) -> None:
        """Until `end_turn`, nobody else has one, provided that only this file is awaited."""

    def end_turn(self) -> None: ...

    async def read(self, statement: str, parameters: Row = (), size: int = 0) -> list[Row]:
        """With a size, as `Database.up_to`."""

    async def glance(self, statement: str, parameters: Row = ()) -> list[Row]:
        """As `read`, but on a full disk it misses the latest marks, where `read` would fail."""

    async def write(self, statements: Statements, *, erasing: bool = False) -> None:
        """One transaction. `erasing` says that it deletes messages."""

    async def mark(self, marks: Sequence[Mark], *, more_follow: bool) -> None:
        """Take delivered outputs off their queues, so that a kill does not bring them back.

        The caller has no turn. With `more_follow`, other processes may see it a little late.
        """

    async def sync(self) -> None:
        """Make all that was committed so far outlive a power loss."""

    async def used_bytes(self) -> int: ...

    async def close_if_idle(self) -> None: ...

    async def close(self) -> None: ...
