"""Cuts the power at chosen moments of one recorded run, starts again, and looks for everything.

QUAYLINE_POWER_CUTS asks for more cuts at each kind of moment, and QUAYLINE_POWER_SEED for others.
"""

import os
import random
import re
import shutil
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from glob import glob

import psutil
import pytest

from tests.support import calls
from tests.support.channels import channel, destination, port_of
from tests.support.engine import Engine, eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import send
from tests.support.power_cuts import Disk, recording, steps_in

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strace is Linux's")

CUTS = int(os.environ.get("QUAYLINE_POWER_CUTS", "1"))
SEED = os.environ.get("QUAYLINE_POWER_SEED", "0")
ROUNDS, AFTER_CHECKPOINT = 4, 4
FILE_SOURCES = ("archive", "delete")
PAUSED = ("handed-over", *FILE_SOURCES)
"""Their messages stay in the engine until after the cut, or a delivered file would hide a loss."""
CONFIRMATION = re.compile(
    rb'(?:\x0b?MSH|HTTP/1.1 200|\{).*?(?:MSA\|AA\||"id": ?"(?=saved))(\w+-\d+)', re.DOTALL
)


def message(name):
    """Those from 100 on are large, to fill a WAL."""
    padding = b"x" * 200_000 * (int(name.split("-")[1]) >= 100)
    return admission(name) + b"NTE|1||" + padding + b"\r"


class Run:
    def __init__(self, folder):
        self.root, self._trace = folder / "disk", folder / "trace"
        self.root.mkdir()
        self.engine = Engine(folder, database="")
        self.engine.data = self.root / "data"
        self._channels = self._documents()
        self._files, self._sent = {}, []

    def _documents(self):
        def to_files(name):
            return destination({"type": "file", "path": f"{self.root}/out/{name}/{{MSH-10}}.hl7"})

        handed = {"type": "channel", "channelId": "handed-over"}
        documents = [
            channel(to_files("mllp"), id="handed-over", source={"type": "channel"}),
            channel(destination(handed), id="mllp"),
            channel(to_files("http"), id="http", source={"type": "http", "port": free_port()}),
        ]
        for after in FILE_SOURCES:
            source = {"type": "file", "path": f"{self.root}/{after}/*.hl7", "after": after}
            source |= {"pollSeconds": 0.1, "settleSeconds": 0}
            documents.append(channel(to_files(after), id=after, source=source))
        return {each["id"]: each for each in documents}

    def record(self):
        assert shutil.which("strace"), "install strace"
        for after in FILE_SOURCES:
            (self.root / after).mkdir()
        self.engine.launch(prefix=recording(self._trace))
        try:
            self.engine.await_start()
            for document in self._channels.values():
                self.engine.deploy(document)
            for name in PAUSED:
                self.engine.control(name, "pause", "out")
            with calls.client() as self._client:
                self._feed()
        finally:
            for supervisor in psutil.Process(self.engine.process.pid).children():
                supervisor.terminate()
            self.engine.process.wait(60)
        self.steps = list(steps_in(self._trace))
        self._trace.unlink()
        self.confirmed = {}
        for at, step in enumerate(self.steps):
            if step.kind == "send" and (found := CONFIRMATION.match(step.data)):
                self.confirmed[at] = found[1].decode()
        assert sorted(self.confirmed.values()) == sorted(self._sent)
        for path, content in self.disk_at(len(self.steps)).files_that_were_synced():
            assert path.read_bytes() == content, f"the record misses a change to {path}"

    def _feed(self):
        with ThreadPoolExecutor() as pool:
            for number in range(ROUNDS):
                names = [f"mllp-{3 * number + each}" for each in range(3)]
                acts = [(self._send, name) for name in names]
                acts += [(self._post, f"http-{number}"), (self._save, f"saved-{number}")]
                acts += [(self._drop, f"{after}-{number}") for after in FILE_SOURCES]
                list(pool.map(lambda act: act[0](act[1]), acts))
                eventually(self._is_idle, seconds=60)
        number = 100
        while not any(each.stat().st_size > 5e6 for each in self.engine.data.rglob("*.db")):
            self._post(f"http-{number}")
            number += 1
        for more in range(AFTER_CHECKPOINT):
            eventually(self._is_idle, seconds=60)
            self._post(f"http-{ROUNDS + more}")
        self._send(f"mllp-{3 * ROUNDS}")

    def _send(self, name):
        assert send(self._channels["mllp"], message(name)) == ["AA"]
        self._sent.append(name)

    def _post(self, name):
        url = f"http://127.0.0.1:{port_of(self._channels['http'])}"
        self._client.post(url, content=message(name)).raise_for_status()
        self._sent.append(name)

    def _save(self, name):
        self.engine.save({"kind": "variable", "id": name, "type": "text", "value": name})
        self._sent.append(name)

    def _drop(self, name):
        """The disk has these files from the start, so each must come out after any cut."""
        path = self.root / name.split("-")[0] / f"{name}.hl7"
        (unfinished := path.with_suffix(".part")).write_bytes(message(name))
        self._files[path] = message(name), unfinished.stat().st_mtime_ns
        unfinished.rename(path)

    def _is_idle(self, paused=PAUSED):
        """In the order of a message's way, so that none slips between two looks."""
        for pattern in ("*/*.hl7", "*/.quayline-*/*"):  # waiting, and claimed
            if glob(pattern, root_dir=self.root):  # noqa: PTH207 (it bears a folder that goes)
                return False
        for name in reversed(self._channels):
            status = self.engine.status(name)
            waiting = status["queues"]["outbound"] * (name not in paused)
            if status.get("fault") or status["queues"]["inbound"] or waiting:
                return False
        return True

    def moments(self):
        """By kind, the steps after which the power may fail."""
        moments, first = defaultdict(list), min(self.confirmed)
        for at, name in self.confirmed.items():
            moments[name.split("-")[0]].append(at)
        logged = {step.path.removesuffix("-wal") for step in self.steps if "-wal" in step.path}
        copied = defaultdict(list)
        for at, step in enumerate(self.steps[first : max(self.confirmed)], first):
            if step.kind == "unlink" and step.path.endswith(".hl7"):
                moments["file"].append(at)
            elif step.kind == "write" and step.path in logged:
                copied[step.path].append(at)
        moments["checkpoint"] = max(copied.values(), key=len)
        moments["http"] = moments["http"][-AFTER_CHECKPOINT:]
        return moments

    def disk_at(self, moment, unsynced=None):
        """Once messages flow, syncs of the paths that match `unsynced` do nothing."""
        disk, first = Disk(self.root, self._files), min(self.confirmed)
        for at, step in enumerate(self.steps[: moment + 1]):
            is_void = (
                unsynced
                and at > first
                and re.search(unsynced, step.path.removeprefix(str(self.root)))
            )
            if not (is_void and step.kind.endswith("sync")):
                disk.apply(step)
        return disk

    def kinds_lost_by(self, moment):
        """Starts an engine on what is left, and lets it finish."""
        owed = {name for at, name in self.confirmed.items() if at <= moment}
        owed |= {path.stem for path in self._files}
        try:
            self.engine.start()
            eventually(self.engine.health, 200)
            for name in PAUSED:
                self.engine.control(name, "resume", "out")
            eventually(lambda: self._is_idle(paused=()), seconds=60)
            saved = self.engine.call("list_objects", kind="variable")["objects"]
            found = {each["id"] for each in saved}
            errors = [self.engine.errors(name) for name in self._channels]
            assert not any(errors)
            assert self.engine.call("verify_audit")["problems"] == []
        finally:
            self.engine.kill()
        for path in (self.root / "out").glob("*/[!.]*"):
            if path.read_bytes() == message(name := "-".join(path.stem.split("-")[:2])):
                found.add(name)
        return {name.split("-")[0] for name in owed - found}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = Run(tmp_path_factory.mktemp("power").resolve())
    run.record()
    return run


@pytest.mark.parametrize("number", range(CUTS))
@pytest.mark.parametrize("kind", ["mllp", "http", "saved", "file", "checkpoint"])
def test_a_power_cut_at_any_moment_loses_nothing_that_was_acknowledged(run, kind, number):
    chance = random.Random(f"{SEED} {kind} {number}")
    moment = chance.choice(run.moments()[kind])
    is_partial = kind == "checkpoint" or number % 2
    run.disk_at(moment).cut_power(
        all_names=kind == "file" or chance.random() < 0.5 * number,
        is_spared=lambda _: is_partial and chance.random() < 0.5,
    )
    assert run.kinds_lost_by(moment) == set()


@pytest.mark.parametrize(
    ("unsynced", "lost"),
    [(".", {"mllp", "http", "saved", *FILE_SOURCES}), ("handed-over|out/http", {"mllp", "http"})],
)
def test_without_its_syncs_the_same_run_loses_each_kind(run, unsynced, lost):
    moment = max(run.confirmed)
    run.disk_at(moment, unsynced).cut_power(all_names=True, is_spared=lambda _: False)
    assert run.kinds_lost_by(moment) == lost
