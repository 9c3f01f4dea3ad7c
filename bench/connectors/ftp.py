"""Explicit FTPS, to pyftpdlib. FTP has no way to ask for a sync."""

import ssl
from ftplib import FTP_TLS
from io import BytesIO
from typing import Any

from bench.connectors.cases import Job
from bench.connectors.folders import FolderIn, FolderOut, take_all, write_all
from tests.support.file_servers import Ftp


class Client(FTP_TLS):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(context=ssl.create_default_context(cadata=settings["tls"]["ca"]))
        self.connect(settings["host"], settings["port"])
        self.login(settings["username"], settings["password"])
        self.prot_p()

    def names(self, folder: str) -> list[str]:
        return self.nlst(folder)

    def read(self, path: str) -> bytes:
        self.retrbinary(f"RETR {path}", (data := BytesIO()).write, 1 << 20)
        return data.getvalue()

    def write(self, path: str, data: bytes) -> None:
        self.storbinary(f"STOR {path}", BytesIO(data), 1 << 20)

    def sync(self, folder: str) -> None:
        pass


class Drop(FolderIn):
    server_type = Ftp

    @staticmethod
    def bare(job: Job) -> None:
        take_all(job, Client(job.settings))


class Pickup(FolderOut):
    server_type = Ftp

    @staticmethod
    def bare(job: Job) -> None:
        write_all(job, Client(job.settings))


CASES = [Drop, Pickup]
