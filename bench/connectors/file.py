"""A local folder."""

# As in the connector, paths stay text: making a Path costs as much as the system call.
# ruff: noqa: PTH104, PTH108

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from bench.connectors.cases import LARGE, SMALL, Job
from bench.connectors.folders import FolderIn, FolderOut, take_all, write_all
from quayline import system
from tests.support.file_servers import Local


class Client(ExitStack):
    rename = staticmethod(os.rename)

    def __init__(self, _settings: dict[str, Any]) -> None:
        super().__init__()

    def names(self, folder: str) -> list[str]:
        """With each file's size, without which nothing tells that it is still being written."""
        return [entry.name for entry in os.scandir(folder) if entry.stat().st_size]

    def read(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def write(self, path: str, data: bytes) -> None:
        with Path(path).open("wb", buffering=0) as file:
            file.write(data)
            system.sync_file(file.fileno())

    def sync(self, folder: str) -> None:
        system.sync_folder(Path(folder))


class ArchivingClient(Client):
    def rename(self, old: str, new: str) -> None:
        """A plain rename into the archive would destroy a namesake there."""
        if "/archive/" in new:
            os.link(old, new)
            os.unlink(old)
        else:
            os.rename(old, new)


class Drop(FolderIn):
    server_type = Local
    loads: ClassVar = {"small": (SMALL, 5000), "large": (LARGE, 150), "50000": (SMALL, 50_000)}

    @staticmethod
    def bare(job: Job) -> None:
        take_all(job, ArchivingClient(job.settings))


class Pickup(FolderOut):
    server_type = Local
    loads: ClassVar = {"small": (SMALL, 600), "large": (LARGE, 150)}

    @staticmethod
    def bare(job: Job) -> None:
        write_all(job, Client(job.settings))


CASES = [Drop, Pickup]
