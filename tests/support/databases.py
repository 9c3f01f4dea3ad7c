"""Throw-away PostgreSQL and MariaDB servers on loopback. Each pytest process has its own."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

import pg8000.dbapi
import psutil
import pymysql
import pytest

from tests.support.certificates import Authority
from tests.support.engine import eventually, free_port

_HALTED = (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)


def program(name, *folders):
    """A peer's program. Without it the test skips, except in CI."""
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"], "/usr/sbin"])
    found = shutil.which(name, path=path)
    if not found:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not installed; scripts/install-peers installs it on Debian")
    return found


class Server:
    """Holds the database `clinic`. It offers TLS, with a certificate from `authority`."""

    username = "quayline"
    password = "s3cret pä$$/word"
    scheme: ClassVar[str]
    stop_signal: ClassVar[int]

    def __init__(self, parent="/tmp"):
        self._parent = parent
        self.port = free_port()
        self.url = f"{self.scheme}://127.0.0.1:{self.port}/clinic"
        self.authority = Authority()
        self._process = None
        # PostgreSQL will not run as root, and nobody else can enter root's pytest folder.
        nobody = pwd.getpwnam("nobody")
        is_root = os.geteuid() == 0
        self._owner = {"user": nobody.pw_uid, "group": nobody.pw_gid} if is_root else {}

    @property
    def settings(self):
        """As in a connection's document."""
        return {"url": self.url, "username": self.username, "password": self.password}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"quayline-{self.scheme}-", dir=self._parent))
        try:
            self._own(self.folder)
            identity = self.authority.issue()
            self._write("certificate.pem", identity.certificate)
            self._write("key.pem", identity.key)
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        if self._process:
            return
        with (self.folder / "log").open("ab") as log:
            self._process = psutil.Popen(
                self._command(), cwd=self.folder, stdout=log, stderr=log, **self._owner
            )
        eventually(self._answers)

    def stop(self):
        self._process.send_signal(self.stop_signal)
        self._process.wait(30)
        self._process = None

    def kill(self):
        if self._process:
            family = self._signal_all(signal.SIGKILL)
            self._process.wait(30)
            eventually(lambda: not any(map(_is_alive, family)))
            self._process = None

    def restart(self):
        self.stop()
        self.start()

    @contextmanager
    def frozen(self):
        """It keeps its sockets open, and answers nothing."""
        self._signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_all(signal.SIGCONT)

    def sql(self, statement, *values):
        """Runs and commits without the engine's client, with %s for each value. Gives any rows."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(statement, *([values] if values else []))
            rows = [tuple(row) for row in cursor.fetchall()] if cursor.description else []
            connection.commit()
            return rows

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        with suppress(pg8000.Error, pymysql.Error, OSError):
            return self.sql("SELECT 1")

    def _signal_all(self, number):
        family = []
        with suppress(psutil.NoSuchProcess):
            self._process.suspend()  # so that it starts no child meanwhile
            # Its other threads work on until the first has had a turn and seen the signal.
            eventually(lambda: self._process.status() in _HALTED)
            family = [*self._process.children(), self._process]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        return family

    def _own(self, path):
        if self._owner:
            shutil.chown(path, **self._owner)

    def _write(self, name, text):
        path = self.folder / name
        path.write_text(text, "utf-8")
        path.chmod(0o600)
        self._own(path)

    def _run(self, *command, text=""):
        done = subprocess.run(
            command, input=text.encode(), cwd=self.folder, capture_output=True, **self._owner
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode()


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


class Postgres(Server):
    scheme = "postgresql"
    stop_signal = signal.SIGINT

    def __init__(self, parent="/tmp", *, durable=False, **options):
        """`options` are the server's. Unless `durable`, it is small and never syncs."""
        super().__init__(parent)
        self._options = ({"fsync": "on", "shared_buffers": "128MB"} if durable else {}) | options

    def connect(self):
        return pg8000.dbapi.connect(
            self.username, "127.0.0.1", "clinic", self.port, self.password, ssl_context=False
        )

    def new_database(self):
        """The URL of an empty one, for an engine's storage. Its owner is no superuser."""
        name = f"engine_{secrets.token_hex(4)}"
        with closing(self.connect()) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            if not self.sql("SELECT 1 FROM pg_roles WHERE rolname = 'engine'"):
                cursor.execute(f"CREATE USER engine PASSWORD '{self.password}'")
            cursor.execute(f"CREATE DATABASE {name} OWNER engine STRATEGY file_copy")
        login = f"engine:{quote(self.password, safe='')}"
        return f"postgresql://{login}@127.0.0.1:{self.port}/{name}"

    def _program(self, name):
        debians = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        return shutil.which(name) or program(name, *debians)

    def _create(self):
        self._write("password", self.password)
        options = "-D data --no-sync -E UTF8 --locale C -A scram-sha-256 --pwfile password"
        self._run(self._program("initdb"), "-U", self.username, *options.split())
        alone = "--single", "-F", "-D", "data", "postgres"
        self._run(self._program("postgres"), *alone, text="CREATE DATABASE clinic")

    def _command(self):
        settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "fsync": "off",
            "shared_buffers": "16MB",
            "dynamic_shared_memory_type": "mmap",  # a kill then leaves nothing in /dev/shm
            "deadlock_timeout": "100ms",
            "ssl": "on",
            "ssl_cert_file": self.folder / "certificate.pem",
            "ssl_key_file": self.folder / "key.pem",
        }
        options = [f"--{name}={value}" for name, value in (settings | self._options).items()]
        return [self._program("postgres"), "-D", "data", *options]


class MariaDb(Server):
    scheme = "mariadb"
    stop_signal = signal.SIGTERM

    def connect(self):
        return pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user=self.username,
            password=self.password.encode(),
            database="clinic",
            ssl_disabled=True,
        )

    def _options(self):
        return [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            f"--tmpdir={self.folder}",
            "--innodb-log-file-size=8M",
            "--innodb-buffer-pool-size=32M",
            "--innodb-flush-log-at-trx-commit=2",
            "--skip-name-resolve",
        ]

    def _create(self):
        self._run(program("mariadb-install-db"), *self._options(), "--skip-test-db")
        self._write(
            "init.sql",
            "SET NAMES utf8mb4;\n"
            "CREATE DATABASE IF NOT EXISTS clinic CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO {self.username} IDENTIFIED BY '{self.password}'"
            " WITH GRANT OPTION;\n",
        )

    def _command(self):
        return [
            program("mariadbd"),
            *self._options(),
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            f"--socket={self.folder}/socket",
            f"--init-file={self.folder}/init.sql",
            f"--ssl-cert={self.folder}/certificate.pem",
            f"--ssl-key={self.folder}/key.pem",
        ]


@pytest.fixture(scope="session")
def postgres():
    """Shared, so use tables of your own, and start it again if you stop it."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    """Shared, so use tables of your own, and start it again if you stop it."""
    with MariaDb() as server:
        yield server
