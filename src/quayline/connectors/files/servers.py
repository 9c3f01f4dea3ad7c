"""The settings of the connectors whose files are on a server: ftp, sftp and share."""

import base64
import hashlib
import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from annotated_types import MinLen

from quayline import system
from quayline.connections.tls import ClientTls
from quayline.connectors.base import Host, Port
from quayline.connectors.files.base import FileSystem
from quayline.connectors.files.settings import (
    Archive,
    FolderDestination,
    FolderSettings,
    FolderSource,
)
from quayline.content import Secret
from quayline.declarations import Checked
from quayline.errors import InvalidError

_RemotePath = Annotated[str, MinLen(1), Checked("outgoing"), Checked("remoteFolder")]
_Name = Annotated[str, MinLen(1)]
_HOST_KEY = re.compile(
    r"(SHA256:[A-Za-z0-9+/]{43})(?![\w+/])|(?:ssh-[\w-]+|ecdsa-[\w-]+)\s+"
    r"(AAAA(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2,3})?)",
    re.ASCII,
)


def _fingerprints(text: str) -> list[str]:
    def of(key: str) -> str:
        digest = hashlib.sha256(base64.b64decode(key + "==")).digest()
        return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")

    if found := [fingerprint or of(key) for fingerprint, key in _HOST_KEY.findall(text)]:
        return found
    remedy = "give a fingerprint that starts with SHA256:, or a line that ssh-keyscan prints"
    raise InvalidError("this is not a host key", remedy=remedy)


@dataclass(frozen=True, kw_only=True)
class RemoteArchive(Archive):
    path: _RemotePath
    """The folder on the same server that finished files move to. It may hold node tags."""
    username: _Name | None = None
    """An account for the archive alone. Files are then copied there, and deleted here."""
    password: Secret | None = None
    """That account's password."""

    def __post_init__(self) -> None:
        if self.password and not self.username:
            raise InvalidError("a password needs its username", place="username", remedy="add it")


@dataclass(frozen=True, kw_only=True)
class _Server(FolderSettings):
    host: Host
    """The server's name or address."""
    username: _Name
    """The account to sign in with."""
    password: Secret | None = None
    """Its password."""

    def signed_in_as(self, username: str, password: Secret | None) -> "_Server":
        return replace(self, username=username, password=password)


@dataclass(frozen=True, kw_only=True)
class _RemoteSource(_Server, FolderSource):
    path: _RemotePath
    """A folder on the server, which may hold node tags, and end in a pattern such as *.hl7."""
    archive: RemoteArchive | None = None
    """Where files are archived. By default, the folder `archive` inside the source's."""

    @property
    def archive_has_own_account(self) -> bool:
        return bool(self.archive and self.archive.username)

    def archive_system(self, data_folder: Path) -> FileSystem:
        if not self.archive or not self.archive.username:
            return self.file_system(data_folder)
        other = self.signed_in_as(self.archive.username, self.archive.password)
        return other.file_system(data_folder)


@dataclass(frozen=True, kw_only=True)
class _RemoteDestination(_Server, FolderDestination):
    path: _RemotePath
    """A folder on the server, or a file name with node tags such as /out/{MESSAGE_ID}.hl7."""


@dataclass(frozen=True, kw_only=True)
class FtpServer(_Server):
    type: Literal["ftp"]
    port: Port | None = None
    """By default 21, or 990 if security is tls."""
    username: _Name = "anonymous"
    """The account to sign in with."""
    security: Literal["startTls", "tls", "none"] | None = None
    """startTls is explicit FTPS, and tls implicit. By default startTls, but none on loopback."""
    tls: ClientTls | None = None
    """The authority to trust, and any client certificate."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tls and self.security == "none":
            raise InvalidError("security: none rules TLS out", place="tls", remedy="remove one")

    @property
    def security_in_force(self) -> str:
        if self.security or self.port == 990:
            return self.security or "tls"
        return "none" if system.is_loopback(self.host) and not self.tls else "startTls"

    @property
    def port_in_force(self) -> int:
        return self.port or (990 if self.security == "tls" else 21)

    def where(self) -> str:
        caveat = self.tls.caveat() if self.tls else ""
        how = " without encryption" if self.security_in_force == "none" else caveat
        return f" on {self.host}:{self.port_in_force} as {self.username}, by FTP{how}"

    def expiry_dates(self) -> list[datetime]:
        return list(self.tls.expiry_dates().values()) if self.tls else []

    def file_system(self, data_folder: Path) -> FileSystem:
        from quayline.connectors.files.ftp import FtpFiles

        return FtpFiles(self)


@dataclass(frozen=True, kw_only=True)
class SftpServer(_Server):
    type: Literal["sftp"]
    port: Port = 22
    """The server's port."""
    host_key: Annotated[str, Checked(_fingerprints)] | None = None
    """The server's SHA256: fingerprint or public key. A connection test shows the one it has."""
    private_key: Secret | None = None
    """Our key's OpenSSH or PEM text, in place of the password or beside it."""
    private_key_password: Secret | None = None
    """The key's password, if it is encrypted."""

    @property
    def fingerprints(self) -> list[str]:
        return _fingerprints(self.host_key) if self.host_key else []

    def signed_in_as(self, username: str, password: Secret | None) -> "SftpServer":
        return replace(self, username=username, password=password, private_key=None)

    def where(self) -> str:
        keys = " or ".join(self.fingerprints) or "not saved yet"
        return f" on {self.host}:{self.port} as {self.username}, by SFTP with host key {keys}"

    def file_system(self, data_folder: Path) -> FileSystem:
        from quayline.connectors.files.sftp import SftpFiles

        return SftpFiles(self)


@dataclass(frozen=True, kw_only=True)
class ShareServer(_Server):
    takes_backslashes: ClassVar = True

    type: Literal["share"]
    port: Port = 445
    """The server's port."""

    def check_path(self, path: str, place: str) -> None:
        folder = self.tagged(path).filled(lambda _: "x").lower()
        if folder.startswith("//") and not folder.startswith(f"//{self.host.lower()}/"):
            remedy = "start it with the share's name, as in /lab/results"
            raise InvalidError("the path names another host", place=place, remedy=remedy)
        if not folder.removeprefix(f"//{self.host.lower()}").strip("/"):
            raise InvalidError("the path names no share", place=place, remedy="start it with one")

    def where(self) -> str:
        return f" on {self.host}:{self.port} as {self.username}, by SMB"

    def file_system(self, data_folder: Path) -> FileSystem:
        from quayline.connectors.files.smb import ShareFiles

        return ShareFiles(self)


_ACCOUNT = {"host": "files.example.org", "username": "engine"}


@dataclass(frozen=True, kw_only=True)
class FtpSourceSettings(FtpServer, _RemoteSource):
    """Reads the files that appear on an FTP or FTPS server."""

    EXAMPLE: ClassVar = {"type": "ftp", **_ACCOUNT, "path": "/outgoing/*.hl7"}


@dataclass(frozen=True, kw_only=True)
class FtpDestinationSettings(FtpServer, _RemoteDestination):
    """Writes files to an FTP or FTPS server."""

    EXAMPLE: ClassVar = {"type": "ftp", **_ACCOUNT, "path": "/incoming/{MESSAGE_ID}.hl7"}


@dataclass(frozen=True, kw_only=True)
class SftpSourceSettings(SftpServer, _RemoteSource):
    """Reads the files that appear on an SFTP server."""

    EXAMPLE: ClassVar = {"type": "sftp", **_ACCOUNT, "path": "/outgoing/*.hl7"}


@dataclass(frozen=True, kw_only=True)
class SftpDestinationSettings(SftpServer, _RemoteDestination):
    """Writes files to an SFTP server."""

    EXAMPLE: ClassVar = {"type": "sftp", **_ACCOUNT, "path": "/incoming/{MESSAGE_ID}.hl7"}


@dataclass(frozen=True, kw_only=True)
class ShareSourceSettings(ShareServer, _RemoteSource):
    """Reads the files that appear on a Windows share. The path starts with the share's name."""

    EXAMPLE: ClassVar = {"type": "share", **_ACCOUNT, "path": "/lab/results/*.hl7"}


@dataclass(frozen=True, kw_only=True)
class ShareDestinationSettings(ShareServer, _RemoteDestination):
    """Writes files to a Windows share. The path starts with the share's name."""

    EXAMPLE: ClassVar = {"type": "share", **_ACCOUNT, "path": "/lab/orders/{MESSAGE_ID}.hl7"}
