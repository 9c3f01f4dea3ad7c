"""SFTP with a pinned host key. It has an event loop of its own, so ciphers hold up no listener."""

import asyncio
import errno
import posixpath
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

import asyncssh
import uvloop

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

if TYPE_CHECKING:
    from quayline.connectors.files.servers import SftpServer

T = TypeVar("T")

_KEY_ALGORITHMS = {
    "ssh-ed25519": ["ssh-ed25519"],
    **{f"ecdsa-sha2-nistp{bits}": [f"ecdsa-sha2-nistp{bits}"] for bits in (256, 384, 521)},
    "ssh-rsa": ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
}
"""By type of key, in OpenSSH's order, so that we show the fingerprint that `ssh` shows."""
_FAULTS = {
    asyncssh.FX_NO_SUCH_FILE: errno.ENOENT,
    asyncssh.FX_PERMISSION_DENIED: errno.EACCES,
    asyncssh.FX_OP_UNSUPPORTED: errno.ENOTSUP,
}
_BROKEN = (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection)


class _Pinning(asyncssh.SSHClient):
    def __init__(self, files: "SftpFiles", fingerprints: list[str]) -> None:
        self.refused: dict[str, str] = {}
        """By type of key, the fingerprints that the server has shown."""
        self._files = files
        self._fingerprints = fingerprints

    def validate_host_public_key(
        self, host: str, addr: str, port: int, key: asyncssh.SSHKey
    ) -> bool:
        if key.get_fingerprint() in self._fingerprints:
            self._files.stage = "signIn"
            return True
        self.refused[key.get_algorithm()] = key.get_fingerprint()
        return False


class SftpFiles(RemoteFileSystem):
    _sftp: asyncssh.SFTPClient

    def __init__(self, server: "SftpServer") -> None:
        self._server = server
        self._keys = _client_keys(server)
        self._loop = uvloop.new_event_loop()
        self._connection: asyncssh.SSHClientConnection | None = None
        self._step: asyncio.Future[Any] | None = None
        self._syncs_folders = True

    def connect(self) -> None:
        self._run(self._connect())
        self.stage = "request"

    def cut(self) -> None:
        """A thread must never stay stuck here, whatever the library is waiting for."""
        super().cut()
        with suppress(RuntimeError):  # the loop is closed
            self._loop.call_soon_threadsafe(self._cancel_step)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self.hang_up()
            with suppress(OSError):
                self._run(asyncio.wait_for(self._connection.wait_closed(), 1))
        super().close()
        self._loop.close()

    def explain(self, error: Exception) -> Exception:
        if isinstance(error, asyncssh.PermissionDenied):
            return sign_in_refused()
        if isinstance(error, asyncssh.KeyExchangeFailed):
            cause = "the server offers no algorithm that is still safe"
            return away("connect", cause, "have its SSH software updated")
        if isinstance(error, asyncssh.ChannelOpenError):
            return away("signIn", "the account may not use SFTP", "have it allowed")
        if isinstance(error, asyncssh.SFTPError) and not isinstance(error, _BROKEN):
            return FileError(_FAULTS.get(error.code))
        return super().explain(error)

    def locate(self, path: str) -> str:
        return posixpath.normpath(path.removeprefix("~/") or ".")

    def is_folder(self, path: str) -> bool:
        try:
            return self._run(self._sftp.stat(path)).type == asyncssh.FILEXFER_TYPE_DIRECTORY
        except asyncssh.SFTPNoSuchFile:
            return False

    def entries(self, folder: str, wanted: Wanted) -> Iterator[dict[str, Version]]:
        pages = self._pages(folder, wanted)
        while (page := self._run(anext(pages, None))) is not None:
            yield page

    def read(self, path: str, size: int) -> Iterator[bytes]:
        file = self._run(self._sftp.open(path, "rb"))
        while True:
            # asyncssh asks for all of it at once, and gives less only at the end of the file.
            asked = min(max(size, 0) + 1, PIECE)
            piece = cast(bytes, self._run(file.read(asked)))
            size -= len(piece)
            yield piece
            if len(piece) < asked:
                break
        self._run(file.close())

    @contextmanager
    def create(self, path: str) -> Iterator[Write]:
        file = self._run(self._sftp.open(path, "wb"))
        yield lambda piece: self._run(file.write(piece))
        with suppress(asyncssh.SFTPOpUnsupported):
            self._run(file.fsync())
        self._run(file.close())

    def rename(self, old: str, new: str) -> None:
        """The protocol forbids renaming over a file, but gateways to object stores do it."""
        if self._exists(new):
            raise FileError(errno.EEXIST)
        try:
            self._run(self._sftp.rename(old, new))
        except asyncssh.SFTPFailure:  # version 3 has no code for a name that is taken
            if self._exists(new):
                raise FileError(errno.EEXIST) from None
            raise

    def replace(self, old: str, new: str) -> None:
        try:
            self._run(self._sftp.posix_rename(old, new))
        except asyncssh.SFTPOpUnsupported:
            if self._exists(new) and self._exists(old):
                self.remove(new)
            self._run(self._sftp.rename(old, new))

    def remove(self, path: str) -> None:
        self._run(self._sftp.remove(path))

    def make_folder(self, path: str) -> None:
        self._run(self._sftp.mkdir(path))

    def remove_folder(self, path: str) -> None:
        self._run(self._sftp.rmdir(path))

    def sync(self, folder: str) -> None:
        """OpenSSH opens and syncs a folder as it does a file. Other servers do not."""
        try:
            if self._syncs_folders:
                self._run(self._sync(folder))
        except _BROKEN:
            raise
        except asyncssh.SFTPError:
            self._syncs_folders = False

    def _run(self, step: Awaitable[T]) -> T:
        self._step = asyncio.ensure_future(step, loop=self._loop)
        try:
            outcome: T = self._loop.run_until_complete(self._step)
        except asyncio.CancelledError:
            raise ConnectionAbortedError from None
        return outcome

    def _cancel_step(self) -> None:
        if self._step:
            self._step.cancel()

    def _exists(self, path: str) -> bool:
        return self._run(self._sftp.lexists(path))

    async def _sync(self, folder: str) -> None:
        async with self._sftp.open(folder, "rb") as handle:
            await handle.fsync()

    async def _pages(self, folder: str, wanted: Wanted) -> AsyncIterator[dict[str, Version]]:
        page, seen = {}, 0
        async for entry in self._sftp.scandir(folder):
            name, facts, seen = str(entry.filename), entry.attrs, seen + 1
            if facts.type == asyncssh.FILEXFER_TYPE_REGULAR and wanted(name):
                page[name] = Version((facts.mtime or 0) * 10**9, facts.size or 0)
            if seen % 500 == 0:
                yield page
                page = {}
        yield page

    async def _connect(self) -> None:
        """A server has a key of each of several types, and any one of them may be the pinned."""
        pinning = _Pinning(self, self._server.fingerprints)
        while not self._connection:
            shown = len(pinning.refused)
            try:
                self._connection = await self._sign_in(pinning)
            except (asyncssh.Error, OSError):
                if not pinning.refused or self.stage == "signIn":
                    raise
                if not self._server.host_key or len(pinning.refused) in (shown, 5):
                    raise self._unknown(next(iter(pinning.refused.values()))) from None
        self._sftp = await self._connection.start_sftp_client(path_errors="surrogateescape")

    async def _sign_in(self, pinning: _Pinning) -> asyncssh.SSHClientConnection:
        server = self._server
        untried = (names for kind, names in _KEY_ALGORITHMS.items() if kind not in pinning.refused)
        super().close()
        return await asyncssh.connect(
            server.host,
            sock=self.dial(server.host, server.port, server.timeout_seconds + 1),
            client_factory=lambda: pinning,
            server_host_key_algs=[name for names in untried for name in names],
            username=server.username,
            password=server.password.expose() if server.password else None,
            login_timeout=0,
            compression_algs=["none", "zlib@openssh.com"],
            encryption_algs="^aes128-gcm@openssh.com,aes256-gcm@openssh.com",  # the quickest
            # Nothing of the account that runs the engine: no ~/.ssh, agent or Kerberos ticket.
            client_keys=self._keys or None,
            known_hosts=([], [], []),
            config=None,
            agent_path=None,
            gss_host=None,
            x509_trusted_certs=None,
        )

    def _unknown(self, fingerprint: str) -> Exception:
        cause = "no hostKey is saved"
        if self._server.host_key:
            cause = "the server's key is not the saved hostKey"
        remedy = f"the server shows {fingerprint}: if its owner confirms that, save it as hostKey"
        return away("hostKey", cause, remedy)


def _client_keys(server: "SftpServer") -> list[asyncssh.SSHKey]:
    if not server.private_key:
        required(server.password, "password or privateKey")
        return []
    password = server.private_key_password
    try:
        text = server.private_key.expose().strip() + "\n"
        return [asyncssh.import_private_key(text, password.expose() if password else None)]
    except ValueError:
        remedy = "give its OpenSSH or PEM text, and privateKeyPassword if it is encrypted"
        raise away("settings", "the private key cannot be read", remedy) from None
