"""Three real nodes on one PostgreSQL database, behind HAProxy with the manual's settings."""

import base64
import os
import random
import re
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx2
import psutil

from bench.tools.mllp_feed import build
from quayline.documents.yaml_files import read_documents
from tests.support import calls
from tests.support.databases import program
from tests.support.engine import Engine, RefusedError, eventually, free_port
from tests.support.load import Load
from tests.support.peers import RetryingSender
from tests.support.reference import TOOLS
from tests.support.shared import ROOT

ADDRESSES = {"north": "127.0.0.2", "south": "127.0.0.3", "west": "127.0.0.4"}
_IN_THE_MANUAL = {"north": "10.0.0.11", "south": "10.0.0.12", "west": "10.0.0.13"}


class Node(Engine):
    def __init__(self, folder, name, database, key, options):
        folder.mkdir()
        super().__init__(folder, database=database)
        self.name, self.address = name, ADDRESSES.get(name)
        self.env, self._options = {"QUAYLINE_KEY": key}, ["--name", name, *options]
        self._options += ["--listen-on", self.address] if self.address else []

    def launch(self):
        super().launch(env=self.env, options=self._options)

    def is_serving(self):
        return self.health() and calls.get(f"{self.url}/healthz/node").is_success

    @contextmanager
    def frozen(self):
        """All its processes, wherever they happen to be, as when a virtual machine is paused."""
        family = [psutil.Process(self.process.pid)]
        try:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGSTOP)
                    family += process.children()
            yield
        finally:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGCONT)


class Cluster:
    """The balancer takes HTTP at `url`, and one channel's senders at `feed_port`."""

    hub = None

    def __init__(self, folder, database, lease_seconds=None):
        self.folder, self.database = Path(folder), database
        self._lease_seconds = lease_seconds
        options = ["--lease-seconds", str(lease_seconds)] if lease_seconds else []
        self.key = base64.urlsafe_b64encode(os.urandom(32)).decode()
        self.nodes = {
            name: Node(self.folder / name, name, database, self.key, options) for name in ADDRESSES
        }
        self.port, self.feed_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._stack = ExitStack()

    def __enter__(self):
        with self._stack as stack:
            for node in self.nodes.values():
                node.launch()
                stack.push(node)
            self.is_whole()
            stack.enter_context(self._balancer())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *details):
        self._stack.__exit__(*details)

    @property
    def log(self):
        return "".join(node.log for node in self.nodes.values())

    def is_whole(self):
        for node in self.nodes.values():
            eventually(node.is_serving, seconds=120)

    def patiently(self, operation, through=None, **arguments):
        """As a person would, it tries again while nodes come and go."""

        def attempt():
            try:
                return (through or self.nodes["north"]).call(operation, **arguments)
            except RefusedError as refusal:
                if "unavailable" not in str(refusal):
                    raise
            except httpx2.TransportError:  # a node that wakes drops its idle connections
                pass
            return None

        return eventually(attempt, seconds=120)

    def deploy(self, document):
        self.patiently("apply_documents", documents=[{"file": "test", "document": document}])
        self.patiently("control_channel", channelId=document["id"], action="deploy")

    def leader(self):
        nodes = self.patiently("get_status")["nodes"]
        return next(self.nodes[each["name"]] for each in nodes if each["state"] == "leading")

    def holder(self, channel_id, through=None):
        def runs_on():
            status = self.patiently("get_status", through, channelId=channel_id)
            return status["channels"][0].get("runsOn")

        return self.nodes[eventually(runs_on, seconds=120)]

    def is_even(self, through=None):
        """Whether every channel runs, and none has yet to move."""
        status = self.patiently("get_status", through)
        shares = [each["channels"] for each in status["nodes"] if each["state"] != "lost"]
        deployed = [each for each in status["channels"] if each["state"] != "undeployed"]
        return max(shares) - min(shares) <= 1 and all("runsOn" in each for each in deployed)

    def others(self, node):
        return [each for each in self.nodes.values() if each is not node]

    def reference(self, sink_port):
        """The reference channel as written, but on free ports."""
        text = (TOOLS / "reference.yaml").read_text()
        text = text.replace("6661", str(self.feed_port)).replace("6662", str(sink_port))
        return read_documents(text.encode())[0]

    @contextmanager
    def _balancer(self):
        page = (ROOT / "docs" / "operating" / "cluster.md").read_text()
        [settings] = re.findall(r"```haproxy\n(.*?)```", page, re.DOTALL)
        ours = {":8480": f"127.0.0.1:{self.port}", ":6661": f"127.0.0.1:{self.feed_port}"}
        settings = re.sub(r"(?<=bind )[\d.]+(:\d+)", lambda found: ours[found[1]], settings)
        if self._lease_seconds:
            settings = re.sub(r"fall \d+", f"fall {self._lease_seconds}", settings)
        for name, node in self.nodes.items():
            there = _IN_THE_MANUAL[name]
            settings = settings.replace(f"{there}:8480", f"127.0.0.1:{node.port}")
            settings = settings.replace(f"{there}:6661", f"{node.address}:{self.feed_port}")
        assert all(each.startswith("127.") for each in re.findall(r"[\d.]{7,}:\d+", settings))
        (file := self.folder / "haproxy.cfg").write_text(settings)
        with subprocess.Popen([program("haproxy"), "-db", "-n", "200", "-f", file]) as balancer:
            try:
                eventually(self._balances)
                yield
            finally:
                balancer.terminate()

    def _balances(self):
        with suppress(httpx2.TransportError):
            return calls.get(f"{self.url}/healthz/node").is_success
        return False


class SteadyFeed(Load):
    """The reference feed without an end. Each sender sends a message until it is accepted."""

    def __init__(self, port, senders=6, pause=0.1):
        super().__init__(port, senders)
        self.expected = {}
        """What must come out for each message that was acknowledged, by control id."""
        self.counts = [0] * senders
        self.resent = set()
        self.longest_wait = 0
        self._pause = pause

    def goes_on(self, more=3):
        """Every sender has had that many more acknowledged."""
        wanted = [each + more for each in self.counts]
        eventually(lambda: all(map(int.__ge__, self.counts, wanted)), seconds=120)

    def _send(self, port, name, _):
        chance = random.Random(name)
        with RetryingSender(port, 120) as sender:
            for control_id in (f"{name}-{number}" for number in count()):
                message, expected = build(control_id, 4, chance)
                began = time.monotonic()
                while not self._is_accepted(sender, message):
                    self.resent.add(control_id)
                    if self._ending.wait(0.05):
                        return
                self.longest_wait = max(self.longest_wait, time.monotonic() - began)
                self.expected[control_id] = expected
                self.counts[name] += 1
                if self._ending.wait(self._pause):
                    return

    def _is_accepted(self, sender, message):
        with suppress(OSError):
            sender.send(message)
            return True
        return False
