"""A real engine in its own processes, driven as a user drives it."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import apsw
import httpx2
import psutil

from quayline.storage.store import store_of
from tests.support import calls
from tests.support.stores import data_folder, database_for

QUAYLINE = [sys.executable, "-m", "quayline"]

# Below the range from which the system picks, and apart for each of pytest's workers.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
_WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
_START = random.Random(os.environ.get("PYTEST_XDIST_TESTRUNUID")).randrange(11_000, 17_000)
_PORTS = count(_START + _WORKER, _WORKERS)


def free_port():
    """The probe must not listen: a child that another thread is starting would hold it open."""
    for port in _PORTS:
        with suppress(OSError), socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError


def eventually(look, expected=True, seconds=60):
    """Wait until `look()` gives `expected`, or with the default anything true."""
    deadline = time.monotonic() + seconds
    while True:
        seen = look()
        if seen if expected is True else seen == expected:
            return seen
        assert time.monotonic() < deadline, f"still {seen!r}, not {expected!r}"
        time.sleep(0.03)


def hastened(module, **constants):
    """The command, with other values for constants of a module. Only the supervisor has them."""
    change = f"import {module} as module; vars(module).update({constants!r})"
    return [sys.executable, "-c", f"{change}; from quayline.cli import main; main()"]


def quayline(*arguments, command=QUAYLINE, env=None, **options):
    environment = {k: v for k, v in os.environ.items() if "QUAYLINE" not in k} | (env or {})
    options = {"capture_output": True, "text": True, "timeout": 120, **options}
    return subprocess.run([*command, *map(str, arguments)], env=environment, check=False, **options)


class RefusedError(Exception):
    pass


class Engine:
    hub = None
    """The one through which assistants reach it, if any."""

    def __init__(self, folder, command=QUAYLINE, database=None):
        """`database` is a PostgreSQL URL, or "" for SQLite. By default it is the test run's."""
        self.folder = Path(folder)
        self.data = self.folder / "data"
        self.database = database_for(self.data) if database is None else database
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = command
        self.process = None
        self._http = calls.client()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._http.close()
        self.store.close()
        print(self.log)

    @property
    def log(self):
        return (self.folder / "engine.out").read_text()

    @property
    def variables(self):
        return {"QUAYLINE_DATABASE": self.database} if self.database else {}

    @property
    def store(self):
        return store_of(data_folder(self.data, self.database))

    def serving(self):
        return ["serve", "--data", self.data, "--port", str(self.port)]

    def launch(self, prefix=(), env=None, options=()):
        serve = [*prefix, *self.command, *self.serving(), *options]
        env = self.variables | (env or {})
        with (self.folder / "engine.out").open("a") as log:
            self.process = subprocess.Popen(
                serve, stdout=log, stderr=log, cwd=self.folder, env=os.environ | env
            )

    def start(self, **options):
        self.launch(**options)
        return self.await_start()

    def await_start(self):
        eventually(self.health, seconds=120)
        return self

    def health(self):
        assert self.process.poll() is None, self.log
        with suppress(httpx2.TransportError):
            return self._http.get(f"{self.url}/healthz").status_code
        return None

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)

    def kill(self):
        """SIGKILL the supervisor alone. The rest must die with it."""
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        eventually(lambda: not any(map(_is_alive, children)))

    def processes(self, role):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                modules = {f"quayline.runtime.{role}", f"quayline.runtime.cluster.{role}"}
                found += [child] * bool(modules & {*child.cmdline()})
        return found

    def cli(self, *arguments, succeeds=True, **options):
        options["env"] = self.variables | options.get("env", {})
        done = quayline("--data", self.data, *arguments, command=self.command, **options)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout if succeeds else done.stdout + done.stderr

    def call(self, operation, **arguments):
        """What the command line does, without the time that starting it takes."""
        token = json.loads((self.data / "engine.json").read_text())["token"]
        headers = {"Authorization": f"Bearer {token}"}
        response = self._http.post(f"{self.url}/api/{operation}", json=arguments, headers=headers)
        if response.is_error:
            raise RefusedError("{code}: {message}".format(**response.json()))
        return response.json()

    def save(self, *documents):
        filed = [{"file": "test", "document": each} for each in documents]
        return self.call("apply_documents", documents=filed)["objects"][0]

    def deploy(self, document):
        self.save(document)
        return self.control(document["id"], "deploy")

    def control(self, channel_id, action, node=None):
        return self.call("control_channel", channelId=channel_id, action=action, nodeId=node)

    def status(self, channel_id):
        return self.call("get_status", channelId=channel_id)["channels"][0]

    def errors(self, channel_id):
        groups = self.status(channel_id)["errors"]
        return {(group["kind"], group["node"]): group["count"] for group in groups}

    def set(self, key, value):
        self.call("set_setting", key=key, value=value)

    def token(self, access="full", user="admin", audience="mcp"):
        if audience == "mcp":  # the SDK loads here, as a client allows its first request only 10 s
            self._http.get(f"{self.url}/.well-known/oauth-protected-resource")
        return self.call("create_token", user=user, access=access, audience=audience)["token"]

    def add_user(self, name):
        self.call("add_user", name=name)

    def grant(self, name, grants, administrator):
        self.call("change_user", name=name, grants=grants, administrator=administrator)

    def audit(self):
        page = self.call("list_audit")
        entries = page["entries"]
        while "nextCursor" in page:
            page = self.call("list_audit", cursor=page["nextCursor"])
            entries += page["entries"]
        return entries

    def stored(self, channel_id, query):
        if self.database:
            return self.store.schema("messages", channel_id).run(query)
        path = str(self.data / "messages" / f"{channel_id}.db")
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as database:
            database.set_busy_timeout(5000)
            return database.execute(query).fetchall()


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
