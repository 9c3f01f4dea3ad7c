"""Throw-away OpenSSH, Samba and FTP servers on loopback, whose accounts exist only for them.

Each serves its folder `files` to the accounts quayline and archivist, which have one password.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from tests.support.databases import Server, program
from tests.support.engine import free_port

_ACCOUNTS = ("quayline", "archivist")
_FOLDERS = count(1)


class FileServer(Server):
    stop_signal = signal.SIGTERM

    @property
    def settings(self):
        account = {"username": self.username, "password": self.password}
        return {"type": self.scheme, "host": "127.0.0.1", "port": self.port, **account}

    @property
    def files(self):
        return self.folder / "files"

    def new_folder(self, name=None):
        """As the test sees it. Give it to `path_of` for the connector."""
        folder = self.files / (name or f"folder-{next(_FOLDERS)}")
        folder.mkdir()
        self._own(folder)
        return folder

    def path_of(self, path):
        return f"/{path.relative_to(self.files)}"

    def put(self, path, data):
        """Whole at once, and the server's own, as an upload would be."""
        partial = path.with_name(f".upload-{next(_FOLDERS)}")
        partial.write_bytes(data)
        self._own(partial)
        partial.rename(path)

    def _create(self):
        self.files.mkdir()
        self._own(self.files)

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def _signal_all(self, number):
        family = []
        with suppress(psutil.NoSuchProcess):
            family = [self._process, *self._process.children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        return family

    def _with_accounts(self, *libraries, crypted="x", apart=False):
        """The start of a command that takes our list of accounts for the machine's."""
        user, group = self._owner.get("user", os.getuid()), self._owner.get("group", os.getgid())
        self._users = {name: user - at * apart for at, name in enumerate((*_ACCOUNTS, "nobody"))}
        rest = f"{group}::{self.files}:/bin/sh\n"
        self._write("passwd", "".join(f"{n}:{crypted}:{u}:{rest}" for n, u in self._users.items()))
        self._write("group", f"staff:x:{group}:\n")
        paths = [next(Path("/usr/lib").glob(f"*/lib{name}.so"), None) for name in libraries]
        if not all(paths):
            program(f"lib{libraries[paths.index(None)]}.so")
        names = [f"NSS_WRAPPER_{name.upper()}={self.folder}/{name}" for name in ("passwd", "group")]
        return ["env", f"LD_PRELOAD={':'.join(map(str, paths))}", *names]


class Local(FileServer):
    """No server, for tests that go through all four file systems."""

    scheme = "file"
    settings = {"type": "file"}  # noqa: RUF012

    def start(self):
        pass

    def path_of(self, path):
        return str(path)


class Ftp(FileServer):
    """Explicit FTPS on `port`."""

    scheme = "ftp"

    def __init__(self):
        super().__init__()
        self.implicit_port, self.plain_port, self._owner = free_port(), free_port(), {}

    @property
    def settings(self):
        return super().settings | {"tls": {"ca": self.authority.certificate}}

    def _command(self):
        ports = map(str, (self.port, self.implicit_port, self.plain_port))
        script = Path(__file__).with_name("ftp_server.py")
        return [sys.executable, "-P", script, self.folder, self.password, *ports]


class OpenSsh(FileServer):
    scheme = "sftp"

    @property
    def settings(self):
        return super().settings | {"hostKey": self.fingerprint("ed25519")}

    def path_of(self, path):
        return str(path)

    def fingerprint(self, key):
        command = ["ssh-keygen", "-l", "-f", self.folder / f"{key}.pub"]
        return subprocess.check_output(command, text=True).split()[1]

    def _create(self):
        super()._create()
        self._sshd = program("sshd")
        hashing = [program("openssl"), "passwd", "-6", self.password]
        crypted = subprocess.check_output(hashing, text=True).strip()
        self._env = self._with_accounts("nss_wrapper", crypted=crypted)
        for name, kind, passphrase in (
            ("ed25519", "ed25519", ""),
            ("ecdsa", "ecdsa", ""),
            ("client", "ed25519", "open sesame"),
        ):
            self._run(*self._env, "ssh-keygen", "-a", "1", "-t", kind, "-f", name, "-N", passphrase)
        self._write(
            "sshd_config",
            f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {self.folder}/ed25519
            HostKey {self.folder}/ecdsa
            AuthorizedKeysFile {self.folder}/client.pub
            PidFile none
            StrictModes no
            UsePAM no
            DisableForwarding yes
            Subsystem sftp internal-sftp
            ForceCommand internal-sftp
            """,
        )

    def _command(self):
        return [*self._env, self._sshd, "-D", "-e", "-f", self.folder / "sshd_config"]


class Samba(FileServer):
    """Both accounts may use the share `files`, and only archivist the share `vault`."""

    scheme = "share"
    encryption = "default"

    def path_of(self, path):
        return f"/files/{path.relative_to(self.files)}"

    def _create(self):
        from spnego._ntlm_raw.md4 import md4

        super()._create()
        self._smbd = program("smbd")
        self.vault = self.new_folder("../vault").resolve()
        self.vault.chmod(0o777)
        self._env = [
            *self._with_accounts("nss_wrapper", "uid_wrapper", apart=True),
            "UID_WRAPPER=1",
        ]
        hashed = md4(self.password.encode("utf-16-le")).hex().upper()
        rest = f"{'X' * 32}:{hashed}:[UX         ]:LCT-{int(time.time()):X}:\n"
        lines = (f"{name}:{self._users[name]}:{rest}" for name in _ACCOUNTS)
        self._write("accounts", "".join(lines))
        kinds = ("private dir", "lock dir", "state directory", "cache directory", "pid directory")
        places = "\n".join(f"{kind} = {self.folder}" for kind in kinds)
        self._write(
            "smb.conf",
            f"""
            [global]
            {places}
            ncalrpc dir = {self.folder}/rpc
            log file = {self.folder}/smbd.log
            passdb backend = smbpasswd:{self.folder}/accounts
            server role = standalone server
            interfaces = 127.0.0.1
            bind interfaces only = yes
            smb ports = {self.port}
            disable netbios = yes
            load printers = no
            disable spoolss = yes
            server signing = mandatory
            server smb encrypt = {self.encryption}
            read only = no
            [files]
            path = {self.files}
            [vault]
            path = {self.vault}
            valid users = archivist
            force create mode = 0666
            force directory mode = 0777
            """,
        )

    def _command(self):
        options = ["--foreground", "--debug-stdout", "-s", self.folder / "smb.conf"]
        return [*self._env, "UID_WRAPPER_ROOT=1", self._smbd, *options, "-l", self.folder]


def _shared(server_type):
    @pytest.fixture(scope="session")
    def server():
        with server_type() as running:
            yield running

    return server


local_files, ftp_server, openssh, samba = map(_shared, (Local, Ftp, OpenSsh, Samba))


@pytest.fixture(params=["local_files", "ftp_server", "openssh", "samba"])
def file_server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["ftp_server", "openssh", "samba"])
def remote_server(request):
    return request.getfixturevalue(request.param)
