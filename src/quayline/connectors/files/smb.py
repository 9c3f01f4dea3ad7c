"""Windows shares, by SMB 2 and 3: always signed, and encrypted if the server can.

It stands on smbprotocol and not on its `smbclient`, which shares connections between users, takes
our password wherever a DFS referral points, and lets two readers rename the same file.
"""

import errno
import posixpath
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from smbprotocol import exceptions
from smbprotocol.file_info import FileAttributes, FileInformationClass, FileRenameInformation
from smbprotocol.header import NtStatus
from smbprotocol.open import (
    CreateDisposition,
    CreateOptions,
    ImpersonationLevel,
    Open,
    ShareAccess,
    SMB2SetInfoRequest,
)
from smbprotocol.open import FilePipePrinterAccessMask as Access
from smbprotocol.session import Session
from smbprotocol.tree import TreeConnect

from quayline.connections.base import away, required
from quayline.connectors.files.base import (
    PIECE,
    FileError,
    RemoteFileSystem,
    Version,
    Wanted,
    Write,
    sign_in_refused,
)
from quayline.connectors.files.smb_connection import SignedConnection

if TYPE_CHECKING:
    from quayline.connectors.files.servers import ShareServer

_FAULTS = {
    NtStatus.STATUS_OBJECT_NAME_NOT_FOUND: errno.ENOENT,
    NtStatus.STATUS_OBJECT_PATH_NOT_FOUND: errno.ENOENT,
    NtStatus.STATUS_BAD_NETWORK_NAME: errno.ENOENT,
    NtStatus.STATUS_DELETE_PENDING: errno.ENOENT,
    NtStatus.STATUS_OBJECT_NAME_COLLISION: errno.EEXIST,
    NtStatus.STATUS_OBJECT_NAME_INVALID: errno.EILSEQ,
    NtStatus.STATUS_ACCESS_DENIED: errno.EACCES,
    NtStatus.STATUS_SHARING_VIOLATION: errno.EBUSY,
    NtStatus.STATUS_FILE_IS_A_DIRECTORY: errno.EISDIR,
    NtStatus.STATUS_NOT_A_DIRECTORY: errno.ENOTDIR,
    0xC000007F: errno.ENOSPC,  # STATUS_DISK_FULL
}
# STATUS_NETWORK_NAME_DELETED, STATUS_USER_SESSION_DELETED and STATUS_NETWORK_SESSION_EXPIRED
_SESSION_IS_OVER = (0xC00000C9, 0xC0000203, 0xC000035C)
_FILE = CreateOptions.FILE_NON_DIRECTORY_FILE
_FOLDER = CreateOptions.FILE_DIRECTORY_FILE
_NO_FILE = FileAttributes.FILE_ATTRIBUTE_DIRECTORY | FileAttributes.FILE_ATTRIBUTE_REPARSE_POINT
_READERS = ShareAccess.FILE_SHARE_READ
_ANYONE = _READERS | ShareAccess.FILE_SHARE_WRITE | ShareAccess.FILE_SHARE_DELETE
_TICKS_UNTIL_1970 = 116_444_736_000_000_000
_ENTRY = struct.Struct("<I20xq8xq8xII")
"""FileDirectoryInformation of MS-FSCC: the next one's offset, time, size, attributes, name size."""


class ShareFiles(RemoteFileSystem):
    """A path starts with the name of its share."""

    def __init__(self, server: "ShareServer") -> None:
        self._server = server
        self._password = required(server.password, "password")
        self._connection: SignedConnection | None = None
        self._session: Any = None
        self._trees: dict[str, Any] = {}
        self._syncs_folders = True

    def connect(self) -> None:
        server, seconds = self._server, self._server.timeout_seconds + 1
        dialled = self.dial(server.host, server.port, seconds)
        self._connection = connection = SignedConnection(server.host, dialled, seconds + 1)
        connection.connect()
        self.stage = "signIn"
        encrypts = bool(connection.supports_encryption)
        self._session = Session(connection, server.username, self._password, encrypts)
        try:
            self._session.connect()
        except exceptions.SMBException as error:
            # Some servers let an unknown user in as a guest, who cannot sign.
            if isinstance(error, exceptions.SMBResponseException) or "guest" in str(error):
                raise sign_in_refused() from None
            raise
        self.stage = "request"

    def close(self) -> None:
        super().close()
        if self._connection:
            self._connection.disconnect(close=False)

    def explain(self, error: Exception) -> Exception:
        if isinstance(error, exceptions.PathNotCovered):
            remedy = "give the host and path that it points to"
            return away("folder", "the path is a DFS link to another server", remedy)
        is_answer = isinstance(error, exceptions.SMBResponseException) and self.stage == "request"
        if is_answer and (status := getattr(error, "status", 0)) not in _SESSION_IS_OVER:
            return FileError(_FAULTS.get(status))
        return super().explain(error)

    def locate(self, path: str) -> str:
        path = path.replace("\\", "/")
        if path.startswith("//"):  # the settings have checked that it names our host
            path = path[2:].partition("/")[2]
        return posixpath.normpath("/" + path.lstrip("/"))

    def is_folder(self, path: str) -> bool:
        try:
            self._open(path, Access.FILE_READ_ATTRIBUTES, _FOLDER, _ANYONE).close()
        except exceptions.SMBResponseException as error:
            if _FAULTS.get(error.status) in (errno.ENOENT, errno.ENOTDIR):
                return False
            raise
        return True

    def entries(self, folder: str, wanted: Wanted) -> Iterator[dict[str, Version]]:
        handle = self._open(folder, Access.FILE_READ_DATA, _FOLDER, _ANYONE)
        with suppress(exceptions.NoMoreFiles, exceptions.NoSuchFile):
            while True:
                kind = FileInformationClass.FILE_DIRECTORY_INFORMATION
                answer = self._ask(handle, handle.query_directory("*", kind, send=False)[0])
                yield {name: version for name, version in _listed(answer) if wanted(name)}
        handle.close()

    def read(self, path: str, size: int) -> Iterator[bytes]:
        handle, at = self._open(path, Access.FILE_READ_DATA, _FILE, _READERS), 0
        while at < handle.end_of_file:
            piece = handle.read(at, min(handle.end_of_file - at, self._largest_piece()))
            at += len(piece)
            yield piece
        handle.close()

    @contextmanager
    def create(self, path: str) -> Iterator[Write]:
        anew = CreateDisposition.FILE_OVERWRITE_IF
        handle, at = self._open(path, Access.FILE_WRITE_DATA, _FILE, _ANYONE, anew), 0

        def write(piece: bytes) -> None:
            nonlocal at
            while piece:
                written = handle.write(piece[: self._largest_piece()], at)
                piece, at = piece[written:], at + written

        yield write
        handle.flush()
        handle.close()

    def rename(self, old: str, new: str) -> None:
        self._rename(old, new, replacing=False)

    def replace(self, old: str, new: str) -> None:
        self._rename(old, new, replacing=True)

    def remove(self, path: str) -> None:
        self._open(path, Access.DELETE, _FILE | CreateOptions.FILE_DELETE_ON_CLOSE, _ANYONE).close()

    def make_folder(self, path: str) -> None:
        anew = CreateDisposition.FILE_CREATE
        self._open(path, Access.FILE_READ_ATTRIBUTES, _FOLDER, _ANYONE, anew).close()

    def remove_folder(self, path: str) -> None:
        options = _FOLDER | CreateOptions.FILE_DELETE_ON_CLOSE
        self._open(path, Access.DELETE, options, _ANYONE).close()

    def sync(self, folder: str) -> None:
        try:
            if self._syncs_folders:
                handle = self._open(folder, Access.FILE_WRITE_DATA, _FOLDER, _ANYONE)
                try:
                    handle.flush()
                finally:
                    handle.close()
        except exceptions.SMBResponseException:
            self._syncs_folders = False

    def _rename(self, old: str, new: str, *, replacing: bool) -> None:
        """Opening fails while another program writes the file, or another reader renames it."""
        (share, _), (new_share, new_name) = _divided(old), _divided(new)
        if share != new_share:
            raise FileError(errno.EXDEV)
        handle = self._open(old, Access.DELETE, _FILE, _READERS)
        wish, request = FileRenameInformation(), SMB2SetInfoRequest()
        wish["replace_if_exists"], wish["file_name"] = replacing, new_name
        request["info_type"], request["file_info_class"] = wish.INFO_TYPE, wish.INFO_CLASS
        request["file_id"], request["buffer"] = handle.file_id, wish
        try:
            self._ask(handle, request)
        finally:
            handle.close()

    def _open(
        self, path: str, access: int, options: int, sharing: int, how: int | None = None
    ) -> Any:
        share, name = _divided(path)
        if share not in self._trees:
            tree = TreeConnect(self._session, rf"\\{self._server.host}\{share}")
            tree.connect()
            self._trees[share] = tree
        tree = self._trees[share]
        handle = Open(tree, rf"{tree.share_name[2:]}\{name}" if tree.is_dfs_share else name)
        how = CreateDisposition.FILE_OPEN if how is None else how
        handle.create(ImpersonationLevel.Impersonation, access, 0, sharing, how, options)
        return handle

    def _ask(self, handle: Any, request: Any) -> bytes:
        ids = self._session.session_id, handle.tree_connect.tree_connect_id
        answer = handle.connection.receive(handle.connection.send(request, *ids))
        return bytes(answer["data"].get_value())

    def _largest_piece(self) -> int:
        assert self._connection
        return min(self._connection.largest_piece(), PIECE)


def _divided(path: str) -> tuple[str, str]:
    share, _, name = path.strip("/").partition("/")
    if re.search("[:\ud800-\udfff]", name):  # after a colon, a hidden stream of the file is meant
        raise FileError(errno.EILSEQ)
    return share.lower(), name.replace("/", "\\")


def _listed(answer: bytes) -> Iterator[tuple[str, Version]]:
    """Read here because the library copies the whole answer for each entry."""
    at, step = 8, 1
    while step:
        step, modified, size, attributes, name_size = _ENTRY.unpack_from(answer, at)
        name = answer[at + _ENTRY.size : at + _ENTRY.size + name_size].decode(
            "utf-16-le", "replace"
        )
        if not attributes & _NO_FILE:
            yield name, Version(max(modified - _TICKS_UNTIL_1970, 0) * 100, size)
        at += step
