"""What the four file connectors' cases share, the bare loops included."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import count, islice
from typing import Any, ClassVar, Protocol

from bench.connectors.cases import LARGE, SMALL, In, Job, Out

_GROUP = 500


class Client(Protocol):
    """Each method is the least that the library needs for it."""

    def names(self, folder: str) -> list[str]: ...

    def read(self, path: str) -> bytes: ...

    def write(self, path: str, data: bytes) -> None:
        """Syncs where the connector does."""

    def rename(self, old: str, new: str) -> None: ...

    def sync(self, folder: str) -> None: ...


def take_all(job: Job, connected: AbstractContextManager[Client]) -> None:
    """It claims each file, so that no other reader takes it. A group shares its syncs."""
    folder = job.settings["path"]
    with connected as client:
        names = iter(sorted(name for name in client.names(folder) if name.endswith(".hl7")))
        while group := list(islice(names, _GROUP)):
            for name in group:
                client.rename(f"{folder}/{name}", f"{folder}/{name}.claimed")
            client.sync(folder)
            job.store.add([client.read(f"{folder}/{name}.claimed") for name in group])
            for name in group:
                client.rename(f"{folder}/{name}.claimed", f"{folder}/archive/{name}")
            client.sync(f"{folder}/archive")
            client.sync(folder)  # or a power loss could bring the old names back


def write_all(job: Job, connected: AbstractContextManager[Client]) -> None:
    folder = job.settings["path"]
    with connected as client:
        for message in job.store.queued():
            client.write(f"{folder}/.part", message)
            client.rename(f"{folder}/.part", f"{folder}/{os.urandom(8).hex()}.hl7")
            client.sync(folder)


class _Folder:
    server_type: ClassVar[type]
    shared: Any

    def start(self) -> None:
        self.server = self.shared(self.server_type)
        self.served = self.server.new_folder()
        self.settings = self.server.settings | {"path": self.server.path_of(self.served)}


class FolderIn(_Folder, In):
    is_polled = True
    loads: ClassVar = {"small": (SMALL, 300), "large": (LARGE, 50)}

    def start(self) -> None:
        super().start()
        self.settings |= {"settleSeconds": 0}
        self.server.new_folder(f"{self.served.name}/archive")
        self._numbers = count()

    def offer(self, messages: Sequence[bytes]) -> None:
        for message in messages:
            self.server.put(self.served / f"{next(self._numbers)}.hl7", message)


class FolderOut(_Folder, Out):
    loads: ClassVar = {"small": (SMALL, 200), "large": (LARGE, 50)}

    def arrived(self) -> int:
        return sum(1 for _ in self.served.iterdir())
