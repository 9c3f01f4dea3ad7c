"""SFTP, to OpenSSH."""

from contextlib import ExitStack
from typing import Any

import asyncssh
import uvloop

from bench.connectors.cases import Job
from bench.connectors.folders import FolderIn, FolderOut, take_all, write_all
from tests.support.file_servers import OpenSsh


class Client(ExitStack):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        loop = uvloop.new_event_loop()
        self._run = loop.run_until_complete
        self.callback(loop.close)
        self._run(self._connect(settings))

    async def _connect(self, settings: dict[str, Any]) -> None:
        connection = await asyncssh.connect(
            **{key: settings[key] for key in ("host", "port", "username", "password")},
            encryption_algs=["aes128-gcm@openssh.com"],
            known_hosts=None,
            client_keys=None,
            config=None,
        )
        self.callback(lambda: self._run(connection.wait_closed()))
        self.callback(connection.close)
        self._sftp = await connection.start_sftp_client()

    def names(self, folder: str) -> list[str]:
        return self._run(self._sftp.listdir(folder))

    def read(self, path: str) -> bytes:
        return self._run(self._read(path))

    def write(self, path: str, data: bytes) -> None:
        self._run(self._sync(path, "wb", data))

    def rename(self, old: str, new: str) -> None:
        self._run(self._sftp.rename(old, new))

    def sync(self, folder: str) -> None:
        self._run(self._sync(folder, "rb"))

    async def _read(self, path: str) -> bytes:
        async with self._sftp.open(path, "rb") as file:
            return await file.read()

    async def _sync(self, path: str, mode: str, data: bytes = b"") -> None:
        async with self._sftp.open(path, mode) as file:
            if data:
                await file.write(data)
            await file.fsync()


class Drop(FolderIn):
    server_type = OpenSsh

    @staticmethod
    def bare(job: Job) -> None:
        take_all(job, Client(job.settings))


class Pickup(FolderOut):
    server_type = OpenSsh

    @staticmethod
    def bare(job: Job) -> None:
        write_all(job, Client(job.settings))


CASES = [Drop, Pickup]
