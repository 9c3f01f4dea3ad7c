"""What the benchmark needs to know of a connector.

`bench/connectors/<type>.py` lists its `In` and `Out` classes in `CASES`. Each is started twice,
for the engine and for the bare loop, and then takes a warm-up, small messages and large ones.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import apsw

from tests.support.hl7 import admission

SMALL, LARGE = 500, 1_000_000


class Store:
    """The bare loop's queue, with the least that the delivery promises ask."""

    def __init__(self, path: Path) -> None:
        self.count = 0
        self._database = apsw.Connection(str(path))
        self._database.pragma("journal_mode", "WAL")
        self._database.execute("CREATE TABLE messages (body); CREATE TABLE sent (number)")

    def add(self, messages: Iterable[bytes]) -> None:
        """Commits and syncs. Call it before each acknowledgement, or once for a page or a file."""
        rows = [(each,) for each in messages]
        self._database.execute("PRAGMA synchronous = FULL")
        with self._database:
            self._database.executemany("INSERT INTO messages VALUES (?)", rows)
        self.count += len(rows)

    def queued(self) -> Iterable[bytes]:
        """Gives each message, and commits its mark before it gives the next."""
        self._database.execute("PRAGMA synchronous = NORMAL")
        for number in range(1, self.count + 1):
            yield self._database.execute("SELECT body FROM messages WHERE rowid = ?", (number,)).get
            self._database.execute("INSERT INTO sent VALUES (?)", (number,))


@dataclass(frozen=True)
class Job:
    """What a bare loop gets. It runs in a process of its own, so that its CPU time is its own."""

    settings: dict[str, Any]
    documents: Sequence[dict[str, Any]]
    count: int
    store: Store


class Case(ExitStack):
    """The system at the other end. Whatever it `enter`s or gives to `callback` ends with it."""

    direction: ClassVar[str]
    loads: ClassVar[dict[str, tuple[int, int]]] = {"small": (SMALL, 1000), "large": (LARGE, 30)}
    """By name, each message's size and their number. Aim at a second for each."""
    channel_keys: ClassVar[dict[str, Any]] = {}
    documents: Sequence[dict[str, Any]] = ()
    """Connections and variables that `settings` needs. Make their ids from `name`."""
    settings: dict[str, Any]

    def __init__(self, name: str, folder: Path, shared: Callable[[type], Any]) -> None:
        super().__init__()
        self.name = name
        self.folder = folder
        self.shared: Callable[[type[AbstractContextManager[Any]]], Any] = shared
        """Gives the run's one instance of a server that is slow to start, such as `Postgres`."""

    enter = ExitStack.enter_context

    def start(self) -> None:
        """Start the real peer, and set `settings` and `documents`."""
        raise NotImplementedError

    def message(self, number: int, size: int) -> bytes:
        """In the channel's format. It must not hold MLLP's end marker."""
        start = admission(number) + b"NTE|1||"
        return start + b"x" * (size - len(start) - 1) + b"\r"

    @staticmethod
    def bare(job: Job) -> Any:
        """The least loop on the connector's own library. It may be `async`, and then gets uvloop.

        In: take messages to `job.store.add` until `job.store.count` is `job.count`.
        Out: send each of `job.store.queued()`.
        """
        raise NotImplementedError


class In(Case):
    direction = "in"
    is_polled: ClassVar[bool] = False
    """If so, the clock starts after `offer`. Else it starts once `settings["port"]` listens."""

    def offer(self, messages: Sequence[bytes]) -> None:
        """Send them one by one, or leave them where the source will look."""
        raise NotImplementedError


class Out(Case):
    direction = "out"

    def arrived(self) -> int:
        """How many messages the peer has taken since its start."""
        raise NotImplementedError
