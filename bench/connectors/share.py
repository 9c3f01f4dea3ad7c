"""Encrypted SMB 3, to Samba."""

from contextlib import ExitStack
from typing import Any

import smbclient

from bench.connectors.cases import Job
from bench.connectors.folders import FolderIn, FolderOut, take_all, write_all
from tests.support.file_servers import Samba

_ADD_FILE = 2


class Client(ExitStack):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self._host, self._port = f"//{settings['host']}", settings["port"]
        account = settings["username"], settings["password"]
        smbclient.register_session(settings["host"], *account, self._port, encrypt=True)
        self.callback(smbclient.reset_connection_cache)

    def names(self, folder: str) -> list[str]:
        return smbclient.listdir(self._host + folder, port=self._port)

    def read(self, path: str) -> bytes:
        with self._open(path, "rb") as file:
            return file.readall()

    def write(self, path: str, data: bytes) -> None:
        with self._open(path, "wb") as file:
            while data:
                data = data[file.write(data) :]
            file.flush()

    def rename(self, old: str, new: str) -> None:
        smbclient.rename(self._host + old, self._host + new, port=self._port)

    def sync(self, folder: str) -> None:
        with self._open(folder, "rb", file_type="dir", desired_access=_ADD_FILE) as handle:
            handle.fd.flush()

    def _open(self, path: str, mode: str, **options: Any) -> Any:
        options |= {"share_access": "rwd", "port": self._port}
        return smbclient.open_file(self._host + path, mode, 0, **options)


class Drop(FolderIn):
    server_type = Samba

    @staticmethod
    def bare(job: Job) -> None:
        take_all(job, Client(job.settings))


class Pickup(FolderOut):
    server_type = Samba

    @staticmethod
    def bare(job: Job) -> None:
        write_all(job, Client(job.settings))


CASES = [Drop, Pickup]
