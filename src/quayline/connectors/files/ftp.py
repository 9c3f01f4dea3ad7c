"""FTP and FTPS, always in passive mode."""

import errno
import ftplib
import posixpath
import re
import socket
import ssl
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from quayline.connections.base import away, required
from quayline.connections.tls import ClientTls
from quayline.connectors.files.base import (
    PIECE,
    FileError,
    RemoteFileSystem,
    Version,
    Wanted,
    Write,
    missing,
    sign_in_refused,
)

if TYPE_CHECKING:
    from quayline.connectors.files.servers import FtpServer

# RFC 959, section 4.2. 550 stands for nearly anything.
_FAULTS = {"450": errno.EBUSY, "452": errno.ENOSPC, "552": errno.EDQUOT, "553": errno.EACCES}
_ABOUT_A_FILE = ("450", "451", "452", "550", "551", "552", "553")
_UNKNOWN_COMMAND = ("500", "502", "504")
_REFUSALS = (ftplib.error_perm, ftplib.error_temp)
_RENAMING: defaultdict[tuple[str, int], threading.Lock] = defaultdict(threading.Lock)
"""Most servers rename over a file, so no lane may come between another's look and its rename."""


class FtpFiles(RemoteFileSystem):
    def __init__(self, server: "FtpServer") -> None:
        self._server = server
        is_plain = server.security_in_force == "none"
        self._context = None if is_plain else (server.tls or ClientTls()).context()
        # Every byte of a name survives Latin-1. A little longer, so that the step's deadline tells.
        self._ftp = ftplib.FTP(timeout=server.timeout_seconds + 1, encoding="latin-1")
        self._home = "/"
        self._has_mlsd = True
        self._tells_sizes = False

    def connect(self) -> None:
        server, ftp = self._server, self._ftp
        is_anonymous = server.username == "anonymous" and not server.password
        password = "anonymous@" if is_anonymous else required(server.password, "password")
        # FTP_TLS has neither implicit TLS, nor the resumed sessions that vsftpd insists on.
        ftp.sock = self.dial(server.host, server.port_in_force, server.timeout_seconds + 1)
        ftp.af = ftp.sock.family
        self._listen(secured=server.security_in_force == "tls")
        ftp.voidresp()
        if server.security_in_force == "startTls":
            self._ask_for_tls("AUTH TLS")
            self._listen(secured=True)
        self.stage = "signIn"
        try:
            ftp.login(_wire(server.username), _wire(password))
        except ftplib.error_perm as refusal:
            if not self._context and re.search("TLS|SSL|encrypt", str(refusal)):
                raise away("tls", "the server wants TLS", "set security to startTls") from None
            raise sign_in_refused() from None
        if self._context:
            self._ask_for_tls("PBSZ 0")
            self._ask_for_tls("PROT P")
        self.stage = "request"
        with suppress(*_REFUSALS):
            ftp.sendcmd("OPTS UTF8 ON")
        ftp.voidcmd("TYPE I")
        self._home = _text(ftp.pwd())

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            self._ftp.close()

    def explain(self, error: Exception) -> Exception:
        code = str(error)[:3]
        if isinstance(error, _REFUSALS) and self.stage == "request" and code in _ABOUT_A_FILE:
            return FileError(_FAULTS.get(code))
        if isinstance(error, _REFUSALS) and code.isdigit():
            stage = "connect" if code in ("421", "425") else self.stage
            remedy = "see the server's log, and check that its passive ports can be reached"
            return away(stage, f"the server answered with FTP {code}", remedy)
        return super().explain(error)

    def locate(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._home, path))

    def is_folder(self, path: str) -> bool:
        try:
            self._command("CWD", path)
        except ftplib.error_perm:
            return False
        self._command("CWD", self._home)  # Windows will not remove a folder that we are in
        return True

    def entries(self, folder: str, wanted: Wanted) -> Iterator[dict[str, Version]]:
        try:
            self._command("CWD", folder)  # as an argument, a server may take it for a pattern
        except ftplib.error_perm:
            raise missing() from None
        try:
            yield from self._by_mlsd(wanted) if self._has_mlsd else ()
        except ftplib.error_perm as refusal:
            if not str(refusal).startswith(_UNKNOWN_COMMAND):
                raise
            self._has_mlsd = False
        if not self._has_mlsd:
            yield from self._one_by_one(wanted)
        self._command("CWD", self._home)

    def read(self, path: str, size: int) -> Iterator[bytes]:
        with self._transfer(f"RETR {_wire(path)}") as data, data.makefile("rb") as stream:
            while piece := stream.read(min(size + 1, PIECE)):
                yield piece

    @contextmanager
    def create(self, path: str) -> Iterator[Write]:
        with self._transfer(f"STOR {_wire(path)}") as data:
            yield data.sendall

    def rename(self, old: str, new: str) -> None:
        if not self._tells_sizes and self._size(old) is None:
            cause = "the server does not tell which names are taken"
            raise away("write", cause, "have it allow SIZE, or set overwrite")
        self._tells_sizes = True
        with _RENAMING[self._server.host, self._server.port_in_force]:
            if self._size(new) is not None:
                raise FileError(errno.EEXIST)
            try:
                self._ftp.rename(_wire(old), _wire(new))
            except ftplib.error_perm:
                if self._size(new) is not None or self.is_folder(new):
                    raise FileError(errno.EEXIST) from None
                raise

    def replace(self, old: str, new: str) -> None:
        try:
            self._ftp.rename(_wire(old), _wire(new))
        except ftplib.error_perm:
            if self._size(old) is None:
                raise missing() from None
            if self._size(new) is None:
                raise
            self.remove(new)  # servers on Windows do not rename over a file
            self._ftp.rename(_wire(old), _wire(new))

    def remove(self, path: str) -> None:
        self._command("DELE", path)

    def make_folder(self, path: str) -> None:
        self._command("MKD", path)

    def remove_folder(self, path: str) -> None:
        self._command("RMD", path)

    def _listen(self, *, secured: bool) -> None:
        ftp = self._ftp
        assert ftp.sock
        if secured and self._context:
            self.stage = "tls"
            ftp.sock = self._context.wrap_socket(ftp.sock, server_hostname=self._server.host)
        ftp.file = ftp.sock.makefile("r", encoding=ftp.encoding)

    def _ask_for_tls(self, command: str) -> None:
        try:
            self._ftp.voidcmd(command)
        except ftplib.error_perm:
            remedy = "have it turned on, or set security to none if the network is private"
            raise away("tls", "the server does not offer TLS", remedy) from None

    def _command(self, verb: str, path: str) -> str:
        return self._ftp.voidcmd(f"{verb} {_wire(path)}")

    def _size(self, path: str) -> int | None:
        try:
            return int(self._command("SIZE", path)[3:])
        except ftplib.error_perm:
            return None

    @contextmanager
    def _transfer(self, command: str) -> Iterator[socket.socket]:
        """ftplib ignores the address in a PASV reply, so data goes only to the host we dialled."""
        data = self._ftp.transfercmd(command)
        try:
            data.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._context and isinstance(control := self._ftp.sock, ssl.SSLSocket):
                data = self._context.wrap_socket(
                    data, server_hostname=self._server.host, session=control.session
                )
            yield data
            if isinstance(data, ssl.SSLSocket):
                with suppress(ssl.SSLEOFError, ssl.SSLZeroReturnError):  # the reply decides
                    data.unwrap()
        finally:
            data.close()
        self._ftp.voidresp()

    def _lines(self, command: str) -> Iterator[list[str]]:
        with self._transfer(command) as data, data.makefile("rb") as stream:
            while lines := stream.readlines(64 * 1024):
                yield [line.rstrip(b"\r\n").decode(errors="surrogateescape") for line in lines]

    def _by_mlsd(self, wanted: Wanted) -> Iterator[dict[str, Version]]:
        for lines in self._lines("MLSD"):
            page = {}
            for listed, _, name in (line.partition(" ") for line in lines):
                facts = dict(fact.partition("=")[::2] for fact in listed.lower().split(";"))
                if facts.get("type") == "file" and wanted(name):
                    page[name] = Version(_time(facts.get("modify", "")), int(facts["size"]))
            yield page

    def _one_by_one(self, wanted: Wanted) -> Iterator[dict[str, Version]]:
        """For vsftpd and IIS, which lack MLSD. LIST has no standard form, and rounds its times."""
        names: list[str] = []
        with suppress(*_REFUSALS):  # as some say that a folder is empty
            for lines in self._lines("NLST"):
                names += filter(wanted, lines)
                yield {}
        for name in names:
            with suppress(ftplib.error_perm):
                if (size := self._size(name)) is not None:
                    yield {name: Version(_time(self._command("MDTM", name)[4:]), size)}


def _time(text: str) -> int:
    """RFC 3659's YYYYMMDDHHMMSS.sss. Without one, only a file's size tells that it changed."""
    try:
        moment = datetime.fromisoformat(f"{text[:8]}T{text[8:].strip()}Z")
    except ValueError:
        return 0
    return round(moment.timestamp() * 1000) * 1_000_000


def _wire(text: str) -> str:
    if "\r" in text or "\n" in text:
        raise FileError(errno.EILSEQ)
    return text.encode(errors="surrogateescape").decode("latin-1")


def _text(wire: str) -> str:
    return wire.encode("latin-1").decode(errors="surrogateescape")
